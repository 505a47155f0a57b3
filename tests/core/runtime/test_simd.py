import numpy as np

from archclust.core.runtime import simd
from archclust.core.runtime.compiling import exact_kernel
from archclust.core.runtime.simd import LANES


@exact_kernel
def work_out(given, out):
    left, right = simd.load(given, (0,)), simd.load(given, (1,))
    simd.store(out, (0,), (left + 2) * right - 1.0 / left)
    simd.store(out, (1,), simd.if_less(left, right, left, 7))
    simd.store(out, (2,), simd.if_equal(left, right, simd.spread(-1.0), right))
    simd.store(out, (3,), simd.power(left, 0.3))
    bits = simd.bits_less(left, right)
    return bits, simd.first_lane(bits), simd.lane_sum(left)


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


@exact_kernel
def take_series(given, logarithms, exponentials):
    for line in range(len(given)):
        simd.store(logarithms, (line,), simd.logarithm(simd.load(given, (line,))))
        simd.store(exponentials, (line,), simd.exponential(simd.load(exponentials, (line,))))


def test_the_series_are_as_exact_as_stated():
    powers = np.linspace(-25, 0, 500 * LANES).reshape(-1, LANES)
    for given in (np.exp(powers * 24 + 300), 1 + powers / 26):
        logarithms, exponentials = np.empty_like(given), powers.copy()
        take_series(given, logarithms, exponentials)
        np.testing.assert_allclose(logarithms, np.log(given), rtol=1e-15)
        np.testing.assert_allclose(exponentials, np.exp(powers), rtol=0, atol=1e-14)
