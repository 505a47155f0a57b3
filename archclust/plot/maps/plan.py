"""The site plan or regional map."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes

from archclust.core import Booleans, Floats, Integers
from archclust.data.columns import match_column
from archclust.data.spelling import as_text
from archclust.export import cluster_shapes, schemes
from archclust.export.backdrops.own_layers import WITHHELD, Backdrop, read_backdrops
from archclust.export.masking import displayed, mask_note
from archclust.export.orientation import Orientation
from archclust.features.spatial.projection import Shapes, read_line
from archclust.notes import Note
from archclust.options import documented
from archclust.plot import canvas, symbols
from archclust.plot.labels import write_labels
from archclust.plot.maps import decorations, layers
from archclust.plot.maps.backdrop import draw_backdrops, draw_geography
from archclust.plot.maps.view import View
from archclust.result import LEFT_OUT, Clustering
from archclust.wording import counted

WIDTH, HEIGHT = 5.0, 4.8
#: More lines or polygons than this are too small to see, and are drawn as points.
MOST_SHAPES = 50_000
MOST_OUTLINES = 200
#: The view takes in a backdrop that makes it at most this many times as wide.
_BACKDROP_REACH = 1.6
_OTHER_AXES = "Equal-area projection: the axes are not the layer's coordinates"


def lacks_plan(result: Clustering) -> str | None:
    if result.projection is None or not np.isfinite(result.table.total_bounds).all():
        return "the table has no locations. Read it with x and y, or join it to its sites"
    return None


@documented
def plan(
    result: Clustering,
    *,
    backdrop: Any = None,
    borders: bool = False,
    label: Hashable | None = None,
    color_by: Hashable | None = None,
    grid_unit: str | None = None,
    north_arrow: bool = True,
    section_line: Any = None,
    mask: float | None = None,
    outlines: bool = True,
    circles: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a site plan or regional map, with a legend, a scale bar and a north arrow.

    The axes are in the layer's own coordinates, so other layers can be drawn on them, and go
    beneath the finds. Only a map across 180° or round a pole is projected, and says so. Rows that
    lie far from all others stay outside the frame, where arrows point to them.

    Parameters
    ----------
    result
        A clustering of a table with geometry.
    outlines, circles
        For clusters by location: draw their outlines, and circles of their RMS radii.

    Returns
    -------
    Axes
    """
    symbols.require("plan", result, lacks_plan)
    backdrops, remarks = read_backdrops(backdrop, result.table), []
    label, color_by = (n if n is None else match_column(result.table, n) for n in (label, color_by))
    result = displayed(result, mask, grid_unit)
    if mask is not None:
        remarks += [mask_note(result, mask), *([WITHHELD] if backdrops else [])]
        backdrops, section_line = [], None
        if withheld := [n for n in (label, color_by) if n is not None and n not in result.table]:
            remarks.append(Note.of("withheld", names=withheld))
            label, color_by = (None if name in withheld else name for name in (label, color_by))
    clusters = schemes.of_clusters(result)
    scheme = clusters if color_by is None else schemes.of_column(result, color_by)
    rows = _Rows(result, scheme.codes)
    view, shown, points = rows.view, rows.shown, rows.points

    by_location = result.recipe.is_location and 1 < result.k <= MOST_OUTLINES
    in_view = np.bincount(clusters.codes[shown] - LEFT_OUT, minlength=result.k + 2)[2:] > 0
    boundary, rings = view.boundary(result.boundary), rows.shapes[:0]
    if by_location and circles and color_by is None:
        rings = _around(view, cluster_shapes.radius_circles(result), in_view)
    line = rings[:0] if section_line is None else view.shapes(read_line(section_line, result.table))
    corners = _corners(rows, [boundary, rings, line], backdrops, mask or 0)
    sides = np.ptp(corners, axis=0) * [1, view.aspect]
    width, height = sides / np.max(sides / [WIDTH, HEIGHT])

    with canvas.drawing(ax, max(width, 2.4), max(height, 1.2) + decorations.STRIP_INCHES) as ax:
        _set_view(ax, corners, view)
        entries = symbols.class_entries(scheme, scheme.codes[rows.located])
        entries += layers.draw_boundary(ax, boundary)
        colors = clusters.colors if color_by is None else [canvas.GRAY] * result.k
        if by_location and outlines and not len(rows.shapes):
            hulls = _around(view, cluster_shapes.outlines(result), in_view)
            entries += layers.draw_outlines(ax, hulls, colors)
        on_rows = rows.draw(ax, scheme)
        entries += layers.draw_section_line(ax, line) + layers.draw_circles(ax, rings)
        if by_location and not view.is_wide and not result.names:
            layers.number_clusters(ax, points[shown], clusters.codes[shown], colors)
        entries += draw_backdrops(ax, view, backdrops) + on_rows
        if label is not None:
            entries += _label(ax, result.table[label].iloc[shown], points[shown])
        entries += draw_geography(ax, view, borders)
        decorations.decorate(ax, view, north_arrow)
        remarks += [] if view.is_own else [_OTHER_AXES]
        entries += [symbols.remark(remark.rstrip(".")) for remark in remarks]
        symbols.legend(ax, entries, title=None if color_by is None else scheme.name)
    return ax


class _Rows:
    """Where a table's rows go on the map.

    Attributes
    ----------
    located, shown, outliers
        The rows that have a place, those that set the view, and those that lie far from it.
    points
        Where each row's symbol goes.
    shaped, shapes
        The rows that are drawn as lines or polygons, and those on the map.
    marked
        The rows that get a symbol.
    """

    def __init__(self, result: Clustering, codes: Integers) -> None:
        assert result.projection is not None
        projection, geometry = result.projection, result.table.geometry
        plane = projection.to_plane(projection.places(geometry))
        self.located = np.flatnonzero(np.isfinite(plane).all(axis=1))
        near = symbols.is_near(plane[self.located])
        self.shown, self.outliers = self.located[near], self.located[~near]
        some = self.shown[:: len(self.shown) // 5000 + 1]
        self.view = View.fit(projection, geometry.iloc[some], Orientation.of(result))
        self.points = self.view.points(geometry)
        is_point = shapely.get_type_id(geometry.array)[self.shown] == shapely.GeometryType.POINT
        # Finds that took their site's polygon repeat it.
        others = self.shown[~is_point]
        repeats = pd.DataFrame(np.column_stack([self.points[others], codes[others]])).duplicated()
        self.shaped = others[~repeats]
        if len(self.shaped) > MOST_SHAPES:
            self.shaped, is_point[:] = others[:0], True
        self.shapes, self.marked = (
            self.view.shapes(geometry.iloc[self.shaped]),
            self.shown[is_point],
        )
        if len(self.shapes) <= layers.MOST_WITH_SYMBOLS:
            self.points[self.shaped] = shapely.get_coordinates(
                shapely.point_on_surface(self.shapes)
            )
            self.marked = np.append(self.marked, self.shaped)

    def draw(self, ax: Axes, scheme: schemes.Scheme) -> list[symbols.Entry]:
        """Draw them, and return what the legend must say of that."""
        points, codes, marked = self.points, scheme.codes, self.marked
        layers.draw_shapes(ax, self.shapes, codes[self.shaped], scheme)
        return [
            *symbols.point_to_outliers(ax, points[self.outliers], codes[self.outliers], scheme),
            *layers.draw_points(ax, points[marked], codes[marked], len(self.shown), scheme),
            *symbols.absent(len(codes) - len(self.located), "with no location"),
        ]


def _around(view: View, layer: Any, in_view: Booleans) -> Shapes:
    """A shape for each cluster that is in view, made whole where 180° had cut it."""
    drawn = view.shapes(layer.geometry.where(in_view))
    is_cut = (shapely.get_num_geometries(drawn) > 1) & (not view.is_own)
    return np.where(is_cut, shapely.convex_hull(drawn), drawn)


def _corners(rows: _Rows, others: list[Shapes], backdrops: list[Backdrop], cell: float) -> Floats:
    """The lower and upper corner of the view: the rows, and other layers that do not dwarf them."""
    view = rows.view
    own = np.vstack([rows.points[rows.shown], shapely.get_coordinates(rows.shapes)])
    corners = np.array([own.min(axis=0), own.max(axis=0)])
    extents = [(shapely.get_coordinates(layer), 2 * symbols.OUTLIER_REACH) for layer in others]
    for layer in backdrops if view.is_own else ():
        bounds = layer.extent.bounds_in(view.projection.crs).reshape(2, 2)
        extents.append((bounds[:, view.orientation.order], _BACKDROP_REACH))
    for points, reach in extents:
        both = np.vstack([corners, points])
        if np.ptp(both, axis=0).max() < (reach * np.ptp(corners, axis=0).max() or np.inf):
            corners = np.array([both.min(axis=0), both.max(axis=0)])
    room = max(0.04 * np.max(np.ptp(corners, axis=0) * view.units), cell / 2) or 1.0
    return corners + np.array([[-room], [room]]) / view.units


def _set_view(ax: Axes, corners: Floats, view: View) -> None:
    """Fill the axes, with north up and east to the right."""
    canvas.set_equal_view(ax, corners, 0 if view.is_wide else decorations.STRIP_INCHES, view.aspect)
    middle, limits = corners.mean(axis=0), np.array([ax.get_xlim(), ax.get_ylim()]).T
    xlim, ylim = (middle + (limits - middle) * view.orientation.signs).T
    if view.in_degrees and view.is_wide:
        xlim, ylim = (
            np.clip(xlim, -180, 360 if corners[1, 0] > 200 else 180),
            np.clip(ylim, -90, 90),
        )
    ax.set(xlim=tuple(xlim), ylim=tuple(ylim))


def _label(ax: Axes, cells: pd.Series, points: Floats) -> list[symbols.Entry]:
    """One label for each spot, those with most rows first. "+2" counts the other names there."""
    named = pd.DataFrame({"name": cells.array, "spot": points @ [1, 1j]}).dropna()
    spots = named.groupby("spot", sort=False)["name"].agg(["first", "nunique", "size"])
    spots = spots.sort_values("size", ascending=False, kind="stable")
    names = [
        as_text(name) + (f" +{count - 1}" if count > 1 else "")
        for name, count in zip(spots["first"], spots["nunique"], strict=True)
    ]
    places = np.column_stack([np.real(spots.index), np.imag(spots.index)])
    omitted = write_labels(ax, names, places, places, size=canvas.SMALL - (len(names) > 30))
    return [symbols.remark(f"No room for {counted(omitted, 'label')}")] if omitted else []
