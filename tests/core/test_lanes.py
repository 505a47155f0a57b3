import numpy as np

from archclust.core import lanes
from archclust.core.compiled import exact_kernel
from archclust.core.lanes import LANES


@exact_kernel
def work_out(given, out):
    left, right = lanes.load(given, (0,)), lanes.load(given, (1,))
    lanes.store(out, (0,), (left + 2) * right - 1.0 / left)
    lanes.store(out, (1,), lanes.if_less(left, right, left, 7))
    lanes.store(out, (2,), lanes.if_equal(left, right, lanes.spread(-1.0), right))
    lanes.store(out, (3,), lanes.power(left, 0.3))
    bits = lanes.bits_less(left, right)
    return bits, lanes.first_lane(bits), lanes.lane_sum(left)


def test_lanes_do_what_numpy_does():
    left, right = given = np.random.default_rng(0).integers(1, 4, (2, LANES)) * 1.0
    out = np.empty((4, LANES))
    bits, first, total = work_out(given, out)
    np.testing.assert_allclose(out[0], (left + 2) * right - 1 / left)
    np.testing.assert_array_equal(out[1], np.where(left < right, left, 7))
    np.testing.assert_array_equal(out[2], np.where(left == right, -1, right))
    np.testing.assert_allclose(out[3], left**0.3)
    less = np.flatnonzero(left < right)
    assert (bits, first, total) == ((2**less).sum(), less[0], left.sum())
