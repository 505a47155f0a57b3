"""A printed map's projection, and its coordinates, graticule, scale bar and north arrow."""

from dataclasses import astuple, dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any, Literal, Self

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.markers import MarkerStyle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from pyproj import Transformer

from archclust.core import Floats
from archclust.export.cluster_shapes import in_degrees
from archclust.export.orientation import Orientation, has_degrees
from archclust.features.spatial.projection import (
    EARTH_RADIUS,
    Projection,
    Shapes,
    flat_boundary,
    longitudes_and_latitudes,
)
from archclust.plot import canvas

#: Data that reach farther than this from their middle, in metres, need a map of the world.
WIDEST_REGION = 7_000_000.0
#: The foot of a map is kept free for the scale bar and the arrow.
STRIP_INCHES = 0.36
_NEEDLE = np.array([[0, 1], [0.45, -1], [0, -0.55], [-0.45, -1], [0, 1]])


@dataclass(frozen=True)
class PrintProjection:
    """A "grid" has the layer's coordinates, a "region" the ground's plane, a "world" degrees.

    A grid keeps its numbers. They are put in the `orientation`'s order, and the axes along which
    they grow to the west or the south are reversed.
    """

    projection: Projection
    kind: Literal["grid", "region", "world"]
    orientation: Orientation = field(default_factory=Orientation)

    @classmethod
    def fit(cls, projection: Projection, near: Floats, orientation: Orientation) -> Self:
        """The projection for these points of the ground's plane."""
        if projection.kind != "globe":
            return cls(projection, "grid", orientation)
        return cls(projection, "world" if np.hypot(*near.T).max() > WIDEST_REGION else "region")

    def points(self, plane: Floats) -> Floats:
        """Points of the ground's plane, on the map."""
        if self.kind == "region":
            return plane
        projection = in_degrees(self.projection) if self.kind == "world" else self.projection
        return projection.coordinates(projection.from_plane(plane))[:, self.orientation.order]

    def shapes(self, geometry: gpd.GeoSeries) -> Shapes:
        """Shapes in the layer's CRS, on the map."""
        if self.kind == "region":
            return self.projection.flatten(geometry)
        if self.kind == "grid":
            order = self.orientation.order
            return shapely.transform(np.asarray(geometry.array), lambda xy: xy[:, order])
        shapes = np.asarray(geometry.to_crs(4326).array)
        east = shapely.bounds(shapes)[:, 0] >= 180
        return np.where(east, shapely.transform(shapes, lambda xy: xy - [360, 0]), shapes)

    def boundary(self, boundary: gpd.GeoSeries | None) -> Shapes:
        """The boundary's one shape, or none."""
        if boundary is None:
            return np.empty(0, object)
        if self.kind == "region":
            return np.array([flat_boundary(boundary, self.projection)])
        return self.shapes(boundary)

    @property
    def unit(self) -> float:
        """Ground units in one unit of the map."""
        return {"grid": self.projection.scale, "region": 1.0}.get(
            self.kind, EARTH_RADIUS * np.pi / 180
        )

    @property
    def axis_names(self) -> tuple[str, str]:
        """What its two coordinates are called."""
        if self.kind != "grid":
            return "East of the middle (m)", "North of the middle (m)"
        directions, (across, up) = astuple(self.orientation), self.orientation.order
        if self.projection.kind == "local":
            is_usual = self.orientation == Orientation()
            names = [
                axis if is_usual else f"{axis} (to the {direction})"
                for axis, direction in zip("xy", directions, strict=True)
            ]
        else:
            unit = {1.0: " (m)", 0.3048: " (ft)", 1000.0: " (km)"}.get(round(self.unit, 4), "")
            names = [f"{direction.capitalize()}ing{unit}" for direction in directions]
        return names[across], names[up]


def label_coordinates(axis: Any, length: float) -> None:
    """Put as many round coordinates on an axis as fit, reading along it if they are long."""
    digits = max(len(f"{limit:.0f}") for limit in axis.get_view_interval())
    canvas.plain_numbers(axis, max(int(length / (0.4 + 0.04 * digits)), 2), grouped=False)
    if digits > 4 and axis.axis_name == "y":
        for label in axis.get_ticklabels():
            label.set(rotation=90, verticalalignment="center")


def decorate(ax: Axes, view: PrintProjection) -> None:
    """Finish a map whose limits are set. On a map of the world no one scale holds."""
    canvas.frame(ax)
    if view.kind == "world":
        for side, axis in enumerate((ax.xaxis, ax.yaxis)):
            axis.set_major_locator(MaxNLocator(8, steps=[1, 3, 6, 10]))
            axis.set_major_formatter(partial(_degree_name, side))
        ax.set(xlim=np.clip(ax.get_xlim(), -180, 180), ylim=np.clip(ax.get_ylim(), -90, 90))
        ax.grid(color=canvas.FAINT, linewidth=0.4)
        ax.set_axisbelow(True)
        return
    if view.kind == "region":
        _graticule(ax, view.projection)
    else:
        for axis, length, name in zip(
            (ax.xaxis, ax.yaxis), canvas.inches(ax), view.axis_names, strict=True
        ):
            label_coordinates(axis, length)
            axis.set_label_text(name)
    _scale_bar(ax, view)
    _north_arrow(ax, view)


def _inch(ax: Axes) -> Floats:
    """The change in x for an inch to the right, and in y for an inch upward."""
    return np.diff([ax.get_xlim(), ax.get_ylim()]).ravel() / canvas.inches(ax)


def _scale_bar(ax: Axes, view: PrintProjection) -> None:
    (left, right), bottom, (across, up) = ax.get_xlim(), ax.get_ylim()[0], _inch(ax)
    length = canvas.round_down(0.3 * abs(right - left) * view.unit)
    parts = 5 if f"{length:e}".startswith("5") else 2
    edges = left + 0.16 * across + np.linspace(0, np.sign(across) * length / view.unit, parts + 1)
    low, high = bottom + 0.1 * up, bottom + 0.145 * up
    boxes = [canvas.box(start, end, low, high) for start, end in pairwise(edges)]
    ax.add_collection(
        PolyCollection(
            boxes, facecolors=[canvas.INK, "white"], edgecolors=canvas.INK, linewidths=0.5, zorder=5
        ),
        autolim=False,
    )
    if view.projection.kind == "local":
        label = f"{canvas.number(length)} grid unit{'' if length == 1 else 's'}"
    else:
        label = (
            f"{canvas.number(length / 1000)} km" if length >= 1000 else f"{canvas.number(length)} m"
        )
    for x, text in ((edges[0], "0"), (edges[-1], label)):
        ax.text(
            x,
            high + 0.025 * up,
            text,
            size=canvas.SMALL,
            color=canvas.INK,
            ha="center",
            va="bottom",
        )


def _north_arrow(ax: Axes, view: PrintProjection) -> None:
    """True north at the arrow's own place, or the grid's north where that is unknown."""
    right, bottom, inch = ax.get_xlim()[1], ax.get_ylim()[0], _inch(ax)
    place = np.array([[right, bottom]]) + inch * [-0.18, 0.19]
    step = _step_north(view, place)
    across, up = (0.0, 1.0) if step is None else step / inch
    needle = MarkerStyle(Affine2D().rotate(np.arctan2(-across, up)).transform(_NEEDLE))
    ax.plot(*place.T, marker=needle, markersize=16, markeredgewidth=0, color=canvas.INK, zorder=5)
    x, y = place[0] - [0.11 * inch[0], 0]
    name = "Grid N" if step is None else "N"
    ax.text(x, y, name, size=canvas.SMALL, color=canvas.INK, ha="right", va="center")


def _step_north(view: PrintProjection, place: Floats) -> Floats | None:
    """A short step to the north from a place on the map, if the map lies on the globe."""
    projection, order, northward = view.projection, view.orientation.order, np.array([0, 1e-4])
    if view.kind == "region":
        return (_on_plane(projection, _degrees(projection, place) + northward) - place)[0]
    if not has_degrees(projection.crs):
        return None
    here = longitudes_and_latitudes(place[:, order], projection.crs)
    to_grid = Transformer.from_crs(4326, projection.crs, always_xy=True).transform
    ends = np.column_stack(to_grid(*np.vstack([here, here + northward]).T))[:, order]
    return ends[1] - ends[0] if np.isfinite(ends).all() else None


def _degrees(projection: Projection, plane: Floats) -> Floats:
    """Longitude and latitude. Longitudes run on past 180°, from the middle of the map."""
    degrees = in_degrees(projection).coordinates(projection.from_plane(plane))
    middle = np.degrees(projection.origin[0])
    degrees[:, 0] = (degrees[:, 0] - middle + 180) % 360 - 180 + middle
    return degrees


def _on_plane(projection: Projection, degrees: Floats) -> Floats:
    return shapely.get_coordinates(
        in_degrees(projection).flatten(gpd.GeoSeries([shapely.multipoints(degrees)]))
    )


def _graticule(ax: Axes, projection: Projection) -> None:
    """Meridians and parallels, each named where it meets the bottom or the left of the frame."""
    limits = np.array([ax.get_xlim(), ax.get_ylim()])
    grid = np.stack(np.meshgrid(*np.linspace(limits[:, 0], limits[:, 1], 41).T), axis=-1).reshape(
        -1, 2
    )
    seen = _degrees(projection, grid[np.hypot(*grid.T) < 2 * EARTH_RADIUS])
    low, high = seen.min(axis=0), seen.max(axis=0)
    lines = []
    for side, axis in enumerate((ax.xaxis, ax.yaxis)):
        length = canvas.inches(ax)[side]
        steps = [1, 3, 6, 10] if high[side] - low[side] > 100 else [1, 2, 5, 10]
        values = MaxNLocator(
            max(int(length / (0.55 if side else 0.75)), 2), steps=steps
        ).tick_values(low[side], high[side])
        along = np.linspace(low[1 - side], high[1 - side], 60)
        ticks = {}
        for value in values[(values >= low[side]) & (values <= high[side])]:
            line = _on_plane(projection, np.insert(along[:, None], side, value, axis=1))
            lines.append(line)
            crossing = _crossing(line[:, side], line[:, 1 - side] - limits[1 - side, 0])
            if limits[side, 0] <= crossing <= limits[side, 1]:
                ticks[crossing] = _degree_name(side, value)
        places = list(ticks)
        kept = canvas.spaced(places, np.ptp(limits[side]) / length * (0.2 if side else 0.5))
        axis.set_ticks([places[i] for i in kept], [ticks[places[i]] for i in kept])
    ax.add_collection(
        LineCollection(lines, colors=canvas.FAINT, linewidths=0.4, zorder=0), autolim=False
    )


def _crossing(along: Floats, above: Floats) -> float:
    """Where a line first passes an edge of the frame, given its height above that edge."""
    heights = np.abs(above)
    passes = np.flatnonzero((above[:-1] * above[1:] <= 0) & (above[:-1] != above[1:]))
    if not len(passes):
        return along[heights.argmin()] if heights.min() < 1e-3 * heights.max() else np.nan
    first = passes[0]
    share = heights[first] / (heights[first] + heights[first + 1])
    return along[first] + share * (along[first + 1] - along[first])


def _degree_name(side: int, value: float, _position: int = 0) -> str:
    value = round((value + 180) % 360 - 180, 9)
    hemisphere = "" if value in (0, -180) else ("WE", "SN")[side][int(value > 0)]
    return f"{abs(value):.10g}°{hemisphere}"
