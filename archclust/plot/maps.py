"""Where the clusters are: the plan or regional map, and the section."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from archclust.core import Booleans, Floats, Integers
from archclust.errors import choose
from archclust.export import cluster_shapes as layers
from archclust.export import legends
from archclust.export.masking import mask_note, masked
from archclust.export.orientation import Orientation
from archclust.features.spatial.projection import Projection, Shapes
from archclust.options import documented
from archclust.plot import canvas, map_decorations, symbols
from archclust.plot.canvas import Style
from archclust.plot.map_decorations import PrintProjection
from archclust.result import LEFT_OUT, Clustering
from archclust.wording import counted

WIDTH, HEIGHT = 5.0, 4.8
#: More lines or polygons than this are too small to see, and are drawn as points.
MOST_SHAPES = 50_000
MOST_OUTLINES = 200
#: Up to this many lines or polygons have an edge of their own.
MOST_WITH_EDGES = 600
#: Up to this many also carry their cluster's symbol, for gray print.
MOST_WITH_SYMBOLS = 3000


def lacks_plan(result: Clustering) -> str | None:
    if result.projection is None or not np.isfinite(result.table.total_bounds).all():
        return "the table has no locations. Read it with x and y, or join it to its sites"
    return None


def lacks_section(result: Clustering) -> str | None:
    if lacks_plan(result) or not shapely.has_z(result.table.geometry.array).any():
        return "the locations have no heights. Read the table with z"
    return None


@documented
def plan(
    result: Clustering,
    *,
    mask: float | None = None,
    outlines: bool = True,
    circles: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a site plan or regional map, with a legend, a scale bar and a north arrow.

    Longitudes and latitudes are drawn on an equal-area projection about the data. Rows that lie
    far from all others stay outside the frame, where arrows point to them.

    Parameters
    ----------
    result
        A clustering of a table with geometry.
    outlines, circles
        For clusters by location: draw their convex hulls, and circles of their RMS radii.

    Returns
    -------
    Axes
    """
    symbols.require("plan", result, lacks_plan)
    result = masked(result, mask)
    projection, geometry = _projection(result), result.table.geometry
    plane, codes = projection.to_plane(projection.places(geometry)), result.row_codes
    located = np.flatnonzero(np.isfinite(plane).all(axis=1))
    near = symbols.is_near(plane[located])
    shown, outliers = located[near], located[~near]
    view = PrintProjection.fit(projection, plane[shown], Orientation.of(result))
    points = view.points(plane)
    is_point = shapely.get_type_id(geometry.array)[shown] == shapely.GeometryType.POINT
    shaped = _distinct(shown[~is_point], points, codes)
    if len(shaped) > MOST_SHAPES:
        shaped, is_point[:] = shaped[:0], True
    drawn, boundary = view.shapes(geometry.iloc[shaped]), view.boundary(result.boundary)
    by_location = result.recipe.is_location and 1 < result.k <= MOST_OUTLINES
    in_view = np.bincount(codes[shown] - LEFT_OUT, minlength=result.k + 2)[2:] > 0
    rings = (
        _around(view, layers.radius_circles(result), in_view)
        if by_location and circles
        else drawn[:0]
    )
    corners = _corners(points[shown], drawn, [boundary, rings], (mask or 0) / view.unit)
    width, height = np.ptp(corners, axis=0) / np.max(np.ptp(corners, axis=0) / [WIDTH, HEIGHT])

    with canvas.drawing(ax, max(width, 2.4), max(height, 1.2) + map_decorations.STRIP_INCHES) as ax:
        per_inch = _set_oriented_view(ax, corners, view)
        entries = symbols.cluster_entries(result, codes[located])
        entries += draw_boundary(ax, boundary)
        draw_shapes(ax, drawn, codes[shaped], per_inch)
        if by_location and outlines and not len(drawn):
            entries += draw_outlines(ax, _around(view, layers.outlines(result), in_view))
        entries += draw_circles(ax, rings)
        if by_location and view.kind != "world" and not result.names:
            number_clusters(ax, points[shown], codes[shown], per_inch)
        entries += _point_to_outliers(ax, points[outliers], codes[outliers], view)
        if len(drawn) <= MOST_WITH_SYMBOLS:
            points[shaped] = shapely.get_coordinates(shapely.point_on_surface(drawn))
            marked = np.append(shown[is_point], shaped)
        else:
            marked = shown[is_point]
        entries += draw_points(ax, points[marked], codes[marked], len(shown), per_inch)
        entries += symbols.absent(len(codes) - len(located), "with no location")
        map_decorations.decorate(ax, view)
        symbols.legend(ax, entries + _mask_remark(result, mask))
    return ax


@documented
def section(
    result: Clustering,
    *,
    along: Literal["x", "y"] | None = None,
    mask: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the finds from the side: height against one map coordinate.

    Parameters
    ----------
    result
        A clustering of a table with heights.
    along
        The coordinate. By default the one over which the finds spread farther.

    Returns
    -------
    Axes
    """
    symbols.require("section", result, lacks_section)
    result = masked(result, mask)
    projection, geometry = _projection(result), result.table.geometry
    places = replace(projection, use_z=True).places(geometry)
    located = np.isfinite(places).all(axis=1)
    places, codes = places[located], result.row_codes[located]
    view = PrintProjection(projection, "region")
    if projection.kind != "globe":
        view = PrintProjection(projection, "grid", Orientation.of(result))
    flat, heights = view.points(projection.to_plane(places)), places[:, -1:] / projection.z_scale
    near = symbols.is_near(flat) & symbols.is_near(heights)
    side = int(np.ptp(flat[near], axis=0).argmax())
    if along is not None:
        side = view.orientation.order[choose({"x": 0, "y": 1}, along, "coordinate")]
    points = np.column_stack([flat[:, side], heights])
    low, high = points[near].min(axis=0), points[near].max(axis=0)
    room = np.where(high > low, 0.05 * (high - low), 1.0)
    with canvas.drawing(ax, WIDTH, 2.0) as ax:
        height_unit = projection.z_scale / view.unit
        stretch = _set_stretched_view(ax, np.array([low - room, high + room]), height_unit)
        symbols.draw_rows(ax, points[near], codes[near])
        canvas.frame(ax)
        map_decorations.label_coordinates(ax.xaxis, canvas.inches(ax)[0])
        canvas.plain_numbers(ax.yaxis, 5)
        ax.set(xlabel=view.axis_names[side], ylabel="z" if mask is None else "z (coarsened)")
        entries = symbols.cluster_entries(result, codes)
        entries += symbols.point_to_outliers(ax, points[~near], codes[~near])
        entries += symbols.absent(len(geometry) - len(codes), "with no height")
        if stretch > 1:
            entries.append(symbols.remark(f"Vertical exaggeration {canvas.number(stretch)}×"))
        symbols.legend(ax, entries + _mask_remark(result, mask))
    return ax


def _projection(result: Clustering) -> Projection:
    assert result.projection is not None
    return result.projection


def _distinct(rows: Integers, points: Floats, codes: Integers) -> Integers:
    """One row of each cluster at each place: finds that took their site's polygon repeat it."""
    return rows[~pd.DataFrame(np.column_stack([points[rows], codes[rows]])).duplicated()]


def _around(view: PrintProjection, layer: Any, in_view: Booleans) -> Shapes:
    """A convex shape for each cluster that is in view, made whole where 180° had cut it."""
    drawn = view.shapes(layer.geometry.where(in_view))
    return shapely.convex_hull(drawn) if view.kind == "region" else drawn


def _corners(points: Floats, rows: Shapes, others: list[Shapes], cell: float) -> Floats:
    """The lower and upper corner of the view: the rows, and other layers that do not dwarf them."""
    corners = np.array([points.min(axis=0), points.max(axis=0)])
    for layer in (rows, *others):
        both = np.vstack([corners, shapely.get_coordinates(layer)])
        reach = 2 * symbols.OUTLIER_REACH * np.ptp(corners, axis=0).max() or np.inf
        if layer is rows or np.ptp(both, axis=0).max() < reach:
            corners = np.array([both.min(axis=0), both.max(axis=0)])
    room = max(0.04 * np.ptp(corners, axis=0).max(), cell / 2) or 1.0
    return corners + np.array([[-room], [room]])


def _set_oriented_view(ax: Axes, corners: Floats, view: PrintProjection) -> float:
    """Fill the axes, with north up and east to the right. Returns the units in an inch."""
    foot = map_decorations.STRIP_INCHES * (view.kind != "world")
    per_inch = canvas.set_equal_view(ax, corners, foot)
    middle, limits = corners.mean(axis=0), np.array([ax.get_xlim(), ax.get_ylim()]).T
    xlim, ylim = (middle + (limits - middle) * view.orientation.signs).T
    ax.set(xlim=tuple(xlim), ylim=tuple(ylim))
    return per_inch


def _point_to_outliers(
    ax: Axes, points: Floats, codes: Integers, view: PrintProjection
) -> list[symbols.Entry]:
    """Arrowheads are placed on the frame, which knows nothing of reversed axes."""
    limits = np.array([ax.get_xlim(), ax.get_ylim()]).T
    middle = limits.mean(axis=0)
    beyond = (np.abs(points - middle) > np.ptp(limits, axis=0) / 2).any(axis=1, keepdims=True)
    as_seen = middle + (points - middle) * view.orientation.signs
    return symbols.point_to_outliers(ax, np.where(beyond, as_seen, points), codes)


def _set_stretched_view(ax: Axes, corners: Floats, height_unit: float) -> float:
    """Fill the axes, with heights stretched by a round factor, and return that factor."""
    (width, height), (length, depth) = canvas.inches(ax), np.ptp(corners, axis=0)
    stretch = canvas.round_down(max(height / width * length / (depth * height_unit), 1))
    canvas.set_equal_view(ax, corners, aspect=stretch * height_unit)
    return stretch


def _mask_remark(result: Clustering, mask: float | None) -> list[symbols.Entry]:
    return [] if mask is None else [symbols.remark(mask_note(result, mask).rstrip("."))]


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


def draw_boundary(ax: Axes, boundary: Shapes) -> list[symbols.Entry]:
    style: Style = {"facecolor": "#f6f5f1", "edgecolor": canvas.INK, "linewidth": 0.8}
    _add(ax, boundary, zorder=0.5, **style)
    return [(Patch(**style), "Boundary")] if len(boundary) else []


def draw_shapes(ax: Axes, layer: Shapes, codes: Integers, per_inch: float) -> None:
    """The rows that are polygons, lines or sets of points."""
    has_edges, dimensions = len(layer) <= MOST_WITH_EDGES, shapely.get_dimensions(layer)
    layer = shapely.simplify(layer, per_inch / 600) if has_edges else layer
    codes = symbols.looks(codes)
    for code in np.unique(codes).tolist():
        color, own = symbols.symbol(code)["color"], codes == code
        fill = to_rgba(color, 0.4 if len(layer) <= MOST_WITH_SYMBOLS else 1.0)
        areas, lines = layer[own & (dimensions == 2)], layer[own & (dimensions == 1)]
        _add(ax, areas, facecolor=fill, edgecolor=color, linewidth=0.6 * has_edges)
        _add(ax, lines, edgecolor=color, linewidth=1.2 if has_edges else 0.5, zorder=2)
    vertices, owners = shapely.get_coordinates(layer[dimensions == 0], return_index=True)
    symbols.draw_rows(ax, vertices, codes[dimensions == 0][owners])


def draw_points(
    ax: Axes, points: Floats, codes: Integers, rows: int, per_inch: float
) -> list[symbols.Entry]:
    """Draw each cluster once on each spot. Clusters that share a spot stand in a ring around it."""
    spots, places = pd.factorize(points[:, 0] + 1j * points[:, 1])
    if not 0 < len(places) <= symbols.MOST_SYMBOLS:
        symbols.draw_rows(ax, points, codes)
        return []
    kinds = codes.max() - LEFT_OUT + 1
    spots, codes = np.divmod(np.unique(spots * kinds + codes - LEFT_OUT), kinds)
    size, sharing = symbols.symbol_size(len(spots)), np.bincount(spots)[spots]
    turns = (np.arange(len(spots)) - np.searchsorted(spots, spots)) / sharing
    radii = (sharing > 1) * np.clip(0.15 * sharing, 0.45, 1.5) * size / 72 * per_inch
    moved = places[spots] - radii * np.exp(2j * np.pi * turns)
    symbols.draw_rows(ax, np.column_stack([moved.real, moved.imag]), codes + LEFT_OUT, size)
    if len(places) > 0.9 * rows and sharing.max() == 1:
        return []
    shared = ". Clusters that share one are drawn side by side" if sharing.max() > 1 else ""
    return [symbols.remark(f"{rows:,} rows on {counted(len(places), 'spot')}{shared}")]


def draw_outlines(ax: Axes, hulls: Shapes) -> list[symbols.Entry]:
    for code, color in enumerate(legends.colors(len(hulls))):
        fill, edge = to_rgba(color, 0.09), to_rgba(color, 0.6)
        _add(ax, hulls[code : code + 1], facecolor=fill, edgecolor=edge, linewidth=0.5)
    return [
        (
            Patch(facecolor=to_rgba(canvas.GRAY, 0.12), edgecolor=canvas.GRAY, linewidth=0.5),
            "Outline",
        )
    ]


def draw_circles(ax: Axes, circles: Shapes) -> list[symbols.Entry]:
    if shapely.is_missing(circles).all():
        return []
    style: Style = {"color": canvas.INK, "linewidth": 0.7, "linestyle": (0, (3.5, 2))}
    _add(ax, circles, fill=False, zorder=4, **style)
    return [symbols.key("RMS radius", **style)]


def number_clusters(ax: Axes, points: Floats, codes: Integers, per_inch: float) -> None:
    """Write each cluster's number where it hides fewest rows: in its middle, or on its rim."""
    sample = slice(None, None, len(points) // 3000 + 1)
    spots, codes = points[sample] @ [1, 1j] / per_inch, codes[sample]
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
        edge = {"edgecolor": symbols.symbol(code)["color"], "linewidth": 0.7}
        ax.text(
            placed[-1].real * per_inch,
            placed[-1].imag * per_inch,
            str(code + 1),
            size=canvas.SMALL - (code > 8),
            color=canvas.INK,
            ha="center",
            va="center",
            bbox={"boxstyle": "circle,pad=0.2", "facecolor": "white", **edge},
            zorder=6,
            in_layout=False,
        )
