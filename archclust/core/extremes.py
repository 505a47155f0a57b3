"""The least and greatest of a run of distances, in forms that vectorize.

Numbers that are not negative sort as their bits do, and integers need no care for NaN.
"""

import numpy as np

from archclust.core.compiled import Floats, Integers, exact_kernel

#: Stands for no row, and sorts after every row.
NOBODY = 2**62


@exact_kernel
def least(values: Floats) -> float:
    """The least of values that are not negative, or infinity if there is none."""
    bits = np.float64(np.inf).view(np.int64)
    for i in range(len(values)):
        own = np.float64(values[i]).view(np.int64)
        bits = own if own < bits else bits
    return np.int64(bits).view(np.float64)


@exact_kernel
def greatest(values: Floats) -> float:
    """The greatest of the values and zero."""
    bits = np.int64(0)
    for i in range(len(values)):
        own = np.float64(values[i]).view(np.int64)
        bits = own if own > bits else bits
    return np.int64(bits).view(np.float64)


@exact_kernel
def first_name(values: Floats, names: Integers, low: float, high: float) -> int:
    """The lowest name among those whose value is from `low` to `high`."""
    first = NOBODY
    for i in range(len(values)):
        name = names[i]
        name = name if (values[i] >= low) & (values[i] <= high) else NOBODY
        first = name if name < first else first
    return first


@exact_kernel
def first_place(values: Floats | Integers, wanted: float) -> int:
    """Where a value first occurs."""
    first = NOBODY
    for i in range(len(values)):
        place = i if values[i] == wanted else NOBODY
        first = place if place < first else first
    return first


@exact_kernel
def closer(values: Floats, names: Integers, best: float, best_name: int) -> tuple[float, int]:
    """The least (value, name) of these and the best so far."""
    value = least(values)
    if value <= best:
        name = first_name(values, names, value, value)
        if value < best or name < best_name:
            return value, name
    return best, best_name
