"""The site plan or regional map."""

import textwrap
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes

from archclust.analyses.each import EachClustering
from archclust.analyses.hot_spots import as_clustering
from archclust.core import Booleans, Floats, Integers
from archclust.data.columns import match_column
from archclust.data.spelling import as_text
from archclust.export import cluster_shapes, legends, schemes
from archclust.export.backdrops.own_layers import WITHHELD, Backdrop, read_backdrops
from archclust.export.masking import discreet_groups, displayed, mask_note
from archclust.export.orientation import Orientation
from archclust.features.spatial.boundaries import read_line
from archclust.features.spatial.projection import Shapes
from archclust.notes import Note
from archclust.options import documented
from archclust.plot import canvas, symbols
from archclust.plot.labels import write_labels
from archclust.plot.maps import decorations, layers
from archclust.plot.maps.backdrop import draw_backdrops, draw_geography
from archclust.plot.maps.view import View
from archclust.result import LEFT_OUT, Clustering
from archclust.wording import counted, p_text

WIDTH, HEIGHT = 5.0, 4.8
#: More lines or polygons than this are too small to see, and are drawn as points.
MOST_SHAPES = 50_000
MOST_OUTLINES = 200
MOST_PANELS = 24
#: In inches: the width of all panels together, and the room for each one's heading.
_SHEET_WIDTH, _TITLE_INCHES = 6.2, 0.45
#: The view takes in a backdrop that makes it at most this many times as wide.
_BACKDROP_REACH = 1.6
_OTHER_AXES = "Equal-area projection: the axes are not the layer's coordinates"


def lacks_plan(result: Clustering) -> str | None:
    if result.projection is None or not np.isfinite(result.table.total_bounds).all():
        return "the table has no locations. Read it with x and y, or join it to its sites"
    return None


@documented
def plan(
    result: Any,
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
        A clustering of a table with geometry, or what `hot_spots` returned. What `cluster_each`
        returned gives plans side by side, all of the same ground.
    outlines, circles
        For clusters by location: draw their outlines, and circles of their RMS radii.

    Returns
    -------
    Axes
    """
    each = discreet_groups(result, mask) if isinstance(result, EachClustering) else None
    result = each.whole if each else as_clustering(result)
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
    scheme = None if color_by is None else schemes.of_column(result, color_by)
    looks = _Looks(backdrops, borders, label, section_line, outlines, circles)
    whole = _Sheet(result, scheme, looks._replace(circles=circles and not each))
    view, corners = whole.view, whole.corners(mask or 0)
    sides = np.ptp(corners, axis=0) * [1, view.aspect]
    width, height = sides / np.max(sides / [WIDTH, HEIGHT])
    size = np.array([max(width, 2.4), max(height, 1.2) + decorations.STRIP_INCHES])
    remarks += [] if view.is_own else [_OTHER_AXES]
    closing = [symbols.remark(remark.rstrip(".")) for remark in remarks]
    title = None if scheme is None else scheme.name
    if each is None:
        with canvas.drawing(ax, *size) as ax:
            entries = whole.draw(ax, corners)
            decorations.decorate(ax, view, north_arrow)
            symbols.legend(ax, whole.class_entries() + entries + closing, title=title)
        return ax

    results = {value: own for value, own in each.results.items() if not lacks_plan(own)}
    if len(results) > MOST_PANELS:
        closing.append(symbols.remark(f"The first {MOST_PANELS} of {len(results)} are shown"))
    count = min(len(results), MOST_PANELS)
    columns = min(count, 2 if count <= 4 else 3 if count <= 12 else 4)
    rows = -(-count // columns)
    size *= min(_SHEET_WIDTH / columns / size[0], 1)
    with canvas.drawing(ax, size[0] * columns, (size[1] + _TITLE_INCHES) * rows) as ax:
        panels = canvas.grid(ax, rows, columns, wspace=0.05, hspace=_TITLE_INCHES / size[1])
        shared: dict[str, symbols.Entry] = {}
        for at, (panel, (value, own)) in enumerate(
            zip(panels[:count], results.items(), strict=False)
        ):
            own_scheme = scheme and scheme._replace(codes=scheme.codes[each.rows[value]])
            sheet = _Sheet(displayed(own, mask, grid_unit), own_scheme, looks, view)
            entries = sheet.draw(panel, corners, with_remarks=False)
            shared |= {words: (handle, words) for handle, words in entries}
            decorations.decorate(panel, view, north_arrow and not at, with_scale=not at)
            _head_panel(
                panel, each, value, has_left=not at % columns, has_foot=at >= count - columns
            )
        for panel in panels[count:]:
            panel.remove()
        classes = [(h, t.rpartition(" (")[0] or t) for h, t in whole.class_entries(each.results)]
        symbols.legend(panels[columns - 1], [*classes, *shared.values(), *closing], title=title)
    return ax


def _head_panel(ax: Axes, each: EachClustering, value: Any, has_left: bool, has_foot: bool) -> None:
    """Name a group and its verdict. Only the outer panels keep their coordinates."""
    line, result = each.summary.loc[value], each.results[value]
    verdict = legends.VERDICTS.get(line["verdict"], "Not tested")
    if result.test:
        verdict += f" (corrected {p_text(line['p_adjusted'])})"
    name = canvas.shortened(f"{each.column} {value}", 26)
    sizes = f"{counted(len(result.table), 'row')}, {counted(result.k, 'cluster')}"
    verdict = textwrap.fill(verdict, int(canvas.inches(ax)[0] * 18))
    ax.set_title(f"{name}: {sizes}\n{verdict}", loc="left", size=canvas.SMALL, pad=3)
    ax.tick_params(labelleft=has_left, labelbottom=has_foot)
    ax.xaxis.label.set_visible(has_foot)
    ax.yaxis.label.set_visible(has_left)


class _Looks(NamedTuple):
    """What is drawn beside the rows."""

    backdrops: list[Backdrop]
    borders: bool
    label: Hashable | None
    section_line: Any
    outlines: bool
    circles: bool


class _Sheet:
    """One result's layers on the map, colored by a `scheme` or else by cluster."""

    def __init__(
        self,
        result: Clustering,
        scheme: schemes.Scheme | None,
        looks: _Looks,
        view: View | None = None,
    ) -> None:
        self.result, self.looks, self.clusters = result, looks, schemes.of_clusters(result)
        self.scheme = scheme or self.clusters
        self.rows = _Rows(result, self.scheme.codes, view)
        self.view = view = self.rows.view
        self.by_location = result.recipe.is_location and 1 < result.k <= MOST_OUTLINES
        seen = self.clusters.codes[self.rows.shown] - LEFT_OUT
        self.in_view = np.bincount(seen, minlength=result.k + 2)[2:] > 0
        self.boundary = view.boundary(result.boundary)
        self.rings = self.line = self.rows.shapes[:0]
        if self.by_location and looks.circles and scheme is None:
            self.rings = _around(view, cluster_shapes.radius_circles(result), self.in_view)
        if looks.section_line is not None:
            self.line = view.shapes(read_line(looks.section_line, result.table))

    def corners(self, cell: float) -> Floats:
        return _corners(
            self.rows, [self.boundary, self.rings, self.line], self.looks.backdrops, cell
        )

    def class_entries(self, groups: dict[Any, Clustering] | None = None) -> list[symbols.Entry]:
        """The legend's lines for the classes. Of several groups, only their own rows are drawn."""
        codes = self.scheme.codes[self.rows.located]
        if groups and self.scheme is self.clusters:
            codes = np.concatenate([result.row_codes for result in groups.values()])
        return symbols.class_entries(self.scheme, codes)

    def draw(self, ax: Axes, corners: Floats, with_remarks: bool = True) -> list[symbols.Entry]:
        """Draw every layer, and return the legend's lines but for the classes."""
        result, looks, view, rows = self.result, self.looks, self.view, self.rows
        shown, points = rows.shown, rows.points
        _set_view(ax, corners, view)
        entries = layers.draw_boundary(ax, self.boundary)
        colors = self.clusters.colors if self.scheme is self.clusters else [canvas.GRAY] * result.k
        if self.by_location and looks.outlines and not len(rows.shapes):
            hulls = _around(view, cluster_shapes.outlines(result), self.in_view)
            entries += layers.draw_outlines(ax, hulls, colors)
        remarks = rows.draw(ax, self.scheme)
        entries += layers.draw_section_line(ax, self.line) + layers.draw_circles(ax, self.rings)
        if self.by_location and not view.is_wide and not result.names:
            layers.number_clusters(ax, points[shown], self.clusters.codes[shown], colors)
        entries += draw_backdrops(ax, view, looks.backdrops)
        if looks.label is not None:
            remarks += _label(ax, result.table[looks.label].iloc[shown], points[shown])
        return entries + (remarks if with_remarks else []) + draw_geography(ax, view, looks.borders)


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
    marked, sizes
        The rows that get a symbol; and with `count`, every row's finds.
    """

    def __init__(self, result: Clustering, codes: Integers, view: View | None) -> None:
        assert result.projection is not None
        projection, geometry = result.projection, result.table.geometry
        plane = projection.to_plane(projection.places(geometry))
        self.located = np.flatnonzero(np.isfinite(plane).all(axis=1))
        near = symbols.is_near(plane[self.located])
        self.shown, self.outliers = self.located[near], self.located[~near]
        some = self.shown[:: len(self.shown) // 5000 + 1]
        self.view = view or View.fit(projection, geometry.iloc[some], Orientation.of(result))
        self.points = self.view.points(geometry)
        is_point = shapely.get_type_id(geometry.array)[self.shown] == shapely.GeometryType.POINT
        # Finds that took their site's polygon repeat it.
        others = self.shown[~is_point]
        repeats = pd.DataFrame(np.column_stack([self.points[others], codes[others]])).duplicated()
        self.shaped = others[~repeats]
        if len(self.shaped) > MOST_SHAPES:
            self.shaped, is_point[:] = others[:0], True
        self.shapes = self.view.shapes(geometry.iloc[self.shaped])
        self.marked = self.shown[is_point]
        self.sizes = None if result.prepared.weights is None else np.zeros(len(codes))
        if self.sizes is not None:
            self.sizes[result.prepared.positions] = result.prepared.weights
        if len(self.shapes) <= layers.MOST_WITH_SYMBOLS:
            self.points[self.shaped] = shapely.get_coordinates(
                shapely.point_on_surface(self.shapes)
            )
            self.marked = np.append(self.marked, self.shaped)

    def draw(self, ax: Axes, scheme: schemes.Scheme) -> list[symbols.Entry]:
        """Draw them, and return what the legend must say of that."""
        points, codes, marked = self.points, scheme.codes, self.marked
        layers.draw_shapes(ax, self.shapes, codes[self.shaped], scheme)
        if self.sizes is None or len(marked) > layers.MOST_WITH_SYMBOLS:
            remarks = layers.draw_points(ax, points[marked], codes[marked], len(self.shown), scheme)
        else:
            remarks = layers.draw_counts(
                ax, points[marked], codes[marked], self.sizes[marked], scheme
            )
        return [
            *symbols.point_to_outliers(ax, points[self.outliers], codes[self.outliers], scheme),
            *remarks,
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
        xlim = np.clip(xlim, -180, 360 if corners[1, 0] > 200 else 180)
        ylim = np.clip(ylim, -90, 90)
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
