"""The symbols of rows and clusters, and the legend that explains them."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from archclust.core import Booleans, Floats, Integers
from archclust.errors import InputError
from archclust.export import legends
from archclust.export.schemes import Scheme, of_clusters
from archclust.methods.fitting import NOISE
from archclust.plot.canvas import GRAY, INK, NORMAL, SMALL, Style, inches, shortened
from archclust.result import LEFT_OUT, Clustering
from archclust.wording import counted

#: With more symbols than this, a vector file holds them as one image.
MOST_VECTOR_SYMBOLS = 3000
#: With more rows than this, one row stands for all within a symbol's width.
MOST_SYMBOLS = 15_000
MOST_IN_LEGEND = 15
#: A row is an outlier when it is this many times as far from the middle as 95% of the rows are.
OUTLIER_REACH = 5.0

Entry = tuple[Artist, str]

# Widths that give the shapes about the same weight of ink.
_WIDTHS = {"s": 0.88, "^": 1.12, "D": 0.82, "P": 1.15, "p": 1.1, "*": 1.5}


def symbol(code: int, size: float = 5.5, scheme: Scheme | None = None) -> Style:
    """The Line2D properties of a cluster or a scheme's class, of noise, or of rows left out."""
    style: Style = {"linestyle": "none", "markeredgewidth": 0.6}
    if code == NOISE:
        return style | {"marker": "x", "markersize": 0.65 * size, "color": legends.NOISE_COLOR}
    if code == LEFT_OUT:
        hollow = {"markerfacecolor": "none", "color": legends.LEFT_OUT_COLOR}
        return style | hollow | {"marker": "o", "markersize": 0.8 * size}
    marker = (scheme.markers if scheme else legends.markers(code + 1))[code]
    return style | {
        "marker": marker,
        "markersize": size * _WIDTHS.get(marker, 1.0),
        "color": (scheme.colors if scheme else legends.colors(code + 1))[code],
        "markeredgecolor": "white",
        "markeredgewidth": 0.3 if size >= 3 else 0.0,
    }


def looks(codes: Integers) -> Integers:
    """For each row the first cluster with the same color and shape, so that few need drawing."""
    return np.where(codes < 0, codes, codes % (len(legends.COLORS) * len(legends.QGIS_SHAPES)))


def symbol_size(count: int) -> float:
    """The width in points at which so many symbols can still be told apart."""
    return float(np.clip(13 * max(count, 1) ** -0.2, 1.9, 6.0))


def draw_rows(
    ax: Axes,
    points: Floats,
    codes: Integers,
    size: float | None = None,
    scheme: Scheme | None = None,
) -> None:
    """One symbol for each row, on axes whose limits are set. Small clusters lie on top."""
    size = (size or symbol_size(len(points))) * min(max(inches(ax)) / 4, 1) ** 0.5
    if len(points) > MOST_SYMBOLS:
        shown = _thinned(ax, points, 0.75 * size)
        points, codes = points[shown], codes[shown]
    is_image, codes = len(points) > MOST_VECTOR_SYMBOLS, looks(codes)
    for code in np.unique(codes).tolist():
        x, y = points[codes == code].T
        ax.add_line(Line2D(x, y, zorder=3, rasterized=is_image, **symbol(code, size, scheme)))


def _thinned(ax: Axes, points: Floats, width: float) -> Integers:
    """One row at random from each square of `width` points, so that no cluster hides the rest."""
    across, up = (np.array(inches(ax)) * 72 / width).astype(int) + 1
    limits = np.array([ax.get_xlim(), ax.get_ylim()]).T
    cells = np.clip((points - limits[0]) / (limits[1] - limits[0]), 0, 1) * [across - 1, up - 1]
    order = np.random.default_rng(0).permutation(len(points))
    chosen = np.full(across * up, -1)
    chosen[(cells.astype(int) @ [up, 1])[order]] = order
    return chosen[chosen >= 0]


def is_near(points: Floats) -> Booleans:
    """Which rows are no outliers, and so set the view."""
    sample = points[:: len(points) // 20_000 + 1]
    distances = np.linalg.norm(points - np.median(sample, axis=0), axis=1)
    usual = np.quantile(distances, 0.95, method="lower") if len(points) >= 10 else 0.0
    return distances <= (OUTLIER_REACH * usual or np.inf)


def point_to_outliers(
    ax: Axes, points: Floats, codes: Integers, scheme: Scheme | None = None
) -> list[Entry]:
    """Arrowheads on the frame, toward the rows that lie beyond it."""
    limits = np.array([ax.get_xlim(), ax.get_ylim()]).T
    offsets = (points - limits.mean(axis=0)) / (np.diff(limits, axis=0) / 2)
    reach = np.abs(offsets).max(axis=1, keepdims=True)
    beyond = reach[:, 0] > 1
    draw_rows(ax, points[~beyond], codes[~beyond], 4.0, scheme)
    edges = (offsets[beyond] / reach[beyond] + 1) / 2
    for first in np.unique(np.round(edges * 25), axis=0, return_index=True)[1]:
        x, y = edges[first]
        arrow = "^" if y == 1 else "v" if y == 0 else ">" if x == 1 else "<"
        color = symbol(codes[beyond][first], scheme=scheme)["color"]
        style: Style = {"markeredgecolor": color, "color": "white"}
        ax.plot(x, y, arrow, transform=ax.transAxes, clip_on=False, zorder=7, **style)
    if not beyond.any():
        return []
    label = f"{counted(int(beyond.sum()), 'row')} far outside"
    return [key(label, marker=">", color="white", markeredgecolor=INK, linestyle="none")]


def cluster_entries(
    result: Clustering, codes: Integers | None = None, notes: Mapping[int, str] | None = None
) -> list[Entry]:
    """The legend's lines for the clusters with their sizes, and for other rows among `codes`."""
    return class_entries(of_clusters(result), codes, notes)


def class_entries(
    scheme: Scheme, codes: Integers | None = None, notes: Mapping[int, str] | None = None
) -> list[Entry]:
    """As `cluster_entries`, for the classes of any scheme."""
    count = len(scheme.titles)
    sizes = np.bincount(scheme.codes - LEFT_OUT, minlength=count - LEFT_OUT)[-LEFT_OUT:]
    listed = count if count <= MOST_IN_LEGEND else MOST_IN_LEGEND - 3
    entries = [
        key(
            f"{shortened(scheme.titles[code])} ({sizes[code]:,}){(notes or {}).get(code, '')}",
            **symbol(code, scheme=scheme),
        )
        for code in range(listed)
    ]
    if listed < count:
        entries.append(remark(f"and {count - listed:,} more ({sizes[listed:].sum():,})"))
    for code, name in ((NOISE, scheme.noise), (LEFT_OUT, scheme.left_out)):
        if codes is not None and (rows := np.count_nonzero(codes == code)):
            entries.append(key(f"{name} ({rows:,})", **symbol(code)))
    return entries


def key(label: str, **style: Any) -> Entry:
    """A line of the legend, with a sample drawn from Line2D properties."""
    return Line2D([], [], **style), label


def remark(text: str) -> Entry:
    """A line of the legend that has no sample."""
    return key(textwrap.fill(text, 24), linestyle="none")


def absent(count: int, why: str) -> list[Entry]:
    """A remark on rows that the figure cannot show, if there are any."""
    return [remark(f"Not shown: {counted(count, 'row')} {why}")] if count else []


def legend(
    ax: Axes, entries: Sequence[Entry], *, above: bool = False, title: str | None = None
) -> None:
    """Put a legend to the right of the axes, or above them, where it hides nothing."""
    if not entries:
        return
    box = ax.legend(
        [handle for handle, _ in entries],
        ["-"] * len(entries),  # Matplotlib 3.9 drops labels that start with an underscore.
        loc="lower right" if above else "upper left",
        bbox_to_anchor=(1, 1),
        borderaxespad=0.3,
        frameon=False,
        fontsize=NORMAL,
        handlelength=1.5,
        handletextpad=0.5,
        labelspacing=0.55,
        title=title and shortened(title),
        title_fontproperties={"size": NORMAL, "weight": "bold"},
        alignment="left",
    )
    for text, (handle, label) in zip(box.get_texts(), entries, strict=True):
        is_remark = isinstance(handle, Line2D) and handle.get_marker() == handle.get_linestyle()
        text.set(text=label, color=GRAY if is_remark else INK, size=SMALL if is_remark else NORMAL)


def short_names(result: Clustering, codes: Iterable[int], most: int = 20) -> list[str]:
    """The numbers of clusters, or their names where they have names."""
    return [
        shortened(result.names[code], most) if result.names else str(code + 1) for code in codes
    ]


def require(figure: str, result: Any, lacks: Callable[[Clustering], str | None]) -> None:
    """Refuse a figure for which the result lacks something."""
    if not isinstance(result, Clustering):
        raise InputError(
            f"The {figure} figure takes what cluster returns, not a {type(result).__name__}."
        )
    if lack := lacks(result):
        raise InputError(f"The {figure} figure does not apply: {lack}.")


def lacks_clusters(result: Clustering, least: int = 1) -> str | None:
    if result.k >= least:
        return None
    if result.k == 0:
        return "every row is noise. Give a larger eps or a smaller min_size"
    return "there is only one cluster. Give a k of 2 or more"
