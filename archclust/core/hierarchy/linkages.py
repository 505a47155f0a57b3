"""The linkage rules, as the formulas of Lance & Williams (1967) that update distances."""

import math

from archclust.core.runtime.compiling import exact_kernel

COMPLETE, AVERAGE, MCQUITTY, WARD, CENTROID, MEDIAN = range(6)


@exact_kernel
def ward_factor(size: float, other_size: float) -> float:
    """Times the squared distance of two centers, this is the square of Ward's height."""
    return 2 * size * other_size / (size + other_size)


@exact_kernel
def to_union(
    rule: int, to_low: float, to_high: float, cost: float, low: float, high: float, own: float
) -> float:
    """The distance from a cluster of size `own` to the union of two of sizes `low` and `high`."""
    if rule == COMPLETE:
        return to_high if (to_high > to_low) | math.isnan(to_high) else to_low
    if rule == AVERAGE:
        return (low * to_low + high * to_high) / (low + high)
    if rule == MCQUITTY:
        return (to_low + to_high) / 2
    if rule == WARD:
        return ((low + own) * to_low + (high + own) * to_high - own * cost) / (low + high + own)
    if rule == CENTROID:
        return (low * to_low + high * to_high - low * high * cost / (low + high)) / (low + high)
    return (to_low + to_high - cost / 2) / 2
