"""The dendrogram."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from archclust.core import Floats, Integers
from archclust.data.columns import id_column, match_column
from archclust.errors import InputError
from archclust.evaluation.description import sequence_values
from archclust.export import legends
from archclust.options import documented
from archclust.plot import canvas, symbols
from archclust.plot.canvas import Style
from archclust.result import Clustering

#: The rows are named up to this many; and with `tree_ids`, up to a figure six metres long.
MOST_NAMED_ROWS, MOST_IDS = 75, 2000
MOST_WHOLE = 200
#: A larger tree ends in this many wedges, wider for more rows.
MOST_TIPS = 120
MOST_SPLITS_NAMED = 40
#: Of more clusters than this, several share a wedge.
MOST_OPENED = 500
CUT_STYLE: Style = {"color": canvas.GRAY, "linewidth": 0.7, "linestyle": (0, (4, 2.5))}


@dataclass(frozen=True)
class Layout:
    """The last merges of a tree. Nodes are SciPy's: rows first, then one for each merge.

    Attributes
    ----------
    tips
        The rows and unopened branches at which the drawing ends, in order.
    place, start, stop
        By node: where its stem lies across the tree, and the stretch that its tips take.
    code
        By node: the cluster that holds all its rows, or -1 above the cut.
    """

    tree: Floats
    first_step: int
    tips: list[int]
    place: dict[int, float]
    start: dict[int, float]
    stop: dict[int, float]
    code: dict[int, int]

    @property
    def rows(self) -> int:
        return len(self.tree) + 1

    def children(self, node: int) -> tuple[int, int]:
        left, right = self.tree[node - self.rows, :2]
        return int(left), int(right)

    @property
    def merges(self) -> range:
        """The nodes that are opened, lowest first."""
        return range(self.rows + self.first_step, 2 * self.rows - 1)

    @property
    def tops(self) -> list[int]:
        """The node of each cluster."""
        above = [node for node in self.merges if self.code[node] < 0]
        below = [child for node in above for child in self.children(node) if self.code[child] >= 0]
        return sorted(below, key=self.code.__getitem__) or [2 * self.rows - 2]


def _rows_within(tree: Floats, nodes: Integers) -> Integers:
    """One row of each node."""
    nodes, rows = nodes.copy(), len(tree) + 1
    while (inner := nodes >= rows).any():
        nodes[inner] = tree[nodes[inner] - rows, :2].min(axis=1)
    return nodes


def lay_out(result: Clustering, opened: int, edges: Floats | None = None) -> Layout:
    """Lay out the last `opened` merges: cluster 1 first, or in the order of a sequence.

    `edges` are the limits of a sequence's levels, where they are not all equally wide.
    """
    tree = result.tree
    assert tree is not None
    rows = len(tree) + 1
    first = max(rows - 1 - max(opened, min(result.k, MOST_OPENED) - 1), 0)
    children = tree[first:, :2].astype(np.int64).ravel()
    tips = children[children < rows + first]
    samples = _rows_within(tree, tips)
    codes = np.where(tips < 2 * rows - result.k, result.codes[samples], -1)
    code = dict(zip(tips.tolist(), codes.tolist(), strict=True))
    layout = Layout(tree, first, [], {}, {}, {}, code)
    depths = sequence_values(result)
    ranks = result.codes if depths is None else depths
    rank = dict(zip(tips.tolist(), ranks[samples].tolist(), strict=True))
    for node in layout.merges:
        left, right = layout.children(node)
        code[node] = code[left] if code[left] == code[right] else -1
        rank[node] = min(rank[left], rank[right])
    waiting, edge = [2 * rows - 2], 0.0
    while waiting:
        if (node := waiting.pop()) in layout.merges:
            waiting += sorted(layout.children(node), key=rank.__getitem__)[::-1]
            continue
        # A lone row keeps some width, or the tips of a chain would all lie on one line.
        least = rows / MOST_WHOLE if edges is None and first else 1.0
        after = edge + max(1.0 if node < rows else tree[node - rows, 3], least)
        start, stop = (edge, after) if edges is None else edges[[int(edge), int(after)]]
        layout.tips.append(node)
        layout.start[node], layout.place[node], layout.stop[node] = start, (start + stop) / 2, stop
        edge = after
    for node in layout.merges:
        left, right = layout.children(node)
        layout.place[node] = (layout.place[left] + layout.place[right]) / 2
        layout.start[node] = min(layout.start[left], layout.start[right])
        layout.stop[node] = max(layout.stop[left], layout.stop[right])
    return layout


def draw_tree(ax: Axes, layout: Layout, heights: Floats, k: int) -> None:
    """Draw the branches, with heights to the right, in their clusters' colors."""
    colors = [*legends.colors(k), canvas.INK]

    def height(node: int) -> float:
        return 0.0 if node < layout.rows else heights[node - layout.rows]

    lines, line_colors = [], []
    for node in layout.merges:
        one, other = ((height(child), layout.place[child]) for child in layout.children(node))
        lines.append([one, (height(node), one[1]), (height(node), other[1]), other])
        line_colors.append(colors[layout.code[node]])
    width = 0.9 if len(layout.tips) <= MOST_NAMED_ROWS else 0.55
    ax.add_collection(LineCollection(lines, colors=line_colors, linewidths=width), autolim=False)
    closed = [tip for tip in layout.tips if tip >= layout.rows]
    wedges = [
        [(0, layout.start[tip]), (height(tip), layout.place[tip]), (0, layout.stop[tip])]
        for tip in closed
    ]
    edges = [colors[layout.code[tip]] for tip in closed]
    fills = [to_rgba(color, 0.55) for color in edges]
    ax.add_collection(PolyCollection(wedges, facecolors=fills, edgecolors=edges, linewidths=0.3))
    if 1 < k <= symbols.MOST_IN_LEGEND:
        for code, top in enumerate(layout.tops):
            ax.plot(height(top), layout.place[top], clip_on=False, zorder=4, **symbols.symbol(code))
    ax.set_xlim(0, 1.03 * heights.max() or 1)
    canvas.plain_numbers(
        ax.xaxis, max(int(canvas.inches(ax)[0] / (0.6 if heights.max() < 1e6 else 0.9)), 2)
    )


def draw_cut(ax: Axes, heights: Floats, k: int, at: float | None = None) -> list[symbols.Entry]:
    """Draw the cut, if one line can part the merges that were made from those that were not."""
    if k < 2:
        return []
    made, undone = heights[: len(heights) + 1 - k].max(initial=0.0), heights[1 - k :].min()
    if made >= undone:
        remark = "No one height parts the clusters, so the tree is cut in the order of merging"
        return [symbols.remark(remark)]
    ax.axvline((made + undone) / 2 if at is None else at, **CUT_STYLE)
    return [symbols.key(f"Cut into {k:,}", **CUT_STYLE)]


def lacks_tree(result: Clustering) -> str | None:
    if result.tree is None or not len(result.tree):
        return "this method builds no tree. Use a hierarchical method such as ward"
    return None


@documented
def dendrogram(
    result: Clustering,
    *,
    label: Hashable | None = None,
    tree_ids: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw the tree, with each cluster in its color, and the cut.

    Without `tree_ids`, up to 75 rows are named, and with over 200 the lowest branches become
    wedges, wider for more rows. For mona, each split is named by its variable.

    Parameters
    ----------
    result
        A clustering by a hierarchical method.

    Returns
    -------
    Axes
    """
    symbols.require("dendrogram", result, lacks_tree)
    assert result.tree is not None
    heights, rows = result.tree[:, 2], len(result.tree) + 1
    if tree_ids and rows > MOST_IDS:
        raise InputError(f"tree_ids can name at most {MOST_IDS:,} rows, not {rows:,}.")
    is_named = tree_ids or rows <= MOST_NAMED_ROWS
    opened = rows if is_named or rows <= MOST_WHOLE else MOST_TIPS - 1
    if result.splits is not None and not is_named:
        opened = min(len(result.splits), MOST_SPLITS_NAMED)
    layout = lay_out(result, max(opened, 1))
    with canvas.drawing(ax, 4.2, max(0.115 * rows, 1.6) if is_named else 4.4) as ax:
        draw_tree(ax, layout, heights, result.k)
        ax.set_ylim(1.01 * layout.stop[2 * rows - 2], 0)
        ax.spines["left"].set_visible(False)
        if is_named and canvas.inches(ax)[1] / rows > 0.085:
            canvas.name_ticks(
                ax.yaxis, map(layout.place.__getitem__, layout.tips), _ids(result, layout, label)
            )
            ax.tick_params(axis="y", pad=5)
        elif result.k <= MOST_OPENED:
            _name_clusters(ax, result, layout)
        else:
            ax.set_yticks([])
        entries = symbols.cluster_entries(result)
        entries += draw_cut(ax, heights, result.k, result.method_options.height)
        if len(layout.tips) < rows:
            entries.append(
                symbols.remark(f"The top {len(layout.tips):,} branches of {rows:,} rows")
            )
        if result.splits is None:
            unit = result.projection.unit if result.recipe.is_location and result.projection else ""
            ax.set_xlabel(f"Height ({', '.join(filter(None, [result.settings['method'], unit]))})")
        else:
            _name_splits(ax, result, layout)
        symbols.legend(ax, entries)
    return ax


def _ids(result: Clustering, layout: Layout, label: Hashable | None) -> list[str]:
    """The rows' ids; else their index labels, or their numbers from 1 as in every message."""
    table, positions = result.table, result.prepared.positions[layout.tips]
    numbers = positions + 1 if table.index.dtype.kind == "i" else table.index[positions]
    label = result.settings.get("sequence") if label is None else label
    column = id_column(table) if label is None else match_column(table, label)
    if column is None:
        return [canvas.shortened(name, 26) for name in numbers]
    ids = zip(table[column].iloc[positions], positions, strict=True)
    return [f"row {row + 1}" if pd.isna(name) else canvas.shortened(name, 26) for name, row in ids]


def _name_clusters(ax: Axes, result: Clustering, layout: Layout) -> None:
    middles = [(layout.start[top] + layout.stop[top]) / 2 for top in layout.tops]
    kept = canvas.spaced(middles, 0.12 * max(ax.get_ylim()) / canvas.inches(ax)[1])
    canvas.name_ticks(ax.yaxis, [middles[code] for code in kept], symbols.short_names(result, kept))
    ax.tick_params(axis="y", pad=5)
    ax.set_ylabel("Cluster")


def _name_splits(ax: Axes, result: Clustering, layout: Layout) -> None:
    """Write mona's variables on their forks, first splits first, wherever there is room."""
    assert result.splits is not None
    steps = int(result.splits["step"].max()) if len(result.splits) else 0
    shown = range(1, steps + 1, steps // 12 + 1)
    ax.set_xticks([steps + 1 - step for step in shown], map(str, shown))
    ax.set_xlabel("Step of splitting")
    per_inch = np.array([ax.get_xlim()[1], max(ax.get_ylim())]) / canvas.inches(ax)
    paper = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
    taken = np.empty((0, 3))
    for node, variable in zip(layout.merges[::-1], result.splits["variable"], strict=False):
        name = canvas.shortened(variable, 16)
        point = layout.tree[node - layout.rows, 2], layout.place[node]
        right, level = point / per_inch
        left = right - 0.06 * canvas.text_length(name) - 0.08
        clashes = (taken[:, 0] < right) & (taken[:, 1] > left) & (abs(taken[:, 2] - level) < 0.12)
        if left > 0 and not clashes.any():
            taken = np.vstack([taken, [left, right, level]])
            style: Style = canvas.TEXT | {"ha": "right", "va": "center", "bbox": paper}
            ax.annotate(name, point, (-4, 0), textcoords="offset points", zorder=3, **style)
