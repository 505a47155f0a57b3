import numpy as np
import pytest

from archclust.core.runtime.random_numbers import shuffled_orders, start_seeds
from archclust.evaluation.corrections import holm
from archclust.evaluation.criteria import permutation


def test_every_order_within_runs_is_equally_likely():
    orders = shuffled_orders(np.array([0, 3, 4, 6]), start_seeds(0, 12_000))
    found, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(found) == 12
    assert (found[:, :3] < 3).all() and (found[:, 3] == 3).all()
    assert np.abs(counts - 1000).max() < 100


def test_holm():
    adjusted = holm(np.array([0.04, 0.01, 0.03, 0.6]))
    assert adjusted == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_the_rarest_levels_are_pooled():
    columns = permutation.indicators(np.append(np.arange(100), [99] * 5))
    assert columns.sum(axis=0).tolist() == [6] + [1] * 38 + [61]
