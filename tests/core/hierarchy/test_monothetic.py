import shutil
import subprocess

import numpy as np
import pytest
from scipy.cluster import hierarchy

from archclust.core.hierarchy.divisive import mona
from archclust.core.hierarchy.trees import cut


def test_a_worked_case():
    # Column 1 has associations 6 + 3, column 0 has 6 + 0, and column 2 has 3 + 0.
    rows = ["111", "110", "011", "000", "000", "001"]
    fit = mona(np.array([[cell == "1" for cell in row] for row in rows]))
    assert fit.steps.tolist() == [0, 3, 2, 2, 1]
    assert fit.variables.tolist() == [-1, 2, 2, 0, 1]
    assert fit.tree[:, 2].tolist() == [0, 1, 2, 2, 3]
    assert cut(fit.tree, 3).tolist() == [0, 0, 1, 2, 2, 2]


def test_larger_groups_split_first_and_equal_rows_never():
    presence = np.random.default_rng(0).random((200, 6)) < 0.3
    fit = mona(presence)
    assert hierarchy.is_valid_linkage(fit.tree)
    for step in range(1, fit.steps.max() + 1):
        assert (np.diff(fit.tree[fit.steps == step, 3]) >= 0).all()
    distinct = len(np.unique(presence, axis=0))
    labelled = np.column_stack([presence, cut(fit.tree, distinct)])
    assert len(np.unique(labelled, axis=0)) == distinct


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_steps_and_variables_are_rs(tmp_path):
    presence = np.random.default_rng(1).random((60, 7)) < 0.4
    np.savetxt(tmp_path / "table.txt", presence, fmt="%d")
    script = (
        "x <- read.table('table.txt'); fit <- cluster::mona(x);"
        "cat(fit$order - 1, fit$step, match(fit$variable, names(x), 0) - 1)"
    )
    printed = subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path, text=True)
    order, steps, variables = np.split(np.array(printed.split(), dtype=int), [60, 119])
    fit = mona(presence)
    labels = np.array([cut(fit.tree, k) for k in range(60, 0, -1)])
    merges = (labels[:, order[:-1]] != labels[:, order[1:]]).sum(axis=0) - 1
    assert (fit.steps[merges] == steps).all()
    assert (fit.variables[merges] == variables).all()
