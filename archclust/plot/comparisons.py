"""An external criterion by cluster: categories, numbers, date ranges and radiocarbon dates."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from archclust.data.cells import bearings
from archclust.errors import InputError
from archclust.evaluation.criteria.comparison import Comparison, compare
from archclust.evaluation.criteria.variables import read_criterion
from archclust.export import legends
from archclust.options import documented
from archclust.plot import canvas, symbols
from archclust.plot.by_cluster import bar_table, percentage
from archclust.plot.roses import roses
from archclust.result import Clustering

MOST_CATEGORIES = 20
MOST_CLUSTERS = 30
#: Up to this many rows are all drawn as symbols. Of more, only each cluster's extremes are.
MOST_SYMBOLS = 1000
#: The axis stops at values that lie this many times the middle 90% beyond it.
OUTLIER_REACH = 5.0


@documented
def criterion(result: Clustering, comparison: object, *, ax: Axes | None = None) -> Axes:
    """Draw a column by cluster.

    Categories are drawn as percentages of each cluster, numbers as box plots, and date ranges as
    aoristic sums, in which each row's weight is spread evenly over its range. Radiocarbon dates
    are drawn as summed probabilities, and bearings as roses.

    Parameters
    ----------
    result
        A clustering.
    comparison
        What `compare` returned, or anything that it takes in place of a column.

    Returns
    -------
    Axes
    """
    symbols.require("criterion", result, symbols.lacks_clusters)
    # The figure shows no p-value, so the fewest shuffles will do.
    found = comparison
    if not isinstance(found, Comparison):
        found = compare(result, comparison, block=False, permutations=19)
    if not isinstance(found, Comparison) or len(found.table) != result.k:
        raise InputError("The criterion figure takes one comparison, made with the same result.")
    if found.kind == "geometry":
        raise InputError("The criterion figure does not apply to location. Draw the plan.")
    counts = (
        found.table["count"] if found.kind in ("number", "angle", "radiocarbon") else found.table
    )
    if not counts.to_numpy().any():
        raise InputError(
            f"No clustered row has a value of {found.column}: there is nothing to draw."
        )
    if found.kind == "number":
        source = found.columns[0] if found.columns else comparison
        return _numbers(ax, result, found, source)
    if found.kind == "radiocarbon":
        return _summed_probabilities(ax, result, found)
    if found.kind == "angle":
        missing = result.settings.get("missing_values")
        degrees = bearings(result.table, found.columns[0], missing_values=missing)
        return roses(ax, result, degrees, found.table, found.column)
    return (_date_ranges if found.kind == "date_range" else _categories)(ax, result, found)


def _categories(ax: Axes | None, result: Clustering, comparison: Comparison) -> Axes:
    counts = comparison.table.T
    if len(counts) > MOST_CATEGORIES:
        order = np.argsort(-counts.sum(axis=1).to_numpy(), kind="stable")
        rare = counts.iloc[order[MOST_CATEGORIES - 1 :]]
        others = rare.sum().to_frame(f"{len(rare):,} others").T
        counts = pd.concat([counts.iloc[order[: MOST_CATEGORIES - 1]], others])
    counts.index = [canvas.shortened(name) for name in counts.index]
    shares = 100 * counts / counts.sum()
    cells = [[percentage(share) for share in line] for line in shares.to_numpy()]
    caption = "Percentage of each cluster's rows" + _coverage(result, counts.to_numpy().sum())
    return bar_table(ax, result, shares, cells, caption, canvas.shortened(comparison.column))


def _coverage(result: Clustering, used: float) -> str:
    lacking = int(result.sizes.sum() - round(used))
    return f", without the {lacking:,} that have no value." if lacking else "."


def _name_lines(ax: Axes, result: Clustering, counts: pd.Series, caption: str) -> None:
    """One line for each cluster, from the top down."""
    names = legends.cluster_names(result)
    labels = [
        f"{canvas.shortened(n)} ({count:,.0f})" for n, count in zip(names, counts, strict=False)
    ]
    canvas.name_ticks(ax.yaxis, range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.5)
    ax.spines["left"].set_visible(False)
    canvas.plain_numbers(ax.xaxis, 8)
    ax.grid(axis="x", color=canvas.FAINT, linewidth=0.4)
    ax.set_axisbelow(True)
    if len(labels) < result.k:
        caption += f" The first {len(labels)} of {result.k:,} clusters are shown."
    canvas.write_caption(ax, caption)


def _height(lines: int, each: float) -> float:
    return float(np.clip(each * lines, 0.6, 5.5))


def _numbers(ax: Axes | None, result: Clustering, comparison: Comparison, source: object) -> Axes:
    if isinstance(source, Comparison):
        raise InputError("That comparison was of a Series. Give the Series itself to draw it.")
    read = read_criterion(result, source, result.settings.get("missing_values"))
    values = read.values[:, 0]
    codes, shown = result.row_codes, min(result.k, MOST_CLUSTERS)
    # The comparison may know of more missing values than the result does.
    least, most = comparison.table["minimum"].min(), comparison.table["maximum"].max()
    used = (codes >= 0) & (codes < shown) & (values >= least) & (values <= most)
    values, codes = values[used], codes[used]
    quantiles = pd.Series(values).groupby(codes).quantile([0.05, 0.25, 0.5, 0.75, 0.95]).unstack()
    low, first, median, third, high = quantiles.reindex(range(shown)).to_numpy().T
    reach = OUTLIER_REACH * (np.nanmax(high) - np.nanmin(low)) or np.inf
    near = (values >= np.nanmin(low) - reach) & (values <= np.nanmax(high) + reach)
    by_cluster = pd.Series(values)[near].groupby(codes[near])
    extremes = np.append(by_cluster.idxmin(), by_cluster.idxmax())
    dotted = np.flatnonzero(near) if len(values) <= MOST_SYMBOLS else extremes
    caption = "Boxes hold the middle half and the median, whiskers the middle 90%."
    if len(values) > MOST_SYMBOLS:
        caption += " Symbols are the extremes."
    if not near.all():
        farthest = values[np.abs(values - np.nanmedian(median)).argmax()]
        caption += (
            f" Beyond the axis: {np.count_nonzero(~near):,}, as far as {canvas.number(farthest)}."
        )
    with canvas.drawing(ax, 4.2, _height(shown, 0.4)) as ax:
        lines, colors = np.arange(shown), legends.colors(shown)
        room = 0.03 * np.ptp(values[near]) or 1.0
        ax.set_xlim(values[near].min() - room, values[near].max() + room)
        ax.set_xlabel(canvas.shortened(comparison.column, 60))
        _name_lines(ax, result, comparison.table["count"].iloc[:shown], caption)
        boxes = [canvas.box(first[line], third[line], line - 0.3, line + 0.3) for line in lines]
        fills = [to_rgba(color, 0.25) for color in colors]
        ax.add_collection(
            PolyCollection(boxes, facecolors=fills, edgecolors=colors, linewidths=0.7)
        )
        ax.hlines([*lines, *lines], [*low, *third], [*first, *high], colors=colors, linewidth=0.7)
        ax.vlines(median, lines - 0.3, lines + 0.3, color=canvas.INK, linewidth=1.3, zorder=4)
        spread = 0.22 if len(values) <= MOST_SYMBOLS else 0.0
        jitter = np.random.default_rng(0).uniform(-spread, spread, len(dotted))
        points = np.column_stack([values[dotted], codes[dotted] + jitter])
        symbols.draw_rows(ax, points, codes[dotted], min(symbols.symbol_size(len(points)), 3.2))
    return ax


def _date_ranges(ax: Axes | None, result: Clustering, comparison: Comparison) -> Axes:
    table = comparison.table.iloc[:MOST_CLUSTERS]
    totals, periods = table.sum(axis=1), table.columns
    shares = table.div(totals, axis=0).fillna(0).to_numpy()
    tops = np.arange(len(table))[:, None] + 0.42 - 0.86 * shares / (shares.max() or 1.0)
    years = np.column_stack([periods.left, periods.right]).ravel()
    outlines = [
        [(years[0], line + 0.42), *zip(years, top.repeat(2), strict=True), (years[-1], line + 0.42)]
        for line, top in enumerate(tops)
    ]
    with canvas.drawing(ax, 4.2, _height(len(table), 0.5)) as ax:
        colors = legends.colors(len(table))
        ax.add_collection(PolyCollection(outlines, color=colors, linewidths=0.5))
        ax.set_xlim(years[0], years[-1])
        ax.set_xlabel(" to ".join(canvas.shortened(name, 30) for name in comparison.columns))
        caption = (
            "Each row is spread evenly over its range. The tallest bar is "
            f"{shares.max():.0%} of its cluster."
        )
        _name_lines(ax, result, totals, caption)
    return ax


def _summed_probabilities(ax: Axes | None, result: Clustering, comparison: Comparison) -> Axes:
    assert comparison.probabilities is not None
    table, summed = comparison.table.iloc[:MOST_CLUSTERS], comparison.probabilities
    has_sites = "median_by_site" in table
    oldest, youngest = table["oldest"].max(), table["youngest"].min()
    room = 0.15 * (oldest - youngest) + 20
    summed = summed.loc[youngest - room : oldest + room]
    years = summed.index.to_series().groupby(np.arange(len(summed)) // (len(summed) // 600 + 1))
    summed = summed.groupby(years.transform("mean")).mean()
    caption = "Summed probability of the calibrated dates, each cluster to its own height."
    if has_sites:
        caption += " The line gives each site the same weight, as the test does."
    with canvas.drawing(ax, 4.6, _height(len(table), 0.6)) as ax:
        for line, color in enumerate(legends.colors(len(table))):
            totals = table.iloc[line][["count", "sites"]].to_numpy(float).clip(1)
            curves = summed.xs(line + 1, axis=1, level=1) / totals
            tops = line + 0.42 - 0.86 * curves / (curves.to_numpy().max() or 1.0)
            ax.fill_between(
                summed.index, line + 0.42, tops["by_date"], color=color, alpha=0.75, linewidth=0
            )
            if has_sites:
                ax.plot(tops["by_site"], color=canvas.INK, linewidth=0.5)
        ax.set(xlim=(oldest + room, youngest - room), xlabel="Years cal BP")
        _name_lines(ax, result, table["count"], caption)
    return ax
