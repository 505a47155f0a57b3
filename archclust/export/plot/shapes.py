"""The marks on a plan: rows as points, lines or polygons, and what is drawn around clusters."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from archclust.core.compiled import Floats, Integers
from archclust.errors import counted
from archclust.export import palette
from archclust.export.plot import marks
from archclust.export.plot.canvas import GRAY, INK, SMALL, Style
from archclust.features.location import Shapes

#: Up to this many lines or polygons have an edge of their own.
MOST_WITH_EDGES = 600
#: Up to this many also carry their cluster's symbol, for gray print.
MOST_WITH_SYMBOLS = 3000


def _add(ax: Axes, layer: Shapes, **style: Any) -> None:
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
        patch = PathPatch(Path(vertices, steps), joinstyle="round", in_layout=False, **style)
        patch.set(fill=closed and patch.get_fill(), rasterized=len(vertices) > 10_000)
        ax.add_artist(patch)


def draw_boundary(ax: Axes, boundary: Shapes) -> list[marks.Entry]:
    style: Style = {"facecolor": "#f6f5f1", "edgecolor": INK, "linewidth": 0.8}
    _add(ax, boundary, zorder=0.5, **style)
    return [(Patch(**style), "Boundary")] * len(boundary)


def draw_shapes(ax: Axes, layer: Shapes, codes: Integers, per_inch: float) -> None:
    """The rows that are polygons, lines or sets of points."""
    has_edges, dimensions = len(layer) <= MOST_WITH_EDGES, shapely.get_dimensions(layer)
    layer = shapely.simplify(layer, per_inch / 600) if has_edges else layer
    codes = marks.looks(codes)
    for code in np.unique(codes).tolist():
        color, own = marks.symbol(code)["color"], codes == code
        fill = to_rgba(color, 0.4 if len(layer) <= MOST_WITH_SYMBOLS else 1.0)
        areas, lines = layer[own & (dimensions == 2)], layer[own & (dimensions == 1)]
        _add(ax, areas, facecolor=fill, edgecolor=color, linewidth=0.6 * has_edges)
        _add(ax, lines, edgecolor=color, linewidth=1.2 if has_edges else 0.5, zorder=2)
    vertices, owners = shapely.get_coordinates(layer[dimensions == 0], return_index=True)
    marks.draw_rows(ax, vertices, codes[dimensions == 0][owners])


def draw_points(
    ax: Axes, points: Floats, codes: Integers, rows: int, per_inch: float
) -> list[marks.Entry]:
    """Draw each cluster once on each spot. Clusters that share a spot stand in a ring around it."""
    spots, places = pd.factorize(points[:, 0] + 1j * points[:, 1])
    if not 0 < len(places) <= marks.MOST_SYMBOLS:
        marks.draw_rows(ax, points, codes)
        return []
    kinds = codes.max() - marks.LEFT_OUT + 1
    spots, codes = np.divmod(np.unique(spots * kinds + codes - marks.LEFT_OUT), kinds)
    size, sharing = marks.symbol_size(len(spots)), np.bincount(spots)[spots]
    turns = (np.arange(len(spots)) - np.searchsorted(spots, spots)) / sharing
    radii = (sharing > 1) * np.clip(0.15 * sharing, 0.45, 1.5) * size / 72 * per_inch
    moved = places[spots] - radii * np.exp(2j * np.pi * turns)
    marks.draw_rows(ax, np.column_stack([moved.real, moved.imag]), codes + marks.LEFT_OUT, size)
    if len(places) > 0.9 * rows and sharing.max() == 1:
        return []
    shared = ". Clusters that share one are drawn side by side" if sharing.max() > 1 else ""
    return [marks.remark(f"{rows:,} rows on {counted(len(places), 'spot')}{shared}")]


def draw_outlines(ax: Axes, hulls: Shapes) -> list[marks.Entry]:
    for code, color in enumerate(palette.colors(len(hulls))):
        fill, edge = to_rgba(color, 0.09), to_rgba(color, 0.6)
        _add(ax, hulls[code : code + 1], facecolor=fill, edgecolor=edge, linewidth=0.5)
    return [(Patch(facecolor=to_rgba(GRAY, 0.12), edgecolor=GRAY, linewidth=0.5), "Outline")]


def draw_circles(ax: Axes, circles: Shapes) -> list[marks.Entry]:
    if shapely.is_missing(circles).all():
        return []
    style: Style = {"color": INK, "linewidth": 0.7, "linestyle": (0, (3.5, 2))}
    _add(ax, circles, fill=False, zorder=4, **style)
    return [marks.key("RMS radius", **style)]


def number_clusters(ax: Axes, points: Floats, codes: Integers, per_inch: float) -> None:
    """Write each cluster's number where it hides fewest rows: in its middle, or on its rim."""
    sample = slice(None, None, len(points) // 3000 + 1)
    spots, codes = points[sample] @ [1, 1j] / per_inch, codes[sample]
    present = np.unique(codes[codes >= 0]).tolist()
    around = np.append(0, np.exp(2j * np.pi * (np.arange(12) + 2) / 12))
    placed = np.empty(0, complex)
    for code in present:
        own = spots[codes == code]
        is_crowded = len(present) > marks.MOST_IN_LEGEND and own.std() > 0.1
        options = own.mean() + around[: 1 if is_crowded else None] * max(own.std(), 0.13)
        options = options[(np.abs(options[:, None] - placed) > 0.18).all(axis=1)]
        if not len(options):
            continue
        near = np.abs(options[:, None] - spots)
        cost = (near < 0.1).sum(axis=1) + 2 * (near[:, codes != code] < 0.2).sum(axis=1)
        placed = np.append(placed, options[cost.argmin()])
        edge = {"edgecolor": marks.symbol(code)["color"], "linewidth": 0.7}
        ax.text(
            placed[-1].real * per_inch,
            placed[-1].imag * per_inch,
            str(code + 1),
            size=SMALL - (code > 8),
            color=INK,
            ha="center",
            va="center",
            bbox={"boxstyle": "circle,pad=0.2", "facecolor": "white", **edge},
            zorder=6,
            in_layout=False,
        )
