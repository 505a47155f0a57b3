import numpy as np

from archclust.core.row_blocks import as_blocks, distinct_blocks, take_rows


def as_table(rows):
    return rows.values.transpose(0, 2, 1).reshape(rows.weights.size, -1)


def test_equal_rows_become_one_weighted_row():
    points = np.random.default_rng(0).integers(-2, 3, (500, 3)) * 1.0
    points[::2] *= -1  # Makes some zeros negative.
    rows, places, count = distinct_blocks(points)
    assert count == len(np.unique(points, axis=0))
    np.testing.assert_array_equal(as_table(rows)[places] + points[0], points)
    np.testing.assert_array_equal(rows.weights.ravel()[:count], np.bincount(places))
    assert rows.weights.sum() == 500


def test_taken_rows_keep_their_values_and_weights():
    rows, _, _ = distinct_blocks(np.random.default_rng(0).integers(0, 9, (200, 2)) * 1.0)
    places = np.array([40, 3, 17])
    taken = take_rows(rows, places)
    np.testing.assert_array_equal(as_table(taken)[:3], as_table(rows)[places])
    assert taken.weights.ravel().tolist() == [*rows.weights.ravel()[places], *[0] * 13]


def test_a_stack_of_tables_is_folded_like_each_table():
    tables = np.random.default_rng(0).normal(size=(2, 21, 3))
    stack, one = as_blocks(tables), as_blocks(tables[1])
    np.testing.assert_array_equal(stack.values[1], one.values)
    np.testing.assert_array_equal(as_table(one)[:21], tables[1])
    assert one.weights.ravel().tolist() == [1] * 21 + [0] * 11
