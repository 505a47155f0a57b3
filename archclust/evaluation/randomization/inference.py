"""From the statistics of the data and of null tables to a p-value and the curve by k."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.errors import InputError
from archclust.evaluation.randomization.statistics import (
    DESCRIPTIVE,
    Procedure,
    Statistics,
    mean_silhouette,
)
from archclust.features.space import Space
from archclust.result import Clustering, require_result

#: The statistics that have a value at each k.
BY_K = ("dispersion", "determinant", "dense")
# The weight is calibrated by benchmarks/calibration.py.
#: Single columns depart from a bell shape for many reasons besides groups, so they count for less.
_WEIGHTS = {"split": 0.9}

#: The padding that gives statistics by k their zero at k = 1.
_AT_ONE = [(0, 0), (1, 0)]
_QUANTILES = {"null_low": 0.025, "null_median": 0.5, "null_high": 0.975}


def departures(observed: Floats, nulls: Floats) -> Floats:
    """How many standard deviations each table lies below the mean of all. The data come first."""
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


def gap_statistic(observed: Floats, nulls: Floats) -> tuple[Floats, Floats]:
    """The gap statistic (Tibshirani et al. 2001) and its standard deviation."""
    return nulls.mean(axis=0) - observed[0], np.maximum(nulls.std(axis=0), 1e-9)


def stick_table(tree: Floats) -> pd.DataFrame:
    """The share of the sum of squares that each further zone removes, and a broken stick's share.

    A Ward merge at height h adds h² / 2. A tree of n levels has n - 1 merges, and the i-th longest
    of that many pieces of a stick is expected to be (1/i + ... + 1/(n - 1)) / (n - 1) of it.
    """
    gains = tree[::-1, 2] ** 2 / 2
    pieces = len(gains)
    expected = np.cumsum(1 / np.arange(pieces, 0, -1))[::-1] / pieces
    shares = {"observed": gains / (gains.sum() or 1.0), "expected": expected}
    return pd.DataFrame(shares, index=pd.RangeIndex(2, pieces + 2, name="zones"))


def zone_count(tree: Floats) -> int:
    """The number of zones before the first that removes no more than the stick's share."""
    table = stick_table(tree)
    return 1 + int((table["observed"] > table["expected"]).cummin().sum())


def broken_stick(result: Clustering) -> pd.DataFrame:
    """Weigh each further zone of a sequence against a stick broken at random (Bennett 1996).

    Parameters
    ----------
    result
        A clustering by Ward's method, usually with `sequence`.

    Returns
    -------
    DataFrame
        By the number of zones, from 2: the `observed` share of the sum of squares that the last
        split removes, and the share `expected`. Zones count until observed first falls below.

    References
    ----------
    Bennett (1996), New Phytologist 132.

    Examples
    --------
    >>> from archclust import cluster
    >>> levels = pd.DataFrame({"depth": range(6), "sand": [1, 2, 1, 8, 9, 8]})
    >>> stick = broken_stick(cluster(levels, by="sand", sequence="depth", k=2))
    >>> stick.query("observed > expected").index.tolist()
    [2]
    """
    require_result(result, "broken_stick")
    if result.tree is None or not result.method.sums_squares:
        raise InputError(
            "The broken stick needs a tree of sums of squares. Cluster with sequence= for zones, "
            'or with method="ward".'
        )
    return stick_table(result.tree)


def curve_table(
    procedure: Procedure, spaces: Space, labels: Integers, observed: Statistics, nulls: Statistics
) -> pd.DataFrame:
    """`RandomizationTest.curve`, from the data as a stack of one table and its labels by k.

    A method that finds its own k has one row, whose dispersion is one minus the mean silhouette.
    """
    space = next(spaces.tables())
    if "overlap" in observed:
        ks, dispersion, envelope = labels.max(axis=1) + 1, observed["overlap"][0], nulls["overlap"]
        gap, sd = gap_statistic(observed["overlap"], envelope)
        variance_ratio = np.full(1, np.nan)
    else:
        ks, dispersion = procedure.ks, procedure.dispersions(spaces, labels[None])[0][0]
        envelope = dispersion[0] * np.exp(np.pad(nulls["dispersion"], _AT_ONE))
        gap, sd = np.pad(gap_statistic(observed["dispersion"], nulls["dispersion"]), _AT_ONE)
        with np.errstate(all="ignore"):
            variance_ratio = (dispersion[0] / dispersion - 1) * (len(space) - ks) / (ks - 1)
    columns = {
        "dispersion": dispersion,
        **dict(zip(_QUANTILES, np.quantile(envelope, [*_QUANTILES.values()], axis=0), strict=True)),
        "gap": gap,
        "gap_deviation": sd,
        "silhouette": np.where(ks > 1, [mean_silhouette(space, own) for own in labels], np.nan),
        "calinski_harabasz": variance_ratio,
    }
    for name in (name for name in BY_K[1:] if name in observed):
        other = np.pad(gap_statistic(observed[name], nulls[name]), _AT_ONE)
        columns[f"{name}_gap"], columns[f"{name}_gap_deviation"] = other
    return pd.DataFrame(columns, index=pd.Index(ks, name="k"))
