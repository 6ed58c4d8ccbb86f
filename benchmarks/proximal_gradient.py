"""The baseline for differential networks: the method of dineR and Diffnet, fairly made.

Accelerated proximal gradient through the data matrices, with the exact step size, gradient restarts
and warm starts. It is told the objective to reach, so it spends nothing on a stopping rule.
"""

import time

import numpy as np


def proximal_gradient(
    one: np.ndarray, other: np.ndarray, alphas: np.ndarray, goals: list[float], seconds: float
) -> list[float]:
    """The objective reached at each alpha; the list is cut short when time runs out.

    `one` and `other` are factors of the covariances: S_1 = one' one.
    """
    deadline = time.perf_counter() + seconds
    step = 1 / (np.linalg.norm(one, 2) * np.linalg.norm(other, 2)) ** 2
    target = one.T @ one - other.T @ other
    stacked = np.vstack([one, other])
    delta, core, reached = np.zeros_like(target), np.zeros((len(one), len(other))), []
    for alpha, goal in zip(alphas, goals, strict=True):
        ahead, ahead_core, age = delta, core, 0
        while True:
            value = np.vdot(core, core) / 2 - np.vdot(delta, target) + alpha * np.abs(delta).sum()
            if value <= goal or time.perf_counter() > deadline:
                break
            # The whole symmetric gradient in one product.
            halves = np.vstack([ahead_core @ other / 2 - one, ahead_core.T @ one / 2 + other])
            trial = stacked.T @ (-step * halves)
            trial += ahead
            trial -= np.clip(trial, -step * alpha, step * alpha)
            trial_core, change = one @ trial @ other.T, trial - delta
            age = 0 if np.vdot(ahead, change) > np.vdot(trial, change) else age + 1
            momentum = age / (age + 3)
            change *= momentum
            change += trial
            ahead, ahead_core = change, trial_core + momentum * (trial_core - core)
            delta, core = trial, trial_core
        reached.append(float(value))
        if value > goal:
            break
    return reached
