"""The layers of a plan above its backdrop: boundary, rows, outlines, circles and numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from archclust.core import Floats, Integers
from archclust.export.schemes import Scheme
from archclust.features.spatial.projection import Shapes
from archclust.plot import canvas, symbols
from archclust.plot.canvas import Style
from archclust.result import LEFT_OUT
from archclust.wording import counted

#: Up to this many lines or polygons have an edge of their own.
MOST_WITH_EDGES = 600
#: Up to this many also carry their cluster's symbol, for gray print.
MOST_WITH_SYMBOLS = 3000
#: What users add lies between these two: matplotlib puts images at 0, patches at 1 and lines at 2.
BENEATH, ABOVE = -1.0, 2.5


def add_shapes(ax: Axes, layer: Shapes, zorder: float = ABOVE, **style: Any) -> None:
    """Draw polygons, with their holes, or lines as one path."""
    parts = shapely.get_parts(shapely.get_parts(layer))
    dimensions = shapely.get_dimensions(parts)
    rings = shapely.get_rings(shapely.orient_polygons(parts[dimensions == 2]))
    for lines, closed in ((rings, True), (parts[dimensions == 1], False)):
        vertices, owners = shapely.get_coordinates(lines, return_index=True)
        if not len(vertices):
            continue
        starts = np.diff(owners, prepend=-1) != 0
        steps = np.where(starts, Path.MOVETO, Path.LINETO)
        if closed:
            steps[np.roll(starts, -1)] = Path.CLOSEPOLY
        patch = PathPatch(
            Path(vertices, steps), joinstyle="round", in_layout=False, zorder=zorder, **style
        )
        patch.set(fill=closed and patch.get_fill(), rasterized=len(vertices) > 20_000)
        ax.add_artist(patch)


def draw_boundary(ax: Axes, boundary: Shapes) -> list[symbols.Entry]:
    style: Style = {"facecolor": "#f6f5f1", "edgecolor": canvas.INK, "linewidth": 0.8}
    add_shapes(ax, boundary, 2 * BENEATH, facecolor=style["facecolor"], linewidth=0)
    add_shapes(ax, boundary, fill=False, **style)
    return [(Patch(**style), "Boundary")] if len(boundary) else []


def draw_shapes(ax: Axes, layer: Shapes, codes: Integers, scheme: Scheme) -> None:
    """The rows that are polygons, lines or sets of points."""
    has_edges, dimensions = len(layer) <= MOST_WITH_EDGES, shapely.get_dimensions(layer)
    layer = shapely.simplify(layer, np.abs(canvas.per_inch(ax)).min() / 600) if has_edges else layer
    codes = symbols.looks(codes)
    for code in np.unique(codes).tolist():
        color, own = symbols.symbol(code, scheme=scheme)["color"], codes == code
        fill = to_rgba(color, 0.4 if len(layer) <= MOST_WITH_SYMBOLS else 1.0)
        areas, lines = layer[own & (dimensions == 2)], layer[own & (dimensions == 1)]
        add_shapes(ax, areas, facecolor=fill, edgecolor=color, linewidth=0.6 * has_edges)
        add_shapes(
            ax, lines, edgecolor=color, linewidth=1.2 if has_edges else 0.5, zorder=ABOVE + 0.1
        )
    vertices, owners = shapely.get_coordinates(layer[dimensions == 0], return_index=True)
    symbols.draw_rows(ax, vertices, codes[dimensions == 0][owners], scheme=scheme)


def draw_points(
    ax: Axes, points: Floats, codes: Integers, rows: int, scheme: Scheme
) -> list[symbols.Entry]:
    """Draw each cluster once on each spot. Clusters that share a spot stand in a ring around it."""
    spots, places = pd.factorize(points[:, 0] + 1j * points[:, 1])
    if not 0 < len(places) <= symbols.MOST_SYMBOLS:
        symbols.draw_rows(ax, points, codes, scheme=scheme)
        return []
    kinds = codes.max() - LEFT_OUT + 1
    spots, codes = np.divmod(np.unique(spots * kinds + codes - LEFT_OUT), kinds)
    size, sharing = symbols.symbol_size(len(spots)), np.bincount(spots)[spots]
    turns = (np.arange(len(spots)) - np.searchsorted(spots, spots)) / sharing
    radii = (sharing > 1) * np.clip(0.15 * sharing, 0.45, 1.5) * size / 72
    offsets = _pairs(radii * np.exp(2j * np.pi * turns)) * canvas.per_inch(ax)
    symbols.draw_rows(ax, _pairs(places[spots]) - offsets, codes + LEFT_OUT, size, scheme)
    if len(places) > 0.9 * rows and sharing.max() == 1:
        return []
    shared = ". Symbols that share one are drawn side by side" if sharing.max() > 1 else ""
    return [symbols.remark(f"{rows:,} rows on {counted(len(places), 'spot')}{shared}")]


def draw_counts(
    ax: Axes, points: Floats, codes: Integers, counts: Floats, scheme: Scheme
) -> list[symbols.Entry]:
    """Symbols whose areas are in proportion to their finds."""
    largest = min(1.1 * 72 * np.sqrt(np.prod(canvas.inches(ax)) / len(points) / 2), 16)
    for code in np.unique(symbols.looks(codes)).tolist():
        look, own = symbols.symbol(code, scheme=scheme), symbols.looks(codes) == code
        areas = np.maximum(largest**2 * counts[own] / counts.max(), 0.3)
        marker = "o" if code < 0 else look["marker"]
        x, y = points[own].T
        ax.scatter(x, y, areas, look["color"], marker=marker, linewidths=0, zorder=3)
    dot: Style = {"marker": "o", "markersize": largest, "linestyle": "none", "color": canvas.GRAY}
    return [symbols.key(f"Area shows the count: {canvas.number(counts.max())}", **dot)]


def _pairs(places: Any) -> Floats:
    """Complex numbers as x and y."""
    return np.column_stack([places.real, places.imag])


def draw_outlines(ax: Axes, hulls: Shapes, colors: Sequence[str]) -> list[symbols.Entry]:
    for code, color in enumerate(colors):
        fill, edge = to_rgba(color, 0.09), to_rgba(color, 0.6)
        add_shapes(ax, hulls[code : code + 1], facecolor=fill, edgecolor=edge, linewidth=0.5)
    sample = Patch(facecolor=to_rgba(canvas.GRAY, 0.12), edgecolor=canvas.GRAY, linewidth=0.5)
    return [(sample, "Outline")]


def draw_circles(ax: Axes, circles: Shapes) -> list[symbols.Entry]:
    if shapely.is_missing(circles).all():
        return []
    style: Style = {"color": canvas.INK, "linewidth": 0.7, "linestyle": (0, (3.5, 2))}
    add_shapes(ax, circles, fill=False, zorder=4, **style)
    return [symbols.key("RMS radius", **style)]


def draw_section_line(ax: Axes, line: Shapes) -> list[symbols.Entry]:
    if not len(line):
        return []
    style: Style = {"color": canvas.INK, "linewidth": 0.8, "linestyle": (0, (6, 1.5, 1, 1.5))}
    add_shapes(ax, line, 4, **style)
    for name, (x, y) in zip("AB", shapely.get_coordinates(line)[[0, -1]], strict=True):
        letter: Style = {"size": canvas.NORMAL, "weight": "bold", "ha": "center", "va": "center"}
        ax.text(x, y, name, bbox=canvas.PAPER | {"alpha": 1}, zorder=6, clip_on=True, **letter)
    return [symbols.key("Section", **style)]


def number_clusters(ax: Axes, points: Floats, codes: Integers, colors: Sequence[str]) -> None:
    """Write each cluster's number where it hides fewest rows: in its middle, or on its rim."""
    sample = slice(None, None, len(points) // 3000 + 1)
    spots, codes = canvas.to_inches(ax, points[sample]) @ [1, 1j], codes[sample]
    present = np.unique(codes[codes >= 0]).tolist()
    around = np.append(0, np.exp(2j * np.pi * (np.arange(12) + 2) / 12))
    placed = np.empty(0, complex)
    for code in present:
        own = spots[codes == code]
        is_crowded = len(present) > symbols.MOST_IN_LEGEND and own.std() > 0.1
        options = own.mean() + around[: 1 if is_crowded else None] * max(own.std(), 0.13)
        options = options[(np.abs(options[:, None] - placed) > 0.18).all(axis=1)]
        if not len(options):
            continue
        near = np.abs(options[:, None] - spots)
        cost = (near < 0.1).sum(axis=1) + 2 * (near[:, codes != code] < 0.2).sum(axis=1)
        placed = np.append(placed, options[cost.argmin()])
        edge = {"edgecolor": colors[code], "linewidth": 0.7}
        x, y = canvas.from_inches(ax, _pairs(placed)[-1])
        ax.text(
            x,
            y,
            str(code + 1),
            size=canvas.SMALL - (code > 8),
            color=canvas.INK,
            ha="center",
            va="center",
            bbox={"boxstyle": "circle,pad=0.2", "facecolor": "white", **edge},
            zorder=6,
            in_layout=False,
        )
