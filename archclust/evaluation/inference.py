"""From the statistics of the data and of null tables to one p-value, and a number of groups."""

from collections.abc import Sequence

import numpy as np

from archclust.core.compiled import Floats, Integers
from archclust.evaluation.significance import LEVEL
from archclust.evaluation.statistics import DESCRIPTIVE, Statistics

#: The statistics that have a value at each k.
BY_K = ("dispersion", "determinant", "dense")
#: Single columns depart from a bell shape for many reasons besides groups, so they count for less.
_WEIGHTS = {"split": 0.8}


def departures(observed: Floats, nulls: Floats) -> Floats:
    """How many deviations each table lies below the mean of all tables; the data come first."""
    tables = np.vstack([observed, nulls])
    spread = tables.std(axis=0)
    return (tables.mean(axis=0) - tables) / np.where(spread > 1e-9, spread, np.inf)


def p_value(observed: Statistics, nulls: Statistics, names: Sequence[str]) -> float:
    """The rank of the data's largest departure among each table's largest (Westfall & Young)."""
    weighed = [_WEIGHTS.get(name, 1.0) * departures(observed[name], nulls[name]) for name in names]
    largest = np.hstack(weighed).max(axis=1)
    return float(np.mean(largest >= largest[0] - 1e-9))


def overall_p_value(observed: Statistics, nulls: Statistics) -> float:
    """The test's p-value: that of every statistic which speaks of groups."""
    return p_value(observed, nulls, [name for name in observed if name not in DESCRIPTIVE])


def gaps(observed: Floats, nulls: Floats) -> tuple[Floats, Floats]:
    """The gap statistic (Tibshirani et al. 2001) and its deviation."""
    return nulls.mean(axis=0) - observed[0], np.maximum(nulls.std(axis=0), 1e-9)


def _first_plateau(gap: Floats, deviation: Floats) -> int:
    """The first k with a clear gap that the next few do not clearly beat, nor any by far."""
    clear = gap / deviation >= min(2.0, (gap / deviation).max())
    for place in np.flatnonzero(clear):
        rises = (gap - gap[place]) / deviation
        if rises[place : place + 4].max() <= 2 and rises.max() <= 3:
            return int(place)
    return int(gap.argmax())


def _levels_off(gap: Floats, deviation: Floats, place: int) -> bool:
    """Whether the step up to this k stands out from all that larger k add."""
    if place == len(gap) - 1:
        return False
    step = gap[place] - (gap[place - 1] if place else 0.0)
    later = gap[place + 1 :].max() - gap[place]
    if place == len(gap) - 2 and later > 0:
        return False
    return bool(step >= max(2 * later, deviation[place], 0.1 * gap[place]))


def choose_k(observed: Statistics, nulls: Statistics, ks: Integers) -> tuple[int, bool]:
    """The number of groups, and whether the evidence levels off there. `ks` lacks 1."""
    curves = {name: gaps(observed[name], nulls[name]) for name in BY_K if name in observed}
    strength = {name: (gap / deviation).max() for name, (gap, deviation) in curves.items()}
    name = max(strength, key=strength.__getitem__)
    if "split" in observed and p_value(observed, nulls, list(curves)) > LEVEL:
        return int(ks[0]), False  # One column has two modes, and the clusters do not show more.
    place = _first_plateau(*curves[name])
    if strength.get("dense", 0) > 3:
        # Background finds make weak extra clusters. A real one, too sparse to be among the
        # densest points, shrinks the dispersion of all the points far more.
        of_dense, gap = _first_plateau(*curves["dense"]), curves[name][0]
        if place < of_dense or gap[place] - gap[of_dense] < 0.4:
            name, place = "dense", of_dense
    return int(ks[place]), _levels_off(*curves[name], place)
