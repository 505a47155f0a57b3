"""A small version of the study in benchmarks/calibration_criteria.py."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

STUDY = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "calibration_criteria.py"))
TABLES = 25


def claims(*groups):
    for group in groups:
        for name, case in STUDY[group].items():
            test_options = case if callable(case) else partial(STUDY["criteria_p_values"], case)
            yield STUDY["claims"](name, test_options, TABLES)


def test_links_are_seldom_claimed_where_there_are_none():
    rates = list(claims("NO_LINK", "OTHERS_NO_LINK"))
    assert np.concatenate(rates).mean() <= 0.08
    assert max(map(max, rates)) * TABLES <= stats.binom.ppf(0.999, TABLES, 0.05)


@pytest.mark.parametrize("group", ["LINK", "OTHERS_LINK"])
def test_real_links_are_found(group):
    assert min(map(min, claims(group))) >= 0.6
