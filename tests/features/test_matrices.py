import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import archclust as ac

CONDENSED = pdist(np.random.default_rng(0).random((1000, 2)))


@pytest.mark.parametrize("empty", [np.triu_indices(1000), np.tril_indices(1000, -1)])
def test_a_triangle_is_made_whole_in_one_copy(empty):
    square = squareform(CONDENSED)
    square[empty] = np.nan
    read = ac.Distances.from_frame
    tracemalloc.start()
    found = read(square)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * square.nbytes
    assert np.isnan(square[empty]).all()
    np.testing.assert_array_equal(found.condensed, CONDENSED)


@pytest.mark.parametrize(
    ("column", "value", "fault"), [(900, 7, "differs"), (700, 1, "must be 0"), (900, -1, "finite")]
)
def test_a_wrong_cell_is_named_wherever_it_is(column, value, fault):
    square = squareform(CONDENSED)
    square[700, column] = value
    with pytest.raises(ac.InputError, match=f"from 700 to {column} .*{fault}"):
        ac.Distances.from_frame(square)
