"""The stratigraphic diagram, with its zones, their tree, and the broken stick."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from archclust.core import Floats, Integers
from archclust.evaluation.description import sequence_values
from archclust.evaluation.randomization.inference import broken_stick
from archclust.export import legends
from archclust.features.spatial.neighbors import percentages
from archclust.options import documented
from archclust.plot import canvas, symbols
from archclust.plot.canvas import Style
from archclust.plot.curves import CHOSEN, EXPECTED, OBSERVED
from archclust.plot.trees import CUT_STYLE, MOST_TIPS, draw_cut, draw_tree, lay_out
from archclust.result import Clustering

MOST_TAXA = 16
#: A longer sequence is drawn as the means of runs of levels.
MOST_LEVELS = 300


def lacks_zones(result: Clustering) -> str | None:
    if "sequence" not in result.settings or not result.recipe.variables:
        return 'the rows are not a sequence of levels. Cluster with sequence="depth"'
    return None


@documented
def zones(result: Clustering, *, ax: Axes | None = None) -> Axes:
    """Draw a stratigraphic diagram with its zones, the CONISS tree and the broken stick.

    Counts are drawn as percentages of each level, all to one scale; other variables each over its
    own range. The sequence increases downward, as depths and years BP do. The tree's axis is the
    total sum of squares within zones (Grimm 1987).

    Parameters
    ----------
    result
        A clustering with `sequence`.

    Returns
    -------
    Axes
        The first of the three panels.

    References
    ----------
    Grimm (1987), Computers & Geosciences 13.
    """
    symbols.require("zones", result, lacks_zones)
    depths = sequence_values(result)
    assert result.tree is not None and depths is not None
    order = np.argsort(depths)
    edges = _edges(depths[order])
    with canvas.drawing(ax, 6.4, float(np.clip(0.09 * len(depths), 2.4, 4.0))) as ax:
        diagram, tree, stick = canvas.split(ax, [4.2, 0.9, 1.2], across=True, spacing=0.1)
        _draw_variables(diagram, result, order, edges)
        diagram.set_ylabel(canvas.shortened(result.settings["sequence"]))
        canvas.plain_numbers(diagram.yaxis, 8, whole=not (depths % 1).any())
        _draw_zones(diagram, result.codes[order], edges)
        sums = np.cumsum(result.tree[:, 2] ** 2 / 2)
        draw_tree(tree, lay_out(result, MOST_TIPS, edges), sums, result.k)
        draw_cut(tree, sums, result.k)
        tree.set(yticks=[], xlabel="Sum of squares")
        tree.spines["left"].set_visible(False)
        for panel in (diagram, tree):
            panel.set_ylim(edges[-1], edges[0])
        _draw_stick(stick, result)
    return ax


def _edges(depths: Floats) -> Floats:
    """The limits of levels in order: halfway between them."""
    middles = (depths[1:] + depths[:-1]) / 2
    return np.concatenate([[2 * depths[0] - middles[0]], middles, [2 * depths[-1] - middles[-1]]])


def _draw_variables(ax: Axes, result: Clustering, order: Integers, edges: Floats) -> None:
    values, in_percent = result.prepared.rows.values, result.recipe.traits.is_counts
    values = (percentages(values) if in_percent else values)[order]
    runs = np.arange(0, len(order), len(order) // MOST_LEVELS + 1)
    table = pd.DataFrame(values).groupby(np.arange(len(order)) // runs[1]).mean()
    if table.shape[1] > MOST_TAXA:
        contrast = table.max() if in_percent else table.diff().std().rdiv(table.std())
        table = table[np.sort(contrast.fillna(0).nlargest(MOST_TAXA).index)]
    lows, highs = table.min() * (not in_percent), table.max()
    lengths = table if in_percent else 0.05 + (table - lows) / (highs - lows).replace(0, 1)
    total = lengths.max().sum()
    widths = np.maximum(lengths.max(), 0.04 * total) + 0.025 * total
    starts = widths.cumsum() - widths
    tops, bottoms = edges[runs], edges[[*runs[1:], -1]]
    margins = 0.12 * (bottoms - tops) * (len(runs) <= 80)
    bars = [
        canvas.box(starts[column], starts[column] + length, top, bottom)
        for column in table
        for length, top, bottom in zip(
            lengths[column], tops + margins, bottoms - margins, strict=True
        )
    ]
    colors = np.array(legends.colors(result.k))[result.codes[order][runs]].tolist()
    ax.add_collection(
        PolyCollection(bars, color=colors, linewidths=0.1, rasterized=len(bars) > 2000)
    )
    ax.vlines(starts, edges[0], edges[-1], color=canvas.INK, linewidth=0.4)
    ax.set_xlim(0, 1.04 * widths.sum())
    above: Style = canvas.TEXT | {"rotation": 40, "rotation_mode": "anchor"}
    for column in table:
        name = canvas.shortened(result.recipe.variables[column].name, 22)
        ax.text(
            starts[column] + 0.01 * total, 1.015, name, transform=ax.get_xaxis_transform(), **above
        )
    is_whole = table.shape[1] == values.shape[1]
    shown = "" if is_whole else f"{table.shape[1]} of {values.shape[1]} variables, "
    if in_percent:
        _percent_ticks(ax, starts, highs)
        ax.set_xlabel(f"{shown}percent of the level".capitalize())
    else:
        ax.set(xticks=[], xlabel=f"{shown}each from its least value to its greatest".capitalize())


def _percent_ticks(ax: Axes, starts: pd.Series, highs: pd.Series) -> None:
    """The same step under every taxon, as fine as there is room for."""
    step = canvas.round_down(0.42 * ax.get_xlim()[1] / canvas.inches(ax)[0])
    ticks = {
        start + value: canvas.number(value) if value else ""
        for start, high in zip(starts, highs, strict=True)
        for value in np.arange(0, high + 1e-9, step)
    }
    ax.set_xticks(list(ticks), list(ticks.values()))


def _draw_zones(ax: Axes, codes: Integers, edges: Floats) -> None:
    firsts = np.flatnonzero(np.diff(codes, prepend=-1))
    limits = edges[[*firsts, -1]]
    ax.hlines(limits[1:-1], 0, ax.get_xlim()[1], **CUT_STYLE)
    style: Style = canvas.TEXT | {"weight": "bold", "ha": "right", "va": "center_baseline"}
    for code, (top, bottom) in zip(codes[firsts], pairwise(limits), strict=True):
        if (bottom - top) / np.ptp(edges) * canvas.inches(ax)[1] > 0.09:
            ax.text(ax.get_xlim()[1], (top + bottom) / 2, str(code + 1), **style)


def _draw_stick(ax: Axes, result: Clustering) -> None:
    stick = 100 * broken_stick(result).iloc[: max(9, min(result.k + 2, 30))]
    ax.plot(stick["expected"], **EXPECTED)
    ax.plot(stick["observed"], **OBSERVED)
    ax.axvline(result.k, **CHOSEN)
    ax.set(xlabel="Zones", ylabel="Percent of the sum of squares removed", ylim=(0, None))
    ax.yaxis.tick_right()
    ax.yaxis.set_label_position("right")
    ax.spines["left"].set_visible(False)
    ax.spines["right"].set_visible(True)
    canvas.plain_numbers(ax.xaxis, 5, whole=True)
    canvas.plain_numbers(ax.yaxis)
    entries = [symbols.key("Observed", **OBSERVED), symbols.key("Broken stick", **EXPECTED)]
    symbols.legend(ax, [*entries, symbols.key(f"Chosen, {result.k}", **CHOSEN)], above=True)
