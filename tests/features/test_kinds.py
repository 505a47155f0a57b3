import numpy as np
import pandas as pd
import pytest

import archclust as ac

RANDOM = np.random.default_rng(0)
SHARES = RANDOM.multinomial(300, RANDOM.dirichlet(np.full(30, 0.4)), 20) / 300


def settings(values, **keywords):
    table = pd.DataFrame(values).add_prefix("t")
    return ac.cluster(table, by=list(table), k=2, **keywords).settings


@pytest.mark.parametrize(
    "values",
    [SHARES, SHARES.round(3), *((100 * SHARES).round(digits) for digits in (0, 1, 2))],
)
def test_rows_that_add_up_are_percentages(values):
    assert (settings(values).kind, settings(values).transform) == ("percentages", ["hellinger"])
    assert settings(values, metric="braycurtis").kind == "percentages"


def test_one_slip_or_an_empty_row_does_not_hide_percentages():
    values = 100 * SHARES
    values[3, 0] += 30
    values[4] = 0
    assert settings(values).kind == "percentages"


def test_what_adds_up_only_roughly_or_holds_flags_is_something_else():
    assert settings(RANDOM.normal([60, 30, 10], 1, (20, 3)).round(1)).kind == "measurements"
    assert settings(np.eye(3)[[0, 1, 2, 0, 1]]).kind == "presence"
    assert settings((300 * SHARES).round()).kind == "counts"
    assert settings(RANDOM.dirichlet([9, 5, 3], 20), transform="clr").kind == "composition"


def test_percentages_are_clustered_as_their_counts_are():
    table = pd.DataFrame(100 * SHARES)
    found = ac.distances(table, by=list(table)).condensed
    np.testing.assert_allclose(
        found, ac.distances(3 * table, by=list(table), kind="counts").condensed
    )
