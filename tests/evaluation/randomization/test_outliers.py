import numpy as np
import pytest

import archclust as ac


def cloud(seed):
    return np.random.default_rng(seed).normal(40, 4, (90, 3))


@pytest.mark.parametrize("slip", [10, 0.1])
def test_a_misplaced_decimal_point_is_no_evidence_of_groups(slip):
    claims = 0
    for seed in range(10):
        values = cloud(seed)
        values[3, 1] *= slip
        result = ac.cluster(values, replicates=39)
        assert result.test.rows == 89
        assert any("far outliers" in note for note in result.notes)
        claims += result.k > 1
    assert claims <= 2


def test_a_stray_value_uses_up_no_cluster_unless_k_is_given():
    values = cloud(0) + np.repeat([[0], [20]], 45, axis=0)
    values[3, 1] *= 10
    result = ac.cluster(values, replicates=39)
    assert result.sizes.tolist() == [45, 44]
    assert result.status[3] == "far outlier"
    assert ac.cluster(values, k=2).labels.notna().all()


def test_a_long_tail_and_a_small_group_are_not_strays():
    areas = np.random.default_rng(0).lognormal(0, 2, (90, 3))
    sources = cloud(0) + np.repeat([[0], [300]], [85, 5], axis=0)
    for values in (areas, sources):
        assert ac.cluster(values, replicates=19).test.rows == 90
