"""The formulas of the distances, each from one row to a run of rows.

Every kernel takes the table transposed, `columns[variable, row]`, so that its inner loop runs
along memory and vectorizes. It sets `out[i]` from rows `row` and `start + i`, for all of `out`.
The arithmetic is kept as written, so a pair has exactly one distance, whichever way it is asked.
"""

import math

import numpy as np

from archclust.core import Floats
from archclust.core.runtime.compiling import exact_kernel

#: Gower's types of column: a number over its range, a category's code, 0/1 where 0 is no match,
#: and an angle in half turns, from 0 to 2.
NUMBER, CATEGORY, ASYMMETRIC, ANGLE = range(4)

#: The weight of a joint absence: too small to alter any sum, but it makes 0 / 0 into 0.
_NEGLIGIBLE = 1e-200
#: Enough terms for every digit of a float64.
_ARCSINE_SERIES = np.array([math.comb(2 * k, k) / 4**k / (2 * k + 1) for k in range(24)])


@exact_kernel
def clear(out: Floats) -> None:
    """Set to zero. This compiles much faster than assigning to a slice."""
    for i in range(len(out)):
        out[i] = 0.0


@exact_kernel
def add_squares(columns: Floats, row: int, start: int, out: Floats) -> None:
    """Add the squared differences, two variables to a pass."""
    for variable in range(1, len(columns), 2):
        own, others = columns[variable - 1, row], columns[variable - 1, start:]
        next_own, next_others = columns[variable, row], columns[variable, start:]
        for i in range(len(out)):
            offset, next_offset = others[i] - own, next_others[i] - next_own
            out[i] = out[i] + offset * offset + next_offset * next_offset
    if len(columns) % 2:
        own, others = columns[-1, row], columns[-1, start:]
        for i in range(len(out)):
            out[i] += (others[i] - own) * (others[i] - own)


@exact_kernel
def add_differences(columns: Floats, row: int, start: int, out: Floats) -> None:
    """Add the absolute differences."""
    for variable in range(len(columns)):
        own, others = columns[variable, row], columns[variable, start:]
        for i in range(len(out)):
            out[i] += abs(others[i] - own)


@exact_kernel
def take_roots(out: Floats) -> None:
    """Replace each value by its square root."""
    for i in range(len(out)):
        out[i] = math.sqrt(out[i])


@exact_kernel
def chebyshev(columns: Floats, row: int, start: int, out: Floats) -> None:
    """The largest absolute difference."""
    for variable in range(len(columns)):
        own, others = columns[variable, row], columns[variable, start:]
        for i in range(len(out)):
            offset = abs(others[i] - own)
            out[i] = offset if offset > out[i] else out[i]


@exact_kernel
def minkowski(columns: Floats, power: float, row: int, start: int, out: Floats) -> None:
    """(sum |x - y|^p)^(1/p), relative to the largest difference so that no power overflows."""
    chebyshev(columns, row, start, out)
    for i in range(len(out)):
        if out[i] > 0:
            total = 0.0
            for variable in range(len(columns)):
                offset = abs(columns[variable, start + i] - columns[variable, row])
                total += (offset / out[i]) ** power
            out[i] *= total ** (1 / power)


@exact_kernel
def share_unmatched(columns: Floats, jaccard: bool, row: int, start: int, out: Floats) -> None:
    """Bray-Curtis, m / t, or Jaccard, 2m / (m + t); the last of `columns` holds the row totals.

    m is the sum of absolute differences and t the total of both rows. On 0/1, m / t is Dice's.
    """
    add_differences(columns[:-1], row, start, out)
    own, others = columns[-1, row], columns[-1, start:]
    for i in range(len(out)):
        whole = 0.5 * (own + others[i] + out[i]) if jaccard else own + others[i]
        out[i] = out[i] / whole if whole > 0 else 0.0


@exact_kernel
def _four_terms(x: float, first: int, later: float) -> float:
    """Four steps of Horner's rule for the arcsine's series."""
    terms = _ARCSINE_SERIES
    return terms[first] + x * (
        terms[first + 1] + x * (terms[first + 2] + x * (terms[first + 3] + x * later))
    )


@exact_kernel
def _take_arcs(chords: Floats, radius: float) -> None:
    """Replace each chord by its arc, 2r asin(chord / 2r), in steps that vectorize as asin does not.

    Taylor's series serves up to a sine of 1/2, and the half-angle formula brings the rest there.
    """
    per_diameter = 0.5 / radius
    for i in range(len(chords)):
        sine = chords[i] * per_diameter
        small = math.sqrt(0.0 if sine > 1 else abs(1 - sine) / 2) if sine > 0.5 else sine
        x = small * small
        later = _four_terms(x, 12, _four_terms(x, 16, _four_terms(x, 20, 0.0)))
        angle = small * _four_terms(x, 0, _four_terms(x, 4, _four_terms(x, 8, later)))
        chords[i] = 2 * radius * (math.pi / 2 - 2 * angle if sine > 0.5 else angle)


@exact_kernel
def great_circle(columns: Floats, radius: float, row: int, start: int, out: Floats) -> None:
    """The arc over the chord in the first three columns; further ones add by Pythagoras."""
    add_squares(columns[:3], row, start, out)
    take_roots(out)
    _take_arcs(out, radius)
    if len(columns) > 3:
        for i in range(len(out)):
            out[i] *= out[i]
        add_squares(columns[3:], row, start, out)
        take_roots(out)


@exact_kernel
def gower(columns: Floats, settings: Floats, row: int, start: int, out: Floats) -> None:
    """Gower's (1971) weighted mean over the variables that both rows have, or NaN if none.

    `settings` holds the type of each column, and then the weight of each.
    """
    shared = np.empty(len(out))
    clear(shared)
    for variable in range(len(columns)):
        own, others = columns[variable, row], columns[variable, start:]
        if math.isnan(own):
            continue
        column_type, weight = settings[variable], settings[len(columns) + variable]
        is_angle = column_type == ANGLE
        is_number = is_angle or column_type == NUMBER
        is_absent = column_type == ASYMMETRIC and own == 0
        match_weight = weight * _NEGLIGIBLE if is_absent else weight
        for i in range(len(out)):
            offset = abs(others[i] - own)  # NaN fails both tests below.
            offset = 2 - offset if is_angle and offset > 1 else offset
            differs, matches = offset > 0, offset == 0
            difference = weight * offset if is_number else weight
            out[i] += difference if differs else 0.0
            shared[i] += weight if differs else (match_weight if matches else 0.0)
    for i in range(len(out)):
        out[i] /= shared[i]


@exact_kernel
def time_warp(columns: Floats, row: int, start: int, out: Floats) -> None:
    """Dynamic time warping: the least sum of absolute differences along a path of unit steps."""
    periods = len(columns)
    costs = np.empty(periods)
    for i in range(len(out)):
        for other in range(periods):
            costs[other] = math.inf
        for own in range(periods):
            diagonal, left = 0.0 if own == 0 else math.inf, math.inf
            for other in range(periods):
                above = costs[other]
                best = above if above < diagonal else diagonal
                best = left if left < best else best
                left = best + abs(columns[own, row] - columns[other, start + i])
                diagonal, costs[other] = above, left
        out[i] = costs[periods - 1]
