"""A printed map's coordinates, graticule, scale bar and north arrow."""

from functools import partial
from itertools import pairwise
from typing import Any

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
from archclust.export.orientation import has_degrees
from archclust.features.spatial.projection import EARTH_RADIUS, Projection, longitudes_and_latitudes
from archclust.plot import canvas
from archclust.plot.maps.view import View

#: A scale bar says where it holds if the scale changes by more than this share over the map.
_SCALE_CHANGE = 0.05
#: The foot of a map is kept free for the scale bar and the arrow.
STRIP_INCHES = 0.36
_GRATICULE: canvas.Style = {"color": "#000000", "alpha": 0.11, "linewidth": 0.4}
_LETTERING: canvas.Style = canvas.TEXT | {"bbox": canvas.PAPER, "zorder": 5}
_NEEDLE = np.array([[0, 1], [0.45, -1], [0, -0.55], [-0.45, -1], [0, 1]])


def label_coordinates(axis: Any, length: float) -> None:
    """Put as many round coordinates on an axis as fit, reading along it if they are long."""
    digits = max(len(f"{limit:.0f}") for limit in axis.get_view_interval())
    canvas.plain_numbers(axis, max(int(length / (0.4 + 0.04 * digits)), 2), grouped=False)
    if digits > 4 and axis.axis_name == "y":
        for label in axis.get_ticklabels():
            label.set(rotation=90, verticalalignment="center")


def decorate(ax: Axes, view: View, north_arrow: bool, with_scale: bool = True) -> None:
    """Finish a map whose limits are set."""
    canvas.frame(ax)
    for side, (axis, length) in enumerate(
        zip((ax.xaxis, ax.yaxis), canvas.inches(ax), strict=True)
    ):
        if view.in_degrees:
            axis.set_major_locator(_degree_locator(side, length, np.ptp(axis.get_view_interval())))
            axis.set_major_formatter(partial(_degree_name, side))
        elif view.is_own:
            label_coordinates(axis, length)
            axis.set_label_text(view.axis_names[side])
    if view.in_degrees:
        ax.grid(**_GRATICULE)
        ax.set_axisbelow(True)
    elif not view.is_own:
        _graticule(ax, view.projection)
    if with_scale and not view.is_wide:
        _scale_bar(ax, view)
        if north_arrow:
            _north_arrow(ax, view)


def _degree_locator(side: int, inches: float, span: float) -> MaxNLocator:
    steps = [1, 3, 6, 10] if span > 100 else [1, 2, 5, 10]
    return MaxNLocator(max(int(inches / (0.55 if side else 0.75)), 2), steps=steps)


def _scale_bar(ax: Axes, view: View) -> None:
    (left, right), bottom, (across, up) = ax.get_xlim(), ax.get_ylim()[0], canvas.per_inch(ax)
    length = canvas.round_down(0.3 * abs(right - left) * view.units[0])
    parts = 5 if f"{length:e}".startswith("5") else 2
    edges = (
        left + 0.16 * across + np.linspace(0, np.sign(across) * length / view.units[0], parts + 1)
    )
    low, high = bottom + 0.1 * up, bottom + 0.145 * up
    boxes = [canvas.box(start, end, low, high) for start, end in pairwise(edges)]
    ax.add_collection(
        PolyCollection(
            boxes, facecolors=[canvas.INK, "white"], edgecolors=canvas.INK, linewidths=0.5, zorder=5
        ),
        autolim=False,
    )
    unit = view.projection.unit
    if unit == "m" and length >= 1000:
        length, unit = length / 1000, "km"
    label = f"{canvas.number(length)} {unit.removesuffix('s') if length == 1 else unit}"
    style = _LETTERING.copy()
    for x, text in ((edges[0], "0"), (edges[-1], label)):
        ax.text(x, high + 0.03 * up, text, ha="center", va="bottom", **style)
    if where := _where_the_scale_holds(ax, view):
        style["size"] = canvas.SMALL - 1
        ax.text(edges[-1] + 0.05 * across, low, where, va="baseline", **style)


def _where_the_scale_holds(ax: Axes, view: View) -> str:
    x, (bottom, top) = np.mean(ax.get_xlim()), ax.get_ylim()
    low, high = (view.units_at(np.array([x, y]))[0] for y in (bottom, top))
    if abs(high - low) <= _SCALE_CHANGE * view.units[0]:
        return ""
    if not view.in_degrees:
        return "at the middle"
    return f"at {_degree_name(1, round(view.latitude))}"


def _north_arrow(ax: Axes, view: View) -> None:
    """True north at the arrow's own place, or the grid's north where that is unknown."""
    right, bottom, inch = ax.get_xlim()[1], ax.get_ylim()[0], canvas.per_inch(ax)
    place = np.array([[right, bottom]]) + inch * [-0.18, 0.19]
    step = _step_north(view, place)
    across, up = (0.0, 1.0) if step is None else step / inch
    needle = MarkerStyle(Affine2D().rotate(np.arctan2(-across, up)).transform(_NEEDLE))
    ax.plot(
        *place.T,
        marker=needle,
        markersize=16,
        markeredgewidth=0.3,
        markeredgecolor="white",
        color=canvas.INK,
        zorder=5,
    )
    x, y = place[0] - [0.11 * inch[0], 0]
    ax.text(x, y, "Grid N" if step is None else "N", ha="right", va="center", **_LETTERING)


def _step_north(view: View, place: Floats) -> Floats | None:
    """A short step to the north from a place on the map, if the map lies on the globe."""
    projection, order, northward = view.projection, view.orientation.order, np.array([0, 1e-4])
    if not view.is_own:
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
    across, up = np.meshgrid(*np.linspace(limits[:, 0], limits[:, 1], 41).T)
    grid = np.column_stack([across.ravel(), up.ravel()])
    seen = _degrees(projection, grid[np.hypot(*grid.T) < 2 * EARTH_RADIUS])
    low, high = seen.min(axis=0), seen.max(axis=0)
    lines = []
    for side, axis in enumerate((ax.xaxis, ax.yaxis)):
        length = canvas.inches(ax)[side]
        locator = _degree_locator(side, length, high[side] - low[side])
        values = np.asarray(locator.tick_values(low[side], high[side]))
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
    ax.add_collection(LineCollection(lines, zorder=0.5, **_GRATICULE), autolim=False)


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
