"""Tables of bars by cluster, and the profiles of the clustered variables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from archclust.core import Booleans, Floats
from archclust.export import legends
from archclust.features.angles import on_circle
from archclust.options import documented
from archclust.plot import canvas, symbols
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
            x, cell = column + for_text - 0.04 / column_inches, cells[line][column]
            ax.text(x, line, cell, ha="right", va="center_baseline", in_layout=False, **canvas.TEXT)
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
    if not value > 0.5:
        return "" if np.isnan(value) else "<1%" if value else "–"
    return f"{value:.0f}%"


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
