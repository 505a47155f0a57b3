"""Where the clusters are: the plan or regional map, and the section."""

from dataclasses import replace
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from archclust.core.compiled import Floats, Integers
from archclust.errors import choose, counted
from archclust.export import shapes
from archclust.export.masking import mask_note, masked
from archclust.export.plot import marks
from archclust.export.plot.canvas import (
    GRAY,
    INK,
    SMALL,
    drawing,
    frame,
    inches,
    number,
    plain_numbers,
    round_down,
    set_equal_view,
)
from archclust.export.plot.furniture import STRIP_INCHES, axis_names, furnish
from archclust.features.boundary import flat_boundary
from archclust.features.location import Ground, Shapes
from archclust.result import Clustering

WIDTH, HEIGHT = 5.0, 4.8
#: More lines or polygons than this are too small to see, and are drawn as points.
MOST_SHAPES = 50_000
#: Up to this many lines or polygons also carry their cluster's symbol, for gray print.
MOST_SHAPES_WITH_SYMBOLS = 600
MOST_OUTLINES = 200


def lacks_plan(result: Clustering) -> str | None:
    if result.ground is None or not shapely.get_num_coordinates(result.table.geometry.array).any():
        return "the table has no locations. Read it with x and y, or join it to its sites"
    return None


def lacks_section(result: Clustering) -> str | None:
    if lacks_plan(result) or not shapely.has_z(result.table.geometry.array).any():
        return "the locations have no heights. Read the table with z"
    return None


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
    mask
        Coarsen every location to a grid of this size, in metres or grid units.
    outlines, circles
        For clusters by location: draw their convex hulls, and circles of their RMS radii.
    ax
        The axes to draw on. By default a new figure.
    """
    marks.require(lacks_plan(result), "plan")
    result = masked(result, mask)
    ground, geometry = _ground(result), result.table.geometry
    points, codes = _points(ground, geometry), marks.row_codes(result)
    located = np.isfinite(points).all(axis=1)
    geometry, points, codes = geometry[located], points[located], codes[located]
    near = marks.is_near(points)
    is_shape = (shapely.get_type_id(geometry.array) != shapely.GeometryType.POINT) & near
    is_shape &= is_shape.sum() <= MOST_SHAPES
    drawn = _on_sheet(ground, geometry[is_shape])
    boundary = _boundary(result, ground)
    circled = shapes.radius_circles(result) if circles and 1 < result.k <= MOST_OUTLINES else None
    rings = None if circled is None else _on_sheet(ground, circled.geometry)
    corners = _corners(points[near], [drawn, boundary, rings])
    width, height = np.ptp(corners, axis=0) / np.max(np.ptp(corners, axis=0) / [WIDTH, HEIGHT])

    with drawing(ax, max(width, 2.4), max(height, 1.2) + STRIP_INCHES) as ax:
        per_inch = set_equal_view(ax, corners, STRIP_INCHES)
        entries = marks.cluster_entries(result, codes)
        if boundary is not None:
            style = {"facecolor": "#f6f5f1", "edgecolor": INK, "linewidth": 0.8}
            _add(ax, boundary, zorder=0.5, **style)
            entries.append((Patch(**style), "Boundary"))
        _draw_shapes(ax, drawn, codes[is_shape], per_inch)
        if result.recipe.kind == "location" and 1 < result.k <= MOST_OUTLINES:
            if outlines and not is_shape.any():
                entries += _draw_outlines(ax, result, ground)
            entries += _draw_circles(ax, rings)
            _number_clusters(ax, result, points[near], codes[near], per_inch)
        points[is_shape] = shapely.get_coordinates(shapely.point_on_surface(drawn))
        symbols = near & ~(is_shape & (is_shape.sum() > MOST_SHAPES_WITH_SYMBOLS))
        entries += _draw_points(ax, points[symbols], codes[symbols], per_inch)
        entries += marks.point_to_strays(ax, points[~near], codes[~near])
        entries += marks.absent(np.count_nonzero(~located), "with no location")
        furnish(ax, ground)
        marks.legend(ax, entries + _mask_remark(result, mask))
    return ax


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
    along
        The coordinate. By default the one over which the finds spread farther.
    mask
        Coarsen every location to a grid of this size, in metres or grid units.
    ax
        The axes to draw on. By default a new figure.
    """
    marks.require(lacks_section(result), "section")
    result = masked(result, mask)
    ground, geometry = _ground(result), result.table.geometry
    heights = replace(ground, use_z=True).places(geometry)[:, -1] / ground.z_scale
    points, codes = np.column_stack([_points(ground, geometry), heights]), marks.row_codes(result)
    located = np.isfinite(points).all(axis=1)
    points, codes = points[located], codes[located]
    near = marks.is_near(points[:, :2]) & marks.is_near(points[:, 2:])
    side = int(np.ptp(points[near, :2], axis=0).argmax())
    side = side if along is None else choose({"x": 0, "y": 1}, along, "coordinate")
    points = points[:, [side, 2]]
    with drawing(ax, WIDTH, 2.0) as ax:
        corners = _corners(points[near], [], margin=0.06)
        height_unit = ground.z_scale / (ground.scale if ground.kind == "projected" else 1.0)
        stretch = _set_stretched_view(ax, corners, height_unit)
        marks.draw_rows(ax, points[near], codes[near])
        frame(ax)
        plain_numbers(ax.xaxis)
        plain_numbers(ax.yaxis, 5)
        name = ("East of the middle (m)", "North of the middle (m)")
        ax.set(xlabel=(name if ground.kind == "globe" else axis_names(ground))[side], ylabel="z")
        entries = marks.cluster_entries(result, codes)
        entries += marks.point_to_strays(ax, points[~near], codes[~near])
        entries += marks.absent(np.count_nonzero(~located), "with no height")
        if stretch > 1:
            entries.append(marks.remark(f"Heights stretched {number(stretch)} times"))
        marks.legend(ax, entries + _mask_remark(result, mask))
    return ax


def _ground(result: Clustering) -> Ground:
    assert result.ground is not None
    return result.ground


def _in_layer_units(ground: Ground, plane: Floats) -> Floats:
    """The sheet has the layer's own coordinates, except on the globe, where it is the plane."""
    return plane if ground.kind == "globe" else ground.coordinates(plane)


def _points(ground: Ground, geometry: gpd.GeoSeries) -> Floats:
    return _in_layer_units(ground, ground.to_plane(ground.places(geometry)))


def _on_sheet(ground: Ground, geometry: gpd.GeoSeries) -> Shapes:
    return ground.flatten(geometry) if ground.kind == "globe" else np.asarray(geometry.array)


def _boundary(result: Clustering, ground: Ground) -> Shapes | None:
    if result.boundary is None:
        return None
    flat = np.array([flat_boundary(result.boundary, ground)])
    return shapely.transform(flat, lambda plane: _in_layer_units(ground, plane))


def _corners(points: Floats, layers: list[Shapes | None], margin: float = 0.04) -> Floats:
    """The lower and upper corner of the view: all points, and the layers that do not dwarf them."""
    low, high = points.min(axis=0), points.max(axis=0)
    for order, layer in enumerate(layers):
        if layer is not None and shapely.get_num_coordinates(layer).any():
            bounds = shapely.total_bounds(layer)
            wider = np.minimum(low, bounds[:2]), np.maximum(high, bounds[2:])
            if (
                not order
                or np.ptp(wider, axis=0).max() < 2 * marks.STRAY_REACH * (high - low).max()
            ):
                low, high = wider
    spans = high - low
    room = margin * (spans.max() if layers else spans)
    room = np.where(room > 0, room, 1.0)
    return np.array([low - room, high + room])


def _set_stretched_view(ax: Axes, corners: Floats, height_unit: float) -> float:
    """Fill the axes, with heights stretched by a round factor, and return that factor."""
    (width, height), (length, depth) = inches(ax), np.ptp(corners, axis=0)
    stretch = round_down(max(height / width * length / (depth * height_unit), 1))
    set_equal_view(ax, corners, aspect=stretch * height_unit)
    return stretch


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
        patch = PathPatch(Path(vertices, steps), joinstyle="round", **style)
        patch.set(fill=closed and patch.get_fill(), rasterized=len(vertices) > 10_000)
        patch.set_in_layout(False)
        ax.add_artist(patch)


def _draw_shapes(ax: Axes, layer: Shapes, codes: Integers, per_inch: float) -> None:
    """The rows that are polygons, lines or sets of points."""
    is_few = len(layer) <= MOST_SHAPES_WITH_SYMBOLS
    dimensions = shapely.get_dimensions(layer)
    layer = shapely.simplify(layer, per_inch / 600) if is_few else layer
    for code in np.unique(codes).tolist():
        color, own = marks.symbol(code)["color"], codes == code
        fill = to_rgba(color, 0.4 if is_few else 1.0)
        edge = 0.6 if is_few else 0.2
        _add(ax, layer[own & (dimensions == 2)], facecolor=fill, edgecolor=color, linewidth=edge)
        _add(ax, layer[own & (dimensions == 1)], edgecolor=color, linewidth=2 * edge, zorder=2)
    vertices, owners = shapely.get_coordinates(layer[dimensions == 0], return_index=True)
    marks.draw_rows(ax, vertices, codes[dimensions == 0][owners], marks.symbol_size(len(layer)))


def _draw_outlines(ax: Axes, result: Clustering, ground: Ground) -> list[marks.Entry]:
    layer: Any = shapes.outlines(result)
    for hull, color in zip(_on_sheet(ground, layer.geometry), layer["color"], strict=True):
        # On the globe a hull comes in pieces that meet at 180°.
        whole = shapely.convex_hull([hull]) if shapely.get_num_geometries(hull) > 1 else [hull]
        fill, edge = to_rgba(color, 0.09), to_rgba(color, 0.6)
        _add(ax, np.array(whole), facecolor=fill, edgecolor=edge, linewidth=0.5)
    return [(Patch(facecolor=to_rgba(GRAY, 0.12), edgecolor=GRAY, linewidth=0.5), "Outline")]


def _draw_circles(ax: Axes, rings: Shapes | None) -> list[marks.Entry]:
    if rings is None or shapely.is_missing(rings).all():
        return []
    style: dict[str, Any] = {"color": INK, "linewidth": 0.7, "linestyle": (0, (3.5, 2))}
    _add(ax, shapely.convex_hull(rings), fill=False, zorder=4, **style)
    return [marks.key("RMS radius", **style)]


def _number_clusters(
    ax: Axes, result: Clustering, points: Floats, codes: Integers, per_inch: float
) -> None:
    """Write each cluster's number on it, where it has room and hides few of its rows."""
    groups = pd.DataFrame(points)[codes >= 0].groupby(codes[codes >= 0])
    middles, spreads = groups.mean(), groups.std(ddof=0).max(axis=1)
    disc = {"boxstyle": "circle,pad=0.18", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}
    placed = np.empty((0, 2))
    for code, middle in zip(middles.index, middles.to_numpy(), strict=True):
        if spreads[code] < 0.1 * per_inch or result.sizes.iloc[code] < 10:
            middle = middle + min(spreads[code], 0.05 * per_inch) + 0.08 * per_inch
        if (np.hypot(*(placed - middle).T) > 0.19 * per_inch).all():
            placed = np.vstack([placed, middle])
            style = {"size": SMALL, "weight": "bold", "ha": "center", "va": "center_baseline"}
            ax.text(
                *middle, str(code + 1), color=INK, bbox=disc, zorder=6, in_layout=False, **style
            )


def _draw_points(ax: Axes, points: Floats, codes: Integers, per_inch: float) -> list[marks.Entry]:
    """Draw each cluster once on each spot. Clusters that share a spot stand in a ring around it."""
    spots, places = pd.factorize(points[:, 0] + 1j * points[:, 1])
    if len(places) in (len(points), 0) or len(places) > marks.MOST_SYMBOLS:
        marks.draw_rows(ax, points, codes)
        return []
    kinds = codes.max() - marks.LEFT_OUT + 1
    spots, codes = np.divmod(np.unique(spots * kinds + codes - marks.LEFT_OUT), kinds)
    size, sharing = marks.symbol_size(len(spots)), np.bincount(spots)[spots]
    turns = (np.arange(len(spots)) - np.searchsorted(spots, spots)) / sharing
    radii = (sharing > 1) * np.clip(0.15 * sharing, 0.45, 1.5) * size / 72 * per_inch
    moved = places[spots] - radii * np.exp(2j * np.pi * turns)
    marks.draw_rows(ax, np.column_stack([moved.real, moved.imag]), codes + marks.LEFT_OUT, size)
    if len(places) > 0.9 * len(points):
        return []
    shared = ". Clusters that share one are drawn side by side" if sharing.max() > 1 else ""
    return [marks.remark(f"{len(points):,} rows on {counted(len(places), 'spot')}{shared}")]


def _mask_remark(result: Clustering, mask: float | None) -> list[marks.Entry]:
    return [] if mask is None else [marks.remark(mask_note(result, mask).rstrip("."))]
