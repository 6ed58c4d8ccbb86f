"""What was found, in plain words and as totals for the record."""

import math
from typing import Any

import numpy as np
import pandas as pd

from edgewise.inference.differences import DifferenceTests
from edgewise.inference.links import LinkTests
from edgewise.inference.power import detectable_difference, detectable_link
from edgewise.runtime.errors import counted, listing
from edgewise.runtime.typing import Ints


def tally(
    edges: pd.DataFrame, links: LinkTests, differences: DifferenceTests | None, n_samples: Ints,
    fdr: float,
) -> dict[str, Any]:  # fmt: skip
    """The counts, the smallest detectable effects, and observed against shuffled evidence."""
    n_links = int((edges["q_value"] <= fdr).sum())
    totals: dict[str, Any] = {
        "pairs": links.n_pairs,
        "selected": int(edges["selected"].sum()),
        "links": n_links,
        "detectable_link": detectable_link(n_samples, fdr * max(n_links, 1) / links.n_pairs),
    }
    if differences is None:
        return totals
    tests, n_differences = differences.pairs, int((edges["q_difference"] <= fdr).sum())
    level = fdr * max(n_differences, 1) / max(len(tests.evidence), 1)
    order = np.argsort(-tests.evidence)
    ranks = np.unique(np.geomspace(1, max(len(order), 1), 60).astype(int))[: len(order)]
    return totals | {
        "differences": n_differences,
        "detectable_difference": detectable_difference(n_samples, level),
        "overall_p_value": differences.overall_p_value,
        "calibration": {
            "evidence": tests.evidence[order[ranks - 1]].tolist(),
            "observed": ranks.tolist(),
            "shuffled": tests.expected[order[ranks - 1]].tolist(),
        },
    }


def in_words(
    totals: dict[str, Any], nodes: pd.DataFrame, n_groups: int, fdr: float, n_shuffles: int
) -> list[str]:
    rate = f"at a false discovery rate of {fdr * 100:g}%"
    reach = f"a partial correlation of about {totals['detectable_link']:.2f}"
    if totals["links"]:
        sentences = [
            f"{totals['links']:,} of {totals['pairs']:,} pairs are directly linked, {rate}. The "
            f"penalised fit selected {totals['selected']:,}.",
            f"The smallest link that these samples would reliably detect is {reach}.",
        ]
    else:
        sentences = [
            f"No link was found {rate}. The smallest that these samples would reliably detect is "
            f"{reach}, so weaker links may exist; more samples or fewer variables would lower that."
        ]
    if "differences" not in totals:
        return sentences + ["The groups share too few variables to be compared."] * (n_groups > 1)

    found = totals["differences"]
    sentences += [
        f"{counted(found, 'link')} {'differs' if found == 1 else 'differ'} between groups, {rate}."
        if found
        else f"No link was found to differ between the groups {rate}, which does not show that "
        "they are alike.",
        "The smallest difference that these samples would reliably detect is about "
        f"{totals['detectable_difference']:.2f}.",
        f"The test that the networks differ overall gives p = {totals['overall_p_value']:.2g} "
        f"({n_shuffles} shuffles, whose least p-value is {1 / (n_shuffles + 1):.2g}).",
    ]
    if (fewest := math.ceil(1 / (fdr * n_shuffles) - 1e-9)) > 1:
        sentences.append(
            f"With so few shuffles, differences can be found only {fewest} or more at a time, "
            f"however large. One alone needs {math.ceil(1 / fdr):,} shuffles."
        )
    if unlinked := nodes["degree"].sum() // 2 - totals["links"]:
        sentences.append(
            f"The network has {totals['links'] + unlinked:,} edges: the links, and "
            f"{counted(unlinked, 'pair')} that passed only the test of a difference."
        )
    rewired = nodes[nodes["q_difference"] <= fdr]
    if len(rewired):
        rewired = rewired.sort_values(["p_difference", "n_differences"], ascending=[True, False])
        sentences.append(f"The variables whose links differ are {listing(rewired['variable'])}.")
    return sentences
