"""Giving a table its geometry, and checking the geometry that it has."""

import gc
import re
import warnings
from collections.abc import Hashable, Iterable
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from archclust.core import Booleans, Floats
from archclust.data.cells import MissingValues, holds_numbers, numbers
from archclust.data.columns import geometry_name, match_column, unused_name
from archclust.data.coordinates import parsing, plausibility
from archclust.data.coordinates.axes import Pair, height_name, named_axis, named_crs, usual_pairs
from archclust.data.coordinates.crs import crs_name, parse_crs
from archclust.data.coordinates.pairs import filled_pairs
from archclust.data.coordinates.plausibility import LocationError, OddCoordinates
from archclust.data.coordinates.shapes import Shapes, holds_shapes, shape_column, shapes_in
from archclust.data.coordinates.written import written_columns, written_form, written_points
from archclust.data.coordinates.zones import check_one_zone
from archclust.data.spelling import words
from archclust.errors import InputError
from archclust.notes import Note, collecting, note

SAMPLE = 500
#: Columns and WKT give the same place if they differ by less than this share of the layer's extent.
SAME_PLACE = 0.01
_NO_LOCATION = (
    "The table has no geometry, and no pair of columns with the usual names of coordinates. Name "
    "them with x and y when it is read, or join it to a layer of sites."
)


def locate(
    table: pd.DataFrame,
    *,
    x: Hashable | None = None,
    y: Hashable | None = None,
    z: Hashable | None = None,
    crs: Any = None,
    missing_values: MissingValues = (),
) -> pd.DataFrame:
    """Give a table its geometry, from coordinate columns or one column of whole locations.

    Parameters
    ----------
    x, y, z
        The coordinate columns. By default, the one pair with usual names. `x` or `y` alone names
        a column of WKT, of grid references, or of pairs that start with that axis.
    crs
        What the coordinates are in, or "local". It declares and never converts. By default,
        WGS 84 for longitude and latitude, and a local grid otherwise.

    Returns
    -------
    DataFrame
        A GeoDataFrame with every row and column, or the plain table if it has no location or
        several.
    """
    if (x is None) != (y is None):
        label = match_column(table, y if x is None else x)
        return _from_one_column(table, label, int(x is None), z, crs, missing_values)
    if x is not None:
        x, y = match_column(table, x), match_column(table, y)
        axis = named_axis(x)
        pair = Pair(x, y, height_name(table.columns.drop([x, y]), axis.rest if axis else ()))
        return _from_columns(table, pair, z, crs, missing_values)
    if geometry_name(table) is not None:
        return _from_layer(table, z, crs, missing_values)
    pairs = filled_pairs(table, missing_values, has_crs=crs is not None)
    if (label := shape_column(table)) is not None:
        if (layer := _from_shapes_or_pair(table, label, pairs, z, crs, missing_values)) is not None:
            return layer
        whole = [label]
    elif len(pairs) == 1:
        return _from_columns(table, pairs[0], z, crs, missing_values)
    elif len(whole := [] if pairs else written_columns(table)) == 1:
        return _from_one_column(table, whole[0], None, z, crs, missing_values)
    choices = [f"x={pair.x!r}, y={pair.y!r}" for pair in pairs] + [f"x={c!r} alone" for c in whole]
    if choices:
        note("several_pairs", pairs=choices)
    elif crs is not None:
        note("crs_unused")
    if z is not None:
        raise InputError(Note.of("several_pairs", pairs=choices) if choices else _NO_LOCATION)
    return table


def locate_if_possible(
    table: pd.DataFrame,
    tolerated: type[LocationError] = LocationError,
    missing_values: MissingValues = (),
) -> pd.DataFrame:
    """Locate a plain table, or leave it as it is and say why. Using its location will then fail."""
    try:
        with collecting(pass_on=True):
            return locate(table, missing_values=missing_values)
    except tolerated as error:
        if geometry_name(table) is not None:
            raise
        note("not_located", reason=str(error))
        return table


def require_location(
    table: pd.DataFrame, missing_values: MissingValues = (), otherwise: str = _NO_LOCATION
) -> gpd.GeoDataFrame:
    """Locate a table, or raise an `InputError`: which location to use, or `otherwise`."""
    with collecting(pass_on=True) as notes:
        layer = locate(table, missing_values=missing_values)
    if geometry_name(layer) is None:
        several = [one for one in notes if one.code == "several_pairs"]
        doubts = [one for one in notes if one.code == "not_coordinates"]
        raise InputError(" ".join(several or [otherwise, *doubts]))
    return layer


def _from_one_column(
    table: pd.DataFrame,
    label: Hashable,
    first: int | None,
    z: Hashable | None,
    crs: Any,
    missing_values: MissingValues,
) -> gpd.GeoDataFrame:
    if holds_shapes(table[label]):
        shapes, own_crs = shapes_in(table, label, missing_values)
        return _from_shapes(table, label, shapes, own_crs, z, crs, missing_values)
    if not written_form(table[label], is_named=True):
        raise InputError(
            f"Give both x and y. One alone must name a column of whole locations, and {label!r} "
            "holds no WKT, pairs of coordinates or British grid references."
        )
    points, own_crs = written_points(table, label, first, missing_values)
    shapes = _points(points[:, 0], points[:, 1], None, ~np.isnan(points.sum(axis=1)))
    if own_crs and crs is None:
        note("crs_from_cells", name=label, crs=crs_name(parse_crs(own_crs)))
    elif own_crs == "EPSG:4326" and not (np.abs(points) > 360).any():
        _refuse_projected(repr(label), parse_crs(crs))
    return _from_shapes(
        table, None, shapes, own_crs if crs is None else None, z, crs, missing_values
    )


def _from_shapes(
    table: pd.DataFrame,
    label: Hashable | None,
    shapes: Shapes,
    own_crs: Any,
    z: Hashable | None,
    crs: Any,
    missing_values: MissingValues,
) -> gpd.GeoDataFrame:
    if label is not None:
        note("geometry_column", name=label)
    if own_crs is None:
        _check_zones(table, shapely.bounds(shapes), crs)
    source = table.drop(columns=label) if label == "geometry" else table
    return _from_layer(with_geometry(source, shapes, own_crs), z, crs, missing_values)


def _from_shapes_or_pair(
    table: pd.DataFrame,
    label: Hashable,
    pairs: list[Pair],
    z: Hashable | None,
    crs: Any,
    missing_values: MissingValues,
) -> gpd.GeoDataFrame | None:
    """WKT beside a pair is one location if they agree, and one of them has every row. Else None."""
    shapes, own_crs = shapes_in(table, label, missing_values)
    if not pairs or table[label].dtype.name == "geometry":
        return _from_shapes(table, label, shapes, own_crs, z, crs, missing_values)
    if len(pairs) > 1:
        return None
    with collecting():
        points = np.column_stack(_pair_values(table, pairs[0], crs, missing_values))
    bounds = shapely.bounds(shapes)
    in_pair, in_shapes = ~np.isnan(points.sum(axis=1)), ~np.isnan(bounds[:, 0])
    slack = SAME_PLACE * np.ptp(bounds[in_shapes].reshape(-1, 2), 0).max() if in_shapes.any() else 0
    if ((points < bounds[:, :2] - slack) | (points > bounds[:, 2:] + slack)).any():
        return None
    are_points = not (shapely.get_type_id(shapes) > 0).any()
    has_all = in_shapes[in_pair].all()
    if are_points and in_pair[in_shapes].all() and not (own_crs and has_all):
        return _from_columns(table, pairs[0], z, own_crs if crs is None else crs, missing_values)
    if not has_all:
        return None
    if own_crs is None and crs is None:
        own_crs = named_crs(pairs[0].x, pairs[0].y)
    return _from_shapes(table, label, shapes, own_crs, z, crs, missing_values)


def _pair_values(
    table: pd.DataFrame, pair: Pair, crs: Any, missing_values: MissingValues
) -> list[Floats]:
    system = parse_crs(crs)
    in_degrees = None if crs is None else system is not None and system.is_geographic
    try:
        return [parsing.coordinate_values(table, c, missing_values, in_degrees) for c in pair[:2]]
    except InputError as error:
        raise OddCoordinates(f"{error} For coordinates, do so when the file is read.") from None


def _check_zones(table: pd.DataFrame, bounds: Floats, crs: Any) -> None:
    if (system := parse_crs(crs)) is not None or crs is None:
        check_one_zone(table, bounds[:, :2], system)


def _refuse_projected(names: str, system: CRS | None) -> None:
    if system is not None and system.is_projected:
        raise InputError(
            f"The coordinates in {names} are degrees, but {crs_name(system)} is projected. "
            "crs says what the coordinates are in, and does not convert them: leave it out."
        )


def _from_columns(
    table: pd.DataFrame, pair: Pair, z: Hashable | None, crs: Any, missing_values: MissingValues
) -> gpd.GeoDataFrame:
    if pair.x == pair.y:
        raise InputError(f"x and y are both {pair.x!r}. Name two different columns.")
    east, north = _pair_values(table, pair, crs, missing_values)
    height, label = None, pair.z if z is None else match_column(table, z)
    if label is not None:
        try:
            height = numbers(table, label, missing_values=missing_values)
        except InputError as error:
            if z is not None:
                raise
            note("not_height", name=label, reason=str(error))
    bounds = np.array([east, north, east, north]).T
    placed = ~(np.isnan(east) | np.isnan(north))
    bounds[~placed] = np.nan
    sources = f"x from {pair.x!r}, y from {pair.y!r}"
    note("coordinates", sources=sources if height is None else f"{sources}, z from {label!r}")
    system = _column_crs(table, pair, crs, bounds)
    plausibility.check_degrees(table, bounds, system)
    swap = f"give x={pair.y!r}, y={pair.x!r}"
    plausibility.check_axis_order(bounds, system, swap, is_declared=True)
    return with_geometry(table, _points(east, north, height, placed), system)


def _column_crs(table: pd.DataFrame, pair: Pair, crs: Any, bounds: Floats) -> CRS | None:
    """The CRS of a pair of columns: the user's, or the one that their names imply."""
    axes = [named_axis(label) for label in pair[:2]]
    implied = named_crs(pair.x, pair.y)
    swapped = [axis and axis.axis for axis in axes] == [1, 0]
    if swapped and implied == "EPSG:4326":
        raise InputError(f"x is the longitude and y the latitude: give x={pair.y!r}, y={pair.x!r}.")
    small = not ((np.abs(bounds[:, 0]) > 180) | (np.abs(bounds[:, 1]) > 90)).any()
    if small and ("wgs" in words(pair.x) or parsing.is_angular(table[pair.x])):
        implied = "EPSG:4326"
    for label, side in ((pair.x, "west"), (pair.y, "south")):
        if side in words(label):
            note("mirrored", name=label, side=side)
    _check_zones(table, bounds, implied if crs is None else crs)
    if crs is None:
        system = parse_crs(implied)
        if system is None:
            plausibility.check_one_grid(table, bounds[:, :2])
        else:
            note("crs_from_names", crs=crs_name(system))
        return system
    system = parse_crs(crs)
    if implied == "EPSG:4326" and small:
        _refuse_projected(f"{pair.x!r} and {pair.y!r}", system)
    return system


def _points(east: Floats, north: Floats, height: Floats | None, placed: Booleans) -> Shapes:
    height = np.full(len(east), np.nan) if height is None else height
    raised = placed & ~np.isnan(height)
    points = np.full(len(east), None, dtype=object)
    was_enabled = gc.isenabled()
    gc.disable()  # points hold no cycles, and searching a million for some quadruples the time
    try:
        for rows, axes in ((placed & ~raised, [east, north]), (raised, [east, north, height])):
            if rows.any():
                points[rows] = shapely.points(np.column_stack(axes)[rows])
    finally:
        if was_enabled:
            gc.enable()
    return points


def with_geometry(table: pd.DataFrame, shapes: Any, crs: Any) -> gpd.GeoDataFrame:
    """The table as a layer of these shapely objects."""
    plain = pd.DataFrame(table).copy(deep=False)
    if (old := geometry_name(table)) is not None:
        plain = plain.drop(columns=old)
        note("geometry_replaced")
    if "geometry" in plain.columns:
        name = unused_name("geometry_text", plain.columns)
        plain = plain.rename(columns={"geometry": name})
        note("geometry_renamed", name=name)
    # A wide table is read as one block for each column, and pandas warns when one more is added.
    with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
        plain["geometry"] = gpd.array.GeometryArray(np.asarray(shapes, object), crs=crs)
    return gpd.GeoDataFrame(plain, copy=False)


def _from_layer(
    layer: gpd.GeoDataFrame, z: Hashable | None, crs: Any, missing_values: MissingValues
) -> gpd.GeoDataFrame:
    if crs is not None and (system := parse_crs(crs)) != layer.crs:
        if layer.crs is not None:
            note("crs_overridden", stated=crs_name(layer.crs), crs=crs_name(system))
        layer = layer.set_crs(system, allow_override=True)
    shapes = np.asarray(layer.geometry.array)
    bounds = shapely.bounds(shapes)
    placed = np.isfinite(bounds).all(axis=1)
    bounds[~placed] = np.nan
    changed = shapely.is_geometry(shapes[~placed]).any()  # empty, or made from NaN
    if z is not None:
        if (shapely.get_type_id(shapes[placed]) != 0).any():
            raise InputError("z can be given only for points, and this layer has other shapes.")
        height = numbers(layer, z, missing_values=missing_values)
        shapes = _points(bounds[:, 0], bounds[:, 1], height, placed)
    if changed or z is not None:
        layer = layer.copy()
        layer[geometry_name(layer)] = gpd.array.from_shapely(shapes.copy(), layer.crs)
        layer.loc[~placed, geometry_name(layer)] = None
    plausibility.check_degrees(layer, bounds, layer.crs)
    swap = "swap them, as QGIS's tool 'Swap X and Y coordinates' does"
    plausibility.check_axis_order(bounds, layer.crs, swap, is_declared=crs is not None)
    return layer


def coordinate_columns(table: pd.DataFrame) -> tuple[Any, ...]:
    """The (x, y) or (x, y, z) columns that a table's points were made from, or ().

    A layer's are recognized by their values, a plain table's by their names.
    """
    if geometry_name(table) is None:
        with collecting():
            pairs = filled_pairs(table, ())
        return tuple(label for label in pairs[0] if label is not None) if len(pairs) == 1 else ()
    shapes = np.asarray(table.geometry.array)
    rows = np.flatnonzero(~shapely.is_missing(shapes))
    rows = rows[:: len(rows) // SAMPLE + 1]
    rows = rows[~shapely.is_empty(shapes[rows])]
    if not len(rows) or (shapely.get_type_id(shapes[rows]) != 0).any():
        return ()
    repeated = table.columns.duplicated(keep=False)
    labels = [label for label in table.columns[~repeated] if label != geometry_name(table)]
    by_name = sorted(labels, key=lambda label: named_axis(label) is None)
    found: list[Any] = []
    for axis in shapely.get_coordinates(shapes[rows], include_z=True).T:
        known = ~np.isnan(axis)
        free = [label for label in by_name if label not in found] if known.any() else []
        label = next((c for c in free if _holds(table[c].iloc[rows[known]], axis[known])), None)
        if label is None:
            break
        found.append(label)
    if len(found) == 2:  # a layer of flat points may keep its heights in a column
        found += [pair.z for pair in usual_pairs(labels) if list(pair[:2]) == found]
    return tuple(label for label in found if label is not None) if len(found) >= 2 else ()


def _holds(column: pd.Series, axis: Floats) -> bool:
    if not holds_numbers(column):
        filled = column.dropna().iloc[:5]
        if not any(re.match(r"\W*[NSEW]?\W*\d", str(cell)) for cell in filled):
            return False  # Words, which would take long to fail as numbers.
    in_degrees = bool((np.abs(axis) <= 360).all())
    try:
        with collecting():
            values = parsing.coordinate_values(column.to_frame(), column.name, (), in_degrees)
    except InputError:
        return False
    return np.allclose(values, axis, 1e-12, 1e-9)


def coordinate_pair(table: pd.DataFrame, names: Iterable[Hashable]) -> Pair | None:
    """The (x, y, z or None) that two or three names make in any order, if they are usual ones."""
    labels = {match_column(table, name) for name in names}
    for pair in usual_pairs(table.columns):
        rest = labels - {pair.x, pair.y}
        if len(rest) == len(labels) - 2 and (not rest or rest == {pair.z}):
            return pair if rest else pair._replace(z=None)
    return None
