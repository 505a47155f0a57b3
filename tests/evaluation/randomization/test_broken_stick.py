import numpy as np
import pandas as pd
import pytest

import archclust as ac
from archclust.evaluation.randomization.inference import broken_stick, zone_count


def test_a_small_sequence_worked_out():
    levels = pd.DataFrame({"depth": range(4), "sand": [0.0, 2, 10, 14]})
    result = ac.cluster(levels, by="sand", transform="none", sequence="depth", k=2)
    stick = broken_stick(result)
    assert stick.index.tolist() == [2, 3, 4]
    assert np.allclose(stick.observed, np.array([121, 8, 2]) / 131)
    assert np.allclose(stick.expected, np.array([11, 5, 2]) / 18)
    assert zone_count(result.tree) == 2


def test_planted_zones_are_counted(sample_sites):
    core = ac.read(sample_sites / "pollen_core.csv")
    result = ac.cluster(core, by="Betula:Cerealia", kind="counts", sequence="depth", k=2)
    assert zone_count(result.tree) == 4


def test_a_result_without_wards_tree_is_refused():
    with pytest.raises(ac.InputError, match="sequence="):
        broken_stick(ac.cluster([1.5, 2, 9], k=2))
