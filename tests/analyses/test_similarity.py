import numpy as np
import pandas as pd
import pytest
from scipy import stats

import archclust as ac
from archclust.analyses.similarity import brainerd_robinson


def test_similarities_worked_out_and_named_by_id():
    table = pd.DataFrame({"site": list("ABC"), "red": [6, 30, 0], "gray": [4, 50, 0]})
    found = brainerd_robinson(table.assign(white=[0, 20, 7]), by="red:white")
    assert np.allclose(found.similarity, [[200, 140, 0], [140, 200, 40], [0, 40, 200]])
    assert list(found.p_values.index) == list(found.p_values.columns) == list("ABC")
    assert np.array_equal(found.p_values, found.p_values.T)
    assert found.p_values.loc["A", "C"] < 0.01 < found.p_values.loc["A", "B"]
    assert "2 of 3 pairs" in repr(found)


@pytest.mark.parametrize("counts", [[[5, 2], [300, 400]], [[30, 20], [300, 330]]])
def test_two_types_give_the_hypergeometric_tails(counts):
    (own, other), total, size = counts, np.sum(counts), sum(counts[0])
    dealt, red = np.arange(size + 1), own[0] + other[0]
    as_far = np.abs(dealt * total - size * red) >= abs(own[0] * total - size * red)
    exact = stats.hypergeom(total, red, size).pmf(dealt[as_far]).sum()
    found = brainerd_robinson(counts, replicates=20_000)
    assert found.p_values.iloc[0, 1] == pytest.approx(exact, abs=0.01)


def test_threads_change_nothing():
    counts = np.random.default_rng(0).poisson(5, (12, 4))
    one, several = (brainerd_robinson(counts, replicates=99, threads=n) for n in (1, 3))
    assert one.p_values.equals(several.p_values)


def test_weights_have_similarities_but_no_probabilities():
    weights = [[1.5, 0.5], [0.5, 1.5]]
    with pytest.raises(ac.InputError, match="replicates=0"):
        brainerd_robinson(weights)
    assert brainerd_robinson(weights, replicates=0).similarity.iloc[0, 1] == pytest.approx(100)


def test_a_few_half_finds_are_rounded_for_the_probabilities_alone():
    whole = np.arange(1.0, 41).reshape(2, 20)
    found, rounded = map(brainerd_robinson, (whole - 0.5 * (whole == 3), whole))
    assert found.p_values.equals(rounded.p_values)
    assert found.similarity.iloc[0, 1] != rounded.similarity.iloc[0, 1]
    assert "rounded in row 1" in found.notes[-1]


def test_an_empty_assemblage_is_reported():
    with pytest.warns(Warning, match="row 2"):
        assert list(brainerd_robinson([[1, 2], [0, 0], [3, 1]]).p_values) == [0, 2]


def test_mississippi_valley_ceramics(shared):
    sherds = ac.read(shared / "field/pfg-ceramics/pfg-cpl.txt")
    found = brainerd_robinson(sherds, by="Parkin_Punctated:Hull_Engraved", replicates=199)
    shares = np.array([39, 62, 46, 0, 6]) / 153 - np.array([528, 198, 13, 19, 0]) / 758
    assert found.similarity.shape == (20, 20)
    assert found.similarity.loc["10-P-1", "11-N-9"] == pytest.approx(200 - 100 * abs(shares).sum())
    assert found.p_values.loc["10-P-1", "11-N-9"] == 0.005
