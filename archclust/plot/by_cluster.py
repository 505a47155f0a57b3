"""Values by cluster: the profiles of the clustered variables, and an external criterion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from archclust.core import Booleans, Floats
from archclust.data.cells import bearings
from archclust.errors import InputError
from archclust.evaluation.criteria.comparison import Comparison, compare
from archclust.evaluation.criteria.variables import read_criterion
from archclust.export import legends
from archclust.features.angles import on_circle
from archclust.options import documented
from archclust.plot import canvas, symbols
from archclust.plot.canvas import Style
from archclust.plot.roses import roses
from archclust.result import Clustering

MOST_COLUMNS = 20
MOST_LINES = 40
#: Numbers are written beside the bars where a column is at least this many inches wide.
WIDTH_FOR_NUMBERS = 0.58


def bar_table(
    ax: Axes | None,
    result: Clustering,
    lengths: pd.DataFrame,
    cells: Sequence[Sequence[str]],
    caption: str,
    title: str = "",
) -> Axes:
    """Draw `lengths`, lines by clusters, to one scale, each with the text in `cells`."""
    values = np.nan_to_num(lengths.to_numpy()[:, :MOST_COLUMNS])
    lines, columns = values.shape
    low, high = min(values.min(), 0), max(values.max(), 0)
    width = float(np.clip(1.2 * columns, 2.2, 5.6))
    with canvas.drawing(ax, width, max(0.19 * lines - 0.001 * lines**2, 0.5) + 0.1) as ax:
        column_inches = canvas.inches(ax)[0] / columns
        has_numbers = column_inches >= WIDTH_FOR_NUMBERS and canvas.inches(ax)[1] / lines > 0.1
        longest = max(len(cell) for line in cells for cell in line[:columns])
        for_text = min((0.066 * longest + 0.08) / column_inches, 0.75) if has_numbers else 0.04
        scale = (0.92 - for_text) / ((high - low) or 1.0)
        zeros = [column + for_text - low * scale for column in range(columns)]
        boxes = [
            canvas.box(zeros[column], zeros[column] + scale * value, line - 0.32, line + 0.32)
            for (line, column), value in np.ndenumerate(values)
        ]
        ax.add_collection(PolyCollection(boxes, facecolors=legends.colors(columns), linewidths=0))
        ax.vlines(zeros, -0.5, lines - 0.5, color=canvas.GRAY, linewidth=0.5)
        rules = [[(0, line - 0.5), (columns, line - 0.5)] for line in range(1, lines + 1)]
        ax.add_collection(LineCollection(rules, colors=canvas.FAINT, linewidths=0.4, zorder=0))
        for line, column in np.ndindex(values.shape) if has_numbers else ():
            style: Style = {
                "size": canvas.SMALL,
                "color": canvas.INK,
                "ha": "right",
                "va": "center_baseline",
            }
            x = column + for_text - 0.04 / column_inches
            ax.text(x, line, cells[line][column], in_layout=False, **style)
        ax.set(xlim=(0, columns), ylim=(lines - 0.45, -0.5), ylabel=title)
        canvas.name_ticks(ax.yaxis, range(lines), lengths.index)
        ax.tick_params(axis="y", pad=6)
        _head_columns(ax, result, columns, column_inches)
        if columns < result.k:
            caption += f" The first {columns} of {result.k:,} clusters are shown."
        canvas.write_caption(ax, caption)
    return ax


def _head_columns(ax: Axes, result: Clustering, columns: int, column_inches: float) -> None:
    letters = int(column_inches / 0.062)
    names = [
        canvas.shortened(name, max(letters, 6)) for name in legends.cluster_names(result)[:columns]
    ]
    if letters >= 10 or result.names:
        sizes = result.sizes.to_numpy()[:columns]
        names = [f"{name}\n({size:,})" for name, size in zip(names, sizes, strict=True)]
    else:
        names = symbols.short_names(result, range(columns))
    ax.spines[:].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.xaxis.tick_top()
    turn = 90 if result.names and letters < 6 else 0
    canvas.name_ticks(ax.xaxis, np.arange(columns) + 0.5, names, rotation=turn)


def lacks_profiles(result: Clustering) -> str | None:
    if not result.recipe.variables:
        return "no attribute was clustered. To see a column by cluster, use criterion"
    return symbols.lacks_clusters(result)


@documented
def profiles(result: Clustering, *, ax: Axes | None = None) -> Axes:
    """Draw what is typical of each cluster, one line for each variable.

    Counts are drawn as percentages of all that the cluster holds, and presences and categories as
    the percentage of rows that have them. Measurements are drawn as the distance of the cluster's
    mean from the mean of all, in standard deviations, with the mean itself written beside it.
    Of more than 40 lines, those that differ most among the clusters are shown.

    Parameters
    ----------
    result
        A clustering.

    Returns
    -------
    Axes
    """
    symbols.require("profiles", result, lacks_profiles)
    values, is_share = _lines(result)
    means = values.groupby(result.codes).mean().reindex(range(result.k)).T
    if result.recipe.traits.is_counts:
        means = 100 * means / means.sum()
    deviations = values.std().to_numpy()[:, None]
    scores = (means - values.mean().to_numpy()[:, None]) / np.where(deviations > 0, deviations, 1)
    lengths = means if is_share.all() else scores.round(6)
    is_counts = result.recipe.traits.is_counts or result.recipe.neighborhoods
    contrast = (
        means.std(axis=1, ddof=0) if is_counts else (scores**2).fillna(0) @ result.sizes.array
    )
    kept = np.sort(np.argsort(-np.asarray(contrast, float), kind="stable")[:MOST_LINES])
    cells = [
        [_cell(mean, is_share[line]) for mean in means.iloc[line, :MOST_COLUMNS]] for line in kept
    ]
    if is_share.all():
        caption = f"Percentages of {legends.whole_of_shares(result)}."
    else:
        reach = np.nanmax(np.abs(scores.to_numpy()[kept, :MOST_COLUMNS]), initial=0)
        caption = "Means, with bars for their departure from the mean of all rows. "
        caption += f"The longest is {reach:.1f} standard deviations."
    if len(kept) < len(means):
        caption += f" These are the {len(kept)} of {len(means):,} variables that differ most."
    return bar_table(ax, result, lengths.iloc[kept], cells, caption)


def percentage(value: float) -> str:
    """A percentage in whole numbers, in which a trace is not taken for none."""
    return (
        "" if np.isnan(value) else "–" if value == 0 else "<1%" if value <= 0.5 else f"{value:.0f}%"
    )


def _cell(mean: float, is_share: bool) -> str:
    return percentage(mean) if is_share or np.isnan(mean) else canvas.number(mean)


def _lines(result: Clustering) -> tuple[pd.DataFrame, Booleans]:
    """The rows' values for each line of a profile, and which lines are percentages."""
    recipe, values = result.recipe, result.prepared.rows.values
    names = [canvas.shortened(variable.name) for variable in recipe.variables]
    if recipe.traits.is_counts or recipe.neighborhoods:
        return pd.DataFrame(np.nan_to_num(values), columns=names), np.ones(len(names), bool)
    lines: list[tuple[str, Floats, bool]] = []
    for variable, name, cells in zip(recipe.variables, names, values.T, strict=True):
        missing = 0 * cells
        if variable.is_category:
            for level in np.sort(pd.Series(cells).value_counts().index[:MOST_LINES]):
                parts = name, variable.levels[int(level)]
                label = ": ".join(canvas.shortened(part, 20) for part in parts)
                lines.append((label, 100.0 * (cells == level) + missing, True))
        elif variable.role == "angle":
            north, east = on_circle(cells[:, None]).T
            lines += [(f"{name}: cosine", north, False), (f"{name}: sine", east, False)]
        elif variable.role != "number" or recipe.traits.is_presence:
            lines.append((name, 100.0 * (cells > 0) + missing, True))
        else:
            lines.append((name, cells, False))
    labels, columns, is_share = zip(*lines, strict=True)
    return pd.DataFrame(np.array(columns).T, columns=labels, copy=False), np.array(is_share)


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
        jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(dotted)) * (
            dotted is not extremes
        )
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
            curves = summed.xs(line + 1, axis=1, level=1) / table.iloc[line][
                ["count", "sites"]
            ].to_numpy(float).clip(1)
            tops = line + 0.42 - 0.86 * curves / (curves.to_numpy().max() or 1.0)
            ax.fill_between(
                summed.index, line + 0.42, tops["by_date"], color=color, alpha=0.75, linewidth=0
            )
            if has_sites:
                ax.plot(tops["by_site"], color=canvas.INK, linewidth=0.5)
        ax.set(xlim=(oldest + room, youngest - room), xlabel="Years cal BP")
        _name_lines(ax, result, table["count"], caption)
    return ax
