"""Anderson's acceleration, of depth one, for an iteration that updates an array in place."""

import numpy as np

from edgewise.runtime.typing import Floats

# A leap is at most this many times the last step.
_LONGEST = 5.0


class Secant:
    """Leaps along the line through the last two results, to where the update should be least."""

    def __init__(self, state: Floats) -> None:
        self._state, self._start = state, state.copy()
        self._last: tuple[Floats, Floats] | None = None

    def leap(self) -> None:
        """Call this between updates."""
        result, update = self._state.copy(), self._state - self._start
        if self._last is not None:
            back, change = self._last
            change -= update
            if square := np.vdot(change, change):
                back -= result
                back *= np.clip(np.vdot(update, change) / square, 0.0, _LONGEST)
                self._state -= back
        self._start[:], self._last = self._state, (result, update)
