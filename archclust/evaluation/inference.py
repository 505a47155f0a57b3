"""From the statistics of the data and of null tables to one p-value, and a number of groups."""

from collections.abc import Sequence

import numpy as np

from archclust.core.compiled import Floats, Integers
from archclust.evaluation.statistics import Statistics

#: The statistics that have a value at each k.
BY_K = ("dispersion", "determinant", "dense")


def departures(observed: Floats, nulls: Floats) -> Floats:
    """How many deviations each table lies below the mean of all tables; the data come first."""
    tables = np.vstack([observed, nulls])
    spread = tables.std(axis=0)
    return (tables.mean(axis=0) - tables) / np.where(spread > 1e-9, spread, np.inf)


def p_value(observed: Statistics, nulls: Statistics, names: Sequence[str]) -> float:
    """The rank of the data's largest departure among each table's largest (Westfall & Young)."""
    largest = np.hstack([departures(observed[name], nulls[name]) for name in names]).max(axis=1)
    return float(np.mean(largest >= largest[0] - 1e-9))


def gaps(observed: Floats, nulls: Floats) -> tuple[Floats, Floats]:
    """The gap statistic (Tibshirani et al. 2001) and its deviation."""
    return nulls.mean(axis=0) - observed[0], np.maximum(nulls.std(axis=0), 1e-9)


def choose_k(observed: Statistics, nulls: Statistics, ks: Integers) -> tuple[int, bool]:
    """The number of groups, and whether the evidence levels off there. `ks` lacks 1."""
    curves = [gaps(observed[name], nulls[name]) for name in BY_K if name in observed]
    gap, deviation = max(curves, key=lambda curve: (curve[0] / curve[1]).max())
    peak = int(gap.argmax())
    best = int(np.argmax(gap >= gap[peak] - deviation[peak]))
    return int(ks[best]), best < len(ks) - 2
