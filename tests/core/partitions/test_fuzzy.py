import numpy as np
import pytest

from archclust.core.partitions.fuzzy import FuzzyFit, collapsed, descend, partition_coefficient


def test_partition_coefficient_runs_from_even_shares_to_hard():
    assert partition_coefficient(np.full((5, 4), 0.25)) == 0.25
    assert partition_coefficient(np.eye(4)) == 1


@pytest.mark.parametrize(
    ("membership", "expected"),
    [
        (np.ones((3, 1)), False),
        (np.eye(3), False),
        (0.3 + 0.1 * np.eye(3), False),
        (0.333 + 0.001 * np.eye(3), True),
        ([[0.451, 0.449, 0.1], [0.449, 0.451, 0.1], [0.1, 0.1, 0.8]], True),
        ([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], True),
    ],
)
def test_collapse(membership, expected):
    shares = np.array(membership)
    assert collapsed(FuzzyFit(shares.argmax(axis=1), shares, 0.0, True, 1)) is expected


@pytest.mark.parametrize("rate", [0.999, -1.5], ids=["creeping", "overshooting"])
def test_descent_reaches_the_minimum_in_few_iterations(rate):
    found = descend(lambda state: ((state**2).sum(), rate * state), np.ones(2), 1e-10, 100)
    assert found.converged
    assert np.abs(found.state).max() < 1e-6
