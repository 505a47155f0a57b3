"""The finds seen from the side."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import shapely
from matplotlib.axes import Axes

from archclust.core import Booleans, Floats
from archclust.data.columns import match_column
from archclust.errors import InputError, choose
from archclust.export import schemes
from archclust.export.masking import displayed, mask_note
from archclust.export.orientation import Orientation
from archclust.features.spatial.boundaries import read_line
from archclust.options import check, documented
from archclust.plot import canvas, symbols
from archclust.plot.maps.decorations import label_coordinates
from archclust.plot.maps.plan import WIDTH, lacks_plan
from archclust.plot.maps.view import View
from archclust.result import Clustering

#: In inches: the usual height, and the limits within which a given exaggeration changes it.
HEIGHT, LOWEST, TALLEST = 2.0, 0.7, 6.0


def lacks_section(result: Clustering) -> str | None:
    if lacks_plan(result) or not shapely.has_z(result.table.geometry.array).any():
        return "the locations have no heights. Read the table with z"
    return None


@documented
def section(
    result: Clustering,
    *,
    along: Literal["x", "y"] | None = None,
    section_line: Any = None,
    section_width: float | None = None,
    exaggeration: float | None = None,
    color_by: Hashable | None = None,
    grid_unit: str | None = None,
    mask: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the finds from the side: height against a map coordinate, or the way along a line.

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
    check(exaggeration=exaggeration, section_width=section_width)
    if section_line is None and section_width is not None:
        raise InputError("section_width needs section_line.")
    if section_line is not None and along is not None:
        raise InputError("Give along or section_line, not both.")
    color_by = color_by if color_by is None else match_column(result.table, color_by)
    result = displayed(result, mask, grid_unit)
    is_colored = color_by is not None and color_by in result.table
    scheme = schemes.of_column(result, color_by) if is_colored else schemes.of_clusters(result)
    projection, geometry = result.projection, result.table.geometry
    assert projection is not None
    places = replace(projection, use_z=True).places(geometry)
    located = np.flatnonzero(np.isfinite(places).all(axis=1))
    entries = symbols.absent(len(geometry) - len(located), "with no height")

    if section_line is None:
        view = View(projection, False)
        if projection.kind != "globe":
            view = View.fit(projection, geometry, Orientation.of(result))
        flat = view.points(geometry)[located]
        near = symbols.is_near(flat)
        side = int(np.ptp(flat[near], axis=0).argmax())
        if along is not None:
            side = view.orientation.order[choose({"x": 0, "y": 1}, along, "coordinate")]
        across, unit, name = flat[:, side], view.units[0], view.axis_names[side]
    else:
        line = projection.flatten(read_line(section_line, result.table))[0]
        across, beside = _along_line(line, projection.to_plane(places[located]), section_width)
        entries += symbols.absent(int((~beside).sum()), "off the line")
        located, across = located[beside], across[beside]
        near, unit, name = beside[beside], 1.0, f"From A toward B ({projection.unit})"

    points = np.column_stack([across, places[located, -1] / projection.z_scale])
    codes, height_unit = scheme.codes[located], projection.z_scale / unit
    near &= symbols.is_near(points[:, 1:])
    low, high = points[near].min(axis=0), points[near].max(axis=0)
    room = np.where(high > low, 0.05 * (high - low), 1.0)
    corners = np.array([low - room, high + room])
    slope = np.ptp(corners[:, 1]) * height_unit / np.ptp(corners[:, 0])
    height = np.clip(WIDTH * slope * exaggeration, LOWEST, TALLEST) if exaggeration else HEIGHT

    with canvas.drawing(ax, WIDTH, height) as ax:
        width, height = canvas.inches(ax)
        stretch = exaggeration or canvas.round_down(max(height / width / slope, 1))
        canvas.set_equal_view(ax, corners, aspect=stretch * height_unit)
        symbols.draw_rows(ax, points[near], codes[near], scheme=scheme)
        canvas.frame(ax)
        label_coordinates(ax.xaxis, width)
        canvas.plain_numbers(ax.yaxis, 5 if height > 1 else 3)
        remarks = ", ".join(filter(None, [projection.grid_unit, "coarsened" if mask else ""]))
        ax.set(xlabel=name, ylabel=f"z ({remarks})" if remarks else "z")
        entries = symbols.point_to_outliers(ax, points[~near], codes[~near], scheme) + entries
        if stretch != 1:
            entries.append(symbols.remark(f"Vertical exaggeration {canvas.number(stretch)}×"))
        if mask is not None:
            entries.append(symbols.remark(mask_note(result, mask).rstrip(".")))
        entries = symbols.class_entries(scheme, codes) + entries
        symbols.legend(ax, entries, title=scheme.name if is_colored else None)
    return ax


def _along_line(
    line: shapely.Geometry, plane: Floats, width: float | None
) -> tuple[Floats, Booleans]:
    """How far along the line each point lies, and which lie beside it and within the strip."""
    points = shapely.points(plane)
    reach = shapely.distance(line, points).max() + line.length if width is None else width / 2
    beside = shapely.intersects(line.buffer(reach, cap_style="flat"), points)
    if not beside.any():
        raise InputError("No row lies beside section_line. Give it in the layer's own coordinates.")
    return shapely.line_locate_point(line, points), beside
