"""Random numbers inside kernels, from a stream that costs nothing to seed."""

import numpy as np
from numpy.typing import NDArray

from archclust.core.compiled import Integers, kernel

#: One 64-bit word of state, which each draw advances.
Stream = NDArray[np.uint64]


def start_seeds(seed: int, count: int) -> Integers:
    """A seed for each start, so that no start depends on the thread that runs it."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64).view(np.int64)


@kernel
def new_stream(seed: int) -> Stream:
    stream = np.empty(1, np.uint64)
    stream[0] = seed
    return stream


@kernel
def uniform(stream: Stream) -> float:
    """The next number in [0, 1), by SplitMix64 (Steele, Lea and Flood 2014)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    word = stream[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((word ^ (word >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
