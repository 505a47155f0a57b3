"""How well the rows fit their clusters: silhouettes and fuzzy memberships."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from archclust.core import Floats
from archclust.evaluation import description
from archclust.export import legends
from archclust.options import documented
from archclust.plot import canvas, symbols
from archclust.plot.trees import CUT_STYLE
from archclust.result import Clustering

#: Silhouettes take time by the square of the rows, so a larger table is sampled.
SILHOUETTE_SAMPLE = 5000
#: More rows than this are drawn as the means of runs of neighbors.
MOST_BARS = 400


def lacks_silhouette(result: Clustering) -> str | None:
    return symbols.lacks_clusters(result, 2)


def lacks_memberships(result: Clustering) -> str | None:
    if result.membership is None:
        return "this method gives no memberships. Use fanny, cmeans or gmm"
    return symbols.lacks_clusters(result, 2)


def _steps(values: Floats, total: int) -> tuple[Floats, Floats]:
    """The corners of bars for sorted rows: each edge between rows twice, and each value twice."""
    count = min(len(values), max(MOST_BARS * len(values) // total, 2))
    edges = np.linspace(0, len(values), count + 1).round().astype(int)
    means = (np.add.reduceat(values, edges[:-1]).T / np.diff(edges)).T
    return np.repeat(edges, 2)[1:-1].astype(float), np.repeat(means, 2, axis=0)


@documented
def silhouette(result: Clustering, *, ax: Axes | None = None) -> Axes:
    """Draw each row's silhouette width, cluster by cluster (Rousseeuw 1987).

    A width near 1 is a row well inside its cluster, and a negative one lies nearer to another.
    High widths are no proof of groups. Over 5,000 rows, a seeded sample is drawn.

    Parameters
    ----------
    result
        A clustering.

    Returns
    -------
    Axes
    """
    symbols.require("silhouette", result, lacks_silhouette)
    sample = SILHOUETTE_SAMPLE if result.sizes.sum() > SILHOUETTE_SAMPLE else None
    widths = description.silhouette(result, sample=sample).to_numpy(float, na_value=np.nan)
    known = np.isfinite(widths)
    widths, codes = widths[known], result.row_codes[known]
    groups = pd.Series(widths).groupby(codes)
    spacing = len(widths) * min(0.025, 0.3 / result.k)
    outlines, middles, edge = [], [], spacing
    for _, own in groups:
        places, values = _steps(np.sort(own)[::-1], len(widths))
        outlines.append([(0, edge), *zip(values, places + edge, strict=True), (0, edge + len(own))])
        middles.append(edge + len(own) / 2)
        edge += len(own) + spacing
    means, colors = groups.mean(), np.array(legends.colors(result.k))
    with canvas.drawing(ax, 4.0, float(np.clip(2.2 + 0.15 * result.k, 2.8, 5.0))) as ax:
        ax.add_collection(PolyCollection(outlines, facecolors=colors[means.index], linewidths=0))
        ax.set(xlim=(min(widths.min() - 0.03, -0.03), 1), ylim=(edge, 0))
        ax.axvline(0, color=canvas.INK, linewidth=0.6)
        ax.axvline(widths.mean(), **CUT_STYLE)
        ax.spines["left"].set_visible(False)
        canvas.plain_numbers(ax.xaxis, 8)
        kept = canvas.spaced(middles[:300], 0.12 * edge / canvas.inches(ax)[1])
        names = symbols.short_names(result, means.index[kept])
        canvas.name_ticks(ax.yaxis, [middles[position] for position in kept], names)
        ax.set(xlabel="Silhouette width", ylabel="Cluster")
        notes = {code: f", mean {mean:.2f}".replace("-", "−") for code, mean in means.items()}
        entries = symbols.cluster_entries(result, notes=notes)
        entries.append(
            symbols.key(f"Mean of all, {widths.mean():.2f}".replace("-", "−"), **CUT_STYLE)
        )
        if sample:
            entries.append(symbols.remark(f"From a sample of {len(widths):,} rows"))
        symbols.legend(ax, entries)
    return ax


@documented
def memberships(result: Clustering, *, ax: Axes | None = None) -> Axes:
    """Draw each row as a bar, divided by its membership of the clusters.

    Rows are grouped by cluster, the surest first, with their own cluster's share at the bottom.

    Parameters
    ----------
    result
        A clustering by fanny, cmeans or gmm.

    Returns
    -------
    Axes
    """
    symbols.require("memberships", result, lacks_memberships)
    assert result.membership is not None
    shares, positions = result.membership.to_numpy(), result.prepared.positions
    colors, total = np.array(legends.colors(result.k)), int(result.sizes.sum())
    edges = np.concatenate([[0], result.sizes.cumsum()])
    bands, fills = [], []
    for code, rows in sorted(pd.Series(result.codes).groupby(result.codes).indices.items()):
        own = shares[positions[rows]]
        places, values = _steps(own[np.argsort(-own[:, code], kind="stable")], total)
        order = np.argsort(-values.mean(axis=0), kind="stable")[: symbols.MOST_IN_LEGEND]
        tops = np.pad(values[:, order].cumsum(axis=1), [(0, 0), (1, 0)]).T
        across = edges[code] + np.concatenate([places, places[::-1]])
        bands += [np.column_stack([across, [*high, *low[::-1]]]) for low, high in pairwise(tops)]
        fills += list(colors[order])
    with canvas.drawing(ax, 5.0, 2.2) as ax:
        ax.add_collection(
            PolyCollection(bands, facecolors=fills, edgecolors="white", linewidths=0.3)
        )
        ax.vlines(edges[1:-1], 0, 1, color="white", linewidth=min(1.5, 30 / result.k))
        ax.set(xlim=(0, total), ylim=(0, 1), xlabel="Rows, by cluster", ylabel="Membership")
        canvas.plain_numbers(ax.yaxis)
        middles = (edges[:-1] + edges[1:]) / 2
        kept = canvas.spaced(middles[:300], 0.2 * total / canvas.inches(ax)[0])
        canvas.name_ticks(ax.xaxis, middles[kept], symbols.short_names(result, kept))
        symbols.legend(ax, symbols.cluster_entries(result))
    return ax
