"""Where the clusters are: the plan or regional map, and the section."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes

from archclust.core.compiled import Booleans, Floats, Integers
from archclust.errors import choose
from archclust.export import shapes as layers
from archclust.export.masking import mask_note, masked
from archclust.export.plot import marks, shapes
from archclust.export.plot.canvas import (
    drawing,
    frame,
    inches,
    number,
    plain_numbers,
    round_down,
    set_equal_view,
)
from archclust.export.plot.furniture import STRIP_INCHES, furnish, label_coordinates
from archclust.export.plot.sheet import Sheet
from archclust.features.location import Ground, Shapes
from archclust.result import Clustering

WIDTH, HEIGHT = 5.0, 4.8
#: More lines or polygons than this are too small to see, and are drawn as points.
MOST_SHAPES = 50_000
MOST_OUTLINES = 200


def lacks_plan(result: Clustering) -> str | None:
    if result.ground is None or not np.isfinite(result.table.total_bounds).all():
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
    marks.require("plan", result, lacks_plan)
    result = masked(result, mask)
    ground, geometry = _ground(result), result.table.geometry
    plane, codes = ground.to_plane(ground.places(geometry)), marks.row_codes(result)
    located = np.flatnonzero(np.isfinite(plane).all(axis=1))
    near = marks.is_near(plane[located])
    shown, strays = located[near], located[~near]
    sheet = Sheet.fit(ground, plane[shown])
    points = sheet.points(plane)
    is_point = shapely.get_type_id(geometry.array)[shown] == shapely.GeometryType.POINT
    shaped = _distinct(shown[~is_point], points, codes)
    if len(shaped) > MOST_SHAPES:
        shaped, is_point[:] = shaped[:0], True
    drawn, boundary = sheet.shapes(geometry.iloc[shaped]), sheet.boundary(result.boundary)
    by_location = result.recipe.kind == "location" and 1 < result.k <= MOST_OUTLINES
    in_view = np.bincount(codes[shown] - marks.LEFT_OUT, minlength=result.k + 2)[2:] > 0
    rings = (
        _around(sheet, layers.radius_circles(result), in_view)
        if by_location and circles
        else drawn[:0]
    )
    corners = _corners(points[shown], drawn, [boundary, rings], (mask or 0) / sheet.unit)
    width, height = np.ptp(corners, axis=0) / np.max(np.ptp(corners, axis=0) / [WIDTH, HEIGHT])

    with drawing(ax, max(width, 2.4), max(height, 1.2) + STRIP_INCHES) as ax:
        per_inch = set_equal_view(ax, corners, STRIP_INCHES * (sheet.kind != "world"))
        entries = marks.cluster_entries(result, codes[located])
        entries += shapes.draw_boundary(ax, boundary)
        shapes.draw_shapes(ax, drawn, codes[shaped], per_inch)
        if by_location and outlines and not len(drawn):
            entries += shapes.draw_outlines(ax, _around(sheet, layers.outlines(result), in_view))
        entries += shapes.draw_circles(ax, rings)
        if by_location and sheet.kind != "world" and not result.names:
            shapes.number_clusters(ax, points[shown], codes[shown], per_inch)
        entries += marks.point_to_strays(ax, points[strays], codes[strays])
        if len(drawn) <= shapes.MOST_WITH_SYMBOLS:
            points[shaped] = shapely.get_coordinates(shapely.point_on_surface(drawn))
            symbols = np.append(shown[is_point], shaped)
        else:
            symbols = shown[is_point]
        entries += shapes.draw_points(ax, points[symbols], codes[symbols], len(shown), per_inch)
        entries += marks.absent(len(codes) - len(located), "with no location")
        furnish(ax, sheet)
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
    marks.require("section", result, lacks_section)
    result = masked(result, mask)
    ground, geometry = _ground(result), result.table.geometry
    places = replace(ground, use_z=True).places(geometry)
    located = np.isfinite(places).all(axis=1)
    places, codes = places[located], marks.row_codes(result)[located]
    sheet = Sheet(ground, "region" if ground.kind == "globe" else "grid")
    flat, heights = sheet.points(ground.to_plane(places)), places[:, -1:] / ground.z_scale
    near = marks.is_near(flat) & marks.is_near(heights)
    side = int(np.ptp(flat[near], axis=0).argmax())
    side = side if along is None else choose({"x": 0, "y": 1}, along, "coordinate")
    points = np.column_stack([flat[:, side], heights])
    low, high = points[near].min(axis=0), points[near].max(axis=0)
    room = np.where(high > low, 0.05 * (high - low), 1.0)
    with drawing(ax, WIDTH, 2.0) as ax:
        height_unit = ground.z_scale / sheet.unit
        stretch = _set_stretched_view(ax, np.array([low - room, high + room]), height_unit)
        marks.draw_rows(ax, points[near], codes[near])
        frame(ax)
        label_coordinates(ax.xaxis, inches(ax)[0])
        plain_numbers(ax.yaxis, 5)
        ax.set(xlabel=sheet.axis_names[side], ylabel="z")
        entries = marks.cluster_entries(result, codes)
        entries += marks.point_to_strays(ax, points[~near], codes[~near])
        entries += marks.absent(len(geometry) - len(codes), "with no height")
        if stretch > 1:
            entries.append(marks.remark(f"Vertical exaggeration {number(stretch)}×"))
        marks.legend(ax, entries + _mask_remark(result, mask))
    return ax


def _ground(result: Clustering) -> Ground:
    assert result.ground is not None
    return result.ground


def _distinct(rows: Integers, points: Floats, codes: Integers) -> Integers:
    """One row of each cluster at each place: finds that took their site's polygon repeat it."""
    return rows[~pd.DataFrame(np.column_stack([points[rows], codes[rows]])).duplicated()]


def _around(sheet: Sheet, layer: Any, in_view: Booleans) -> Shapes:
    """A convex shape for each cluster that is in view, made whole where 180° had cut it."""
    drawn = sheet.shapes(layer.geometry.where(in_view))
    return shapely.convex_hull(drawn) if sheet.kind == "region" else drawn


def _corners(points: Floats, rows: Shapes, others: list[Shapes], cell: float) -> Floats:
    """The lower and upper corner of the view: the rows, and other layers that do not dwarf them."""
    corners = np.array([points.min(axis=0), points.max(axis=0)])
    for layer in (rows, *others):
        both = np.vstack([corners, shapely.get_coordinates(layer)])
        reach = 2 * marks.STRAY_REACH * np.ptp(corners, axis=0).max() or np.inf
        if layer is rows or np.ptp(both, axis=0).max() < reach:
            corners = np.array([both.min(axis=0), both.max(axis=0)])
    room = max(0.04 * np.ptp(corners, axis=0).max(), cell / 2) or 1.0
    return corners + np.array([[-room], [room]])


def _set_stretched_view(ax: Axes, corners: Floats, height_unit: float) -> float:
    """Fill the axes, with heights stretched by a round factor, and return that factor."""
    (width, height), (length, depth) = inches(ax), np.ptp(corners, axis=0)
    stretch = round_down(max(height / width * length / (depth * height_unit), 1))
    set_equal_view(ax, corners, aspect=stretch * height_unit)
    return stretch


def _mask_remark(result: Clustering, mask: float | None) -> list[marks.Entry]:
    return [] if mask is None else [marks.remark(mask_note(result, mask).rstrip("."))]
