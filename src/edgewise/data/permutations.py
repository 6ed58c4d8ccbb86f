"""Permutations of the group labels that respect the design."""

import numpy as np

from edgewise.runtime.typing import Ints


def permute(
    members: list[Ints], rng: np.random.Generator, blocks: Ints | None = None
) -> list[Ints]:
    """Deal the samples of some groups into new ones.

    `blocks` numbers each sample's subject or site. Labels are exchanged within a block that spans
    several groups. A block that lies in one group moves whole, by exchanging labels with others.
    """
    rows = np.concatenate(members)
    if blocks is None:
        return np.split(rng.permutation(rows), np.cumsum([len(group) for group in members[:-1]]))
    labels = np.repeat(np.arange(len(members)), [len(group) for group in members])
    _, starts, places = np.unique(blocks[rows], return_index=True, return_inverse=True)
    block_labels = labels[starts]
    whole = np.bincount(places, labels != block_labels[places]) == 0

    dealt = np.empty_like(labels)
    dealt[np.lexsort((rng.random(len(rows)), places))] = labels[np.argsort(places)]
    block_labels[whole] = rng.permutation(block_labels[whole])
    dealt = np.where(whole[places], block_labels[places], dealt)
    return [rows[dealt == k] for k in range(len(members))]
