"""Curves by k, by the weight of location, and by distance."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator
from matplotlib.transforms import ScaledTranslation

from archclust.analyses import location_weights
from archclust.analyses.percolation import Percolation
from archclust.analyses.point_patterns import Ripley
from archclust.errors import InputError
from archclust.export import legends
from archclust.options import documented
from archclust.plot import symbols
from archclust.plot.canvas import GRAY, INK, Style, drawing, number, plain_numbers, split
from archclust.result import Clustering, RandomizationTest
from archclust.wording import counted, p_text

OBSERVED: Style = {"color": INK, "linewidth": 1.1, "marker": "o", "markersize": 3.2}
EXPECTED: Style = {"color": GRAY, "linewidth": 0.8, "linestyle": (0, (4, 2))}
CHOSEN: Style = {"color": legends.colors(5)[-1], "linewidth": 0.9, "linestyle": ":"}
_SECOND: Style = OBSERVED | {
    "color": legends.colors(1)[0],
    "marker": "s",
    "markerfacecolor": "white",
}
_ENVELOPE: Style = {"facecolor": "#cfd8e0", "linewidth": 0}
_COLUMNS = ["dispersion", "null_low", "null_median", "null_high"]
_OTHER_STATISTICS = {
    "dense": "Difference,\ndensest points",
    "determinant": "Difference,\ndeterminant",
}


def lacks_curve(result: Clustering | RandomizationTest) -> str | None:
    test = result.test if isinstance(result, Clustering) else result
    if test is None:
        return 'the result is untested. Use k="auto", or draw curve(randomization_test(result))'
    if len(test.curve) < 2:
        return "the method settles its own number of clusters, so there is no curve over k"
    return None


@documented
def curve(result: Clustering | RandomizationTest, *, ax: Axes | None = None) -> Axes:
    """Draw the dispersion left at each k against that of the randomized tables.

    The upper panel is log10(100 W_k / W_1), Kintigh & Ammerman's (1982) log percent SSE. The lower
    one takes the randomized median away, so that the departure shows. Below the band, the data
    are more clustered than 97.5% of the randomized tables at that k.

    Parameters
    ----------
    result
        A tested clustering, or what `randomization_test` returns.

    Returns
    -------
    Axes
        The upper of the two panels, which share the room of `ax`.

    References
    ----------
    Kintigh & Ammerman (1982), American Antiquity 47.
    """
    if not isinstance(result, RandomizationTest):
        symbols.require("curve", result, lacks_curve)
    elif lack := lacks_curve(result):
        raise InputError(f"The curve figure does not apply: {lack}.")
    test: Any = result.test if isinstance(result, Clustering) else result
    table = test.curve[_COLUMNS]
    logs = np.log10(100 * table.where(table > 0) / table["dispersion"].iloc[0])
    is_squares = isinstance(result, Clustering) and result.prepared.space.is_euclidean
    chosen = result.k if isinstance(result, Clustering) else test.best_k
    with drawing(ax, 3.7, 3.5) as ax:
        upper, lower = _two_panels(ax)
        name, departure = _departure(test, logs)
        for panel, values in ((upper, logs), (lower, departure)):
            _against_envelope(panel, values)
            panel.axvline(chosen, **CHOSEN)
            panel.set_xlim(0.7, max(logs.index.max(), chosen) + 0.3)
            plain_numbers(panel.yaxis, 5)
        upper.set(ylabel=f"Log percent {'SSE' if is_squares else 'dispersion'}", xticks=[])
        lower.set(ylabel=name, xlabel="Number of clusters, k")
        plain_numbers(lower.xaxis, 12, whole=True)
        entries = [
            symbols.key("Observed", **OBSERVED),
            symbols.key("Randomized: median", **EXPECTED),
            (Patch(**_ENVELOPE), "Randomized: middle 95%"),
            symbols.key(f"Chosen, k = {chosen}", **CHOSEN),
        ]
        symbols.legend(ax, [*entries, symbols.remark(_about(test, chosen))])
    return ax


def _falls_below(test: RandomizationTest) -> bool:
    return bool((test.curve["dispersion"] < 0.999 * test.curve["null_low"]).any())


def _departure(test: RandomizationTest, logs: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """The lower panel: this curve's departure, unless the evidence is all in another's."""
    for statistic, name in _OTHER_STATISTICS.items():
        if f"{statistic}_gap" in test.curve and test.verdict != "none" and not _falls_below(test):
            gap = test.curve[f"{statistic}_gap"]
            band = 1.96 * test.curve[f"{statistic}_gap_deviation"]
            if (gap > band).any():
                return name, pd.concat([-gap, -band, 0 * band, band], axis=1) / np.log(10)
    return "Difference from\nthe median", logs.sub(logs["null_median"], axis=0)


def _two_panels(ax: Axes) -> list[Axes]:
    """One above the other, with the names of their vertical axes in line."""
    panels = split(ax, [3, 2], across=False, spacing=0.1)
    for panel in panels:
        beside = panel.transAxes + ScaledTranslation(-0.42, 0, panel.figure.dpi_scale_trans)
        panel.yaxis.set_label_coords(0, 0.5, beside)
    return panels


def _against_envelope(ax: Axes, values: pd.DataFrame) -> None:
    ks = values.index.to_numpy()
    observed, low, median, high = values.to_numpy().T
    ax.fill_between(ks, low, high, **_ENVELOPE)
    ax.plot(ks, median, **EXPECTED)
    ax.plot(ks, observed, **OBSERVED)


def _about(test: RandomizationTest, chosen: int) -> str:
    about = f"{p_text(test.p_value)} over all k and statistics, from {test.replicates:,} tables"
    if test.verdict == "none":
        return f"{about}: no evidence of groups"
    if not _falls_below(test):
        about += ". The evidence is not in the upper curve"
    if not test.k_determined:
        return f"{about}. There is no natural number"
    return about if chosen == test.best_k else f"{about}. It favors {test.best_k} clusters"


def lacks_weight_curve(result: Clustering) -> str | None:
    if result.recipe.location_weight is None:
        return 'location was not weighed in. Cluster with by=[..., "geometry"]'
    if not result.method.takes_k:
        return "the method settles its own number of clusters"
    return symbols.lacks_clusters(result, 2)


@documented
def weight_curve(result: Clustering, *, ax: Axes | None = None) -> Axes:
    """Draw what each `location_weight` costs in attribute fit and gains in compactness.

    These are Q0 and Q1 of Chavent et al. (2018). The rows are clustered again at every weight.

    Parameters
    ----------
    result
        Clusters by attributes and "geometry".

    Returns
    -------
    Axes
    """
    symbols.require("weight_curve", result, lacks_weight_curve)
    table, chosen = 100 * location_weights.weight_curve(result), result.settings["location_weight"]
    with drawing(ax, 3.7, 2.6) as ax:
        ax.plot(table["attribute_fit"], clip_on=False, **OBSERVED)
        ax.plot(table["compactness"], clip_on=False, **_SECOND)
        ax.axvline(chosen, **CHOSEN)
        ax.set(xlim=(-0.03, 1.03), ylim=(0, 100), xlabel="Weight of location")
        ax.set_ylabel(f"Percent explained by {result.k} clusters")
        plain_numbers(ax.xaxis)
        plain_numbers(ax.yaxis)
        entries = [symbols.key("Attributes", **OBSERVED), symbols.key("Location", **_SECOND)]
        symbols.legend(ax, [*entries, symbols.key(f"Chosen, {chosen:g}", **CHOSEN)])
    return ax


@documented
def percolation(percolation: Percolation, *, ax: Axes | None = None) -> Axes:
    """Draw the largest cluster and the number of clusters against the radius.

    Jumps in the upper panel mark the scales at which regions join (Maddison & Schmidt 2020).

    Parameters
    ----------
    percolation
        What `archclust.percolation` returned.

    Returns
    -------
    Axes
        The upper panel.
    """
    if not isinstance(percolation, Percolation):
        raise InputError("The percolation figure takes what percolation(sites) returns.")
    table, unit = percolation.curve, percolation.unit
    radii = table.index.to_numpy()
    if unit == "m" and radii.max() >= 5000:
        radii, unit = radii / 1000, "km"
    style: Style = OBSERVED | ({"marker": ""} if len(radii) > 30 else {})
    clustered = 100 * (1 - table["noise"] / (len(percolation.tree) + 1))
    with drawing(ax, 3.7, 3.5) as ax:
        upper, lower = _two_panels(ax)
        upper.plot(radii, clustered, **EXPECTED)
        upper.plot(radii, 100 * table["largest_share"], **style)
        lower.plot(radii, table["clusters"], **style)
        for panel in (upper, lower):
            plain_numbers(panel.xaxis)
            if radii.max() > 20 * radii.min() > 0:
                _logarithmic(panel, np.log10(radii.max() / radii.min()))
            plain_numbers(panel.yaxis, 5, whole=True)
        upper.set(ylabel="Percent of sites", ylim=(0, 102))
        upper.tick_params(labelbottom=False)
        lower.set(ylabel="Clusters", xlabel=f"Radius ({unit})", ylim=(0, None))
        entries = [
            symbols.key("In the largest cluster", **style),
            symbols.key("In any", **EXPECTED),
        ]
        least = symbols.remark(f"A cluster has {counted(percolation.min_size, 'site')} or more")
        symbols.legend(ax, [*entries, least])
    return ax


@documented
def ripley(pattern: Ripley, *, ax: Axes | None = None) -> Axes:
    """Draw L less the radius, against the global envelope of the random patterns.

    Above the band the finds are clustered at that distance, or their classes lie together. Below
    it they are evenly spaced, or lie apart. For classes, the mean of the shuffles is taken away.

    Parameters
    ----------
    pattern
        What `archclust.ripley` returned.

    Returns
    -------
    Axes
    """
    if not isinstance(pattern, Ripley):
        raise InputError("The ripley figure takes what ripley(finds) returns.")
    table, unit, radii = pattern.curve, pattern.unit, pattern.curve.index.to_numpy()
    base = table["expected"].to_numpy() if pattern.classes else radii
    values = table[["l", "low", "expected", "high"]].to_numpy().T - base
    if unit == "m" and radii.max() >= 5000:
        radii, values, unit = radii / 1000, values / 1000, "km"
    style: Style = OBSERVED | ({"marker": ""} if len(radii) > 30 else {})
    above, below = ("together", "apart") if pattern.classes else ("clustered", "evenly spaced")
    with drawing(ax, 3.9, 2.7) as ax:
        ax.fill_between(radii, values[1], values[3], **_ENVELOPE)
        ax.plot(radii, values[2], **EXPECTED)
        ax.plot(radii, values[0], **style)
        ax.set(xlim=(0, 1.01 * radii[-1]), xlabel=f"Distance ({unit})")
        ax.set_ylabel(
            f"L less {'its mean by chance' if pattern.classes else 'the distance'} ({unit})"
        )
        plain_numbers(ax.xaxis)
        plain_numbers(ax.yaxis)
        about = (
            f"Above the band: {above}. Below: {below}. {p_text(pattern.p_value)} for all distances"
        )
        entries = [
            symbols.key("Observed", **style),
            symbols.key("Random: mean", **EXPECTED),
            (Patch(**_ENVELOPE), "Random: global 95%"),
        ]
        symbols.legend(ax, [*entries, symbols.remark(about)])
    return ax


def _logarithmic(ax: Axes, decades: float) -> None:
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
    ax.xaxis.set_major_formatter(lambda value, _: number(value))
    ax.minorticks_off()
