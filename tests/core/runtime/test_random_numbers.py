import numpy as np
from scipy.stats import kstest

from archclust.core.runtime.random_numbers import new_stream, start_seeds, uniform


def test_one_stream_is_uniform():
    stream = new_stream(0)
    assert kstest([uniform(stream) for _ in range(2000)], "uniform").pvalue > 0.01


def test_neighboring_seeds_give_unrelated_numbers():
    firsts = np.array([uniform(new_stream(seed)) for seed in range(-1000, 1000)])
    assert kstest(firsts, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(firsts[1:], firsts[:-1])[0, 1]) < 0.1


def test_more_starts_keep_the_seeds_of_fewer():
    assert start_seeds(3, 10)[:4].tolist() == start_seeds(3, 4).tolist()
