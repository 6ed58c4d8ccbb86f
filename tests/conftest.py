import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import edgewise as ew

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def write(tmp_path):
    def written(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written


@pytest.fixture(scope="session")
def planted():
    """Two groups: a-b is shared, c-d is gained, e-f is lost, g-h flips, and i has no link."""
    rng, tables = np.random.default_rng(0), {}
    for group, links in {"before": [0.7, 0, -0.7, 0.7], "after": [0.7, 0.7, 0, -0.7]}.items():
        values, links = rng.normal(size=(200, 9)), np.array(links)
        values[:, 1::2] = links * values[:, :8:2] + np.sqrt(1 - links**2) * values[:, 1::2]
        tables[group] = pd.DataFrame(values, columns=list("abcdefghi"))
    return tables


@pytest.fixture(scope="session")
def planted_result(planted):
    return ew.analyze(planted, fdr=0.05)


@pytest.fixture(scope="session")
def awkward_result(planted):
    """The same, with names that a page, a figure or a spreadsheet might take for code."""
    names = ["</script><b>x</b>", "$a_1$", "=1+1", '"it\'s"', r"$\oops$", "{{ 1 }}", "<!--", "&lt;"]
    groups = ["<i>$x^$</i>", '="y"']
    tables = [table.set_axis([*names, "_z"], axis=1) for table in planted.values()]
    return ew.analyze(dict(zip(groups, tables, strict=True)), fdr=0.05)


@pytest.fixture(scope="session")
def empty_result():
    return ew.analyze(np.random.default_rng(0).normal(size=(40, 30)), ["a", "b"] * 20)
