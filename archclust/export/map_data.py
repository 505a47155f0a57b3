"""All that the web map draws and says, as plain JSON values."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import shapely

from archclust.core.compiled import Floats, Integers
from archclust.data.columns import match_columns
from archclust.data.outliers import far_outliers
from archclust.errors import InputError, counted
from archclust.export.map_columns import (
    Json,
    cluster_codes,
    cluster_scheme,
    criterion_scheme,
    popup_columns,
)
from archclust.export.map_frame import Frame, anchors, decimals_for
from archclust.export.masking import mask_note, masked, withheld_note
from archclust.export.shapes import center_points, outlines, radius_circles
from archclust.export.wording import headline, subject
from archclust.features.location import Shapes
from archclust.result import Clustering

MOST_ROWS = 200_000
#: Where rows are thinned, a class keeps at least this many, or all that it has.
FEWEST_OF_A_CLASS = 50
#: With more clusters than this, their numbers and outlines start switched off.
MOST_LABELS = 30


def as_list(items: Any) -> list[Any]:
    """One item, several or None, as a list."""
    if items is None:
        return []
    is_several = isinstance(items, Iterable) and not isinstance(items, str | pd.Series | np.ndarray)
    return list(items) if is_several else [items]


def columns_of(table: pd.DataFrame, items: Any) -> list[Hashable]:
    """The table's attribute columns that names, or comparisons, stand for."""
    names = []
    for item in as_list(items):
        if isinstance(item, str) and item not in table:
            names += item.split("..")  # the two ends of a date range
        else:
            names += getattr(item, "columns", item if isinstance(item, tuple) else [item])
    geometry = getattr(table, "active_geometry_name", None)
    return [name for name in match_columns(table, names) if name != geometry]


def map_data(
    result: Clustering, compare: Any, popup: Any, mask: float | None, most_rows: int = MOST_ROWS
) -> Json:
    """What `assets/map.js` needs, but for the basemaps."""
    if result.ground is None:
        raise InputError(
            "A map needs locations, and this table has none. Read it with x= and y=, or join it "
            "to a layer of sites."
        )
    compared, extra = columns_of(result.table, compare), columns_of(result.table, popup)
    result = masked(result, mask)
    notes = [] if mask is None else [mask_note(result, mask)]
    if withheld := [name for name in dict.fromkeys(compared + extra) if name not in result.table]:
        notes.append(withheld_note(withheld))
    compared, extra = ([n for n in names if n not in withheld] for names in (compared, extra))

    shown, frame, points, said = _rows_shown(result, most_rows)
    strays = far_outliers(points)
    decimals = decimals_for(points[~strays])
    shapes = np.asarray(result.table.geometry.array)[shown]
    spots = _spots(shapes, points, frame, decimals)
    columns, omitted = popup_columns(result, compared + extra, shown)
    membership = _membership(result, shown)
    notes += ["Symbols grow where rows share a spot; a pie shows their mix."] * ("of_row" in spots)
    notes += ["The fainter a symbol, the weaker its membership."] * bool(membership)
    notes += ["Near the pole, the top of the map is not north."] * (frame.kind == "polar")
    return {
        "title": subject(result),
        "verdict": headline(result),
        "sentence": result.test.sentence if result.test else "",
        "notes": notes + said + omitted,
        "view": _view(result, frame, shapes, points, strays, mask),
        "spots": spots,
        "row_numbers": None if shown[-1] == len(shown) - 1 else (shown + 1).tolist(),
        "schemes": [
            cluster_scheme(result, shown),
            *(criterion_scheme(result, name, shown) for name in compared),
        ],
        "membership": membership,
        "columns": columns,
        "overlays": _overlays(result, frame, decimals),
    }


def _rows_shown(result: Clustering, most_rows: int) -> tuple[Integers, Frame, Floats, list[str]]:
    """The rows on the map, its frame, their points in it, and notes about the other rows."""
    assert result.ground is not None
    shapes = np.asarray(result.table.geometry.array)
    located = np.flatnonzero(~shapely.is_missing(shapes) & ~shapely.is_empty(shapes))
    shown = located[_thinned(cluster_codes(result)[located], most_rows)]
    notes = []
    if len(shown) < len(located):
        notes.append(
            f"A random {len(shown):,} of {len(located):,} rows are drawn. Sizes, centers and "
            "outlines are those of all."
        )
    coordinates = anchors(result.table.geometry.iloc[shown])[:, :2]
    # The middle of a bent line or polygon may lie outside it.
    is_shape = shapely.get_dimensions(shapes[shown]) > 0
    inside = shapely.point_on_surface(shapes[shown[is_shape]])
    coordinates[is_shape] = shapely.bounds(inside)[:, :2]
    frame = Frame.fit(result.ground, coordinates)
    points = frame.points(coordinates)
    placed = np.isfinite(points).all(axis=1)
    if not placed.any():
        raise InputError("No row has a location that can be put on a map.")
    if absent := len(shapes) - len(located) + int((~placed).sum()):
        notes.append(f"Not drawn, for want of a location: {counted(absent, 'row')}.")
    return shown[placed], frame, points[placed], notes


def _thinned(codes: Integers, most: int) -> Integers:
    """About `most` rows at random, ascending, in which no small class is lost."""
    if len(codes) <= most:
        return np.arange(len(codes))
    sizes = np.bincount(codes)
    fewest = min(FEWEST_OF_A_CLASS, most / len(sizes))
    chances = np.maximum(most / len(codes), fewest / np.maximum(sizes, 1))
    return np.flatnonzero(np.random.default_rng(0).random(len(codes)) < chances[codes])


def _spots(shapes: Shapes, points: Floats, frame: Frame, decimals: int) -> Json:
    """The distinct points and shapes, in whole steps from an origin, and each row's."""
    origin = np.round(np.median(points, axis=0), decimals)
    steps = np.round((points - origin) * 10.0**decimals)
    keys = pd.factorize(steps[:, 0] + 1j * steps[:, 1])[0]
    is_shape = shapely.get_type_id(shapes) != shapely.GeometryType.POINT
    keys[is_shape] = -1 - pd.factorize(shapely.to_wkb(shapes[is_shape]))[0]
    of_row = pd.factorize(keys)[0]
    firsts = np.unique(of_row, return_index=True)[1]
    drawn = np.flatnonzero(is_shape[firsts])
    # Large shapes first, so that they cover no small one.
    drawn = drawn[np.argsort(-shapely.area(shapes[firsts[drawn]]), kind="stable")]
    geometries = frame.geojson(shapes[firsts[drawn]], decimals)
    spots = {
        "origin": origin.tolist(),
        "step": 10.0**-decimals,
        "x": list(map(int, steps[firsts, 0].tolist())),
        "y": list(map(int, steps[firsts, 1].tolist())),
        "shapes": [pair for pair in zip(drawn.tolist(), geometries, strict=True) if pair[1]],
    }
    return spots if len(firsts) == len(of_row) else spots | {"of_row": of_row.tolist()}


def _membership(result: Clustering, shown: Integers) -> list[int | None] | None:
    if result.membership is None:
        return None
    strongest = 100 * result.membership.to_numpy()[shown].max(axis=1)
    whole = np.nan_to_num(strongest).round().astype(int)
    return np.where(np.isnan(strongest), None, whole).tolist()  # type: ignore[call-overload]


def _view(
    result: Clustering,
    frame: Frame,
    shapes: Shapes,
    points: Floats,
    strays: Any,
    mask: float | None,
) -> Json:
    """The first view, which leaves far strays out, and the view of everything."""
    near = shapes[~strays]
    near = near[shapely.get_type_id(near) != shapely.GeometryType.POINT]
    core = np.vstack([points[~strays], frame.points(shapely.get_coordinates(near))])
    edge = np.empty((0, 2))
    if result.boundary is not None:
        edge = frame.points(shapely.get_coordinates(result.boundary.array))
    # A single spot is shown with some ground around it.
    least = 0.0 if np.ptp(core, axis=0).any() else 4 * (mask or 10.0)
    least /= 111_000 if frame.kind == "degrees" else 1
    return {
        "first": _bounds(np.vstack([core, edge]), least),
        "everything": _bounds(np.vstack([core, edge, points]), least),
        "strays": f"Far from the rest: {counted(strays.sum(), 'row')}." if strays.any() else "",
        "frame": frame.kind,
        "unit": frame.ground.unit,
    }


def _bounds(points: Floats, least_width: float) -> list[list[float]]:
    points = points[np.isfinite(points).all(axis=1), ::-1]
    low, high = points.min(axis=0) - least_width / 2, points.max(axis=0) + least_width / 2
    # Rounded outward, so that the corners are no row's coordinates.
    step = 10 ** np.floor(np.log10((high - low).max() / 100))
    corners = [np.floor(low / step) * step, np.ceil(high / step) * step]
    return np.round(corners, 12).tolist()


def _overlays(result: Clustering, frame: Frame, decimals: int) -> list[Json]:
    """The layers that can be switched. Clusters of attributes overlap, so theirs start off."""
    is_compact = result.recipe.kind == "location" and 1 < result.k <= MOST_LABELS
    is_mosaic = result.prepared.space.edges is not None and "connectivity" in result.settings
    has_medoids = result.medoid_positions is not None
    layers = [
        ("outlines", "Outlines", outlines(result), is_compact or is_mosaic),
        ("circles", "RMS circles", radius_circles(result), False),
        (
            "centers",
            "Medoids" if has_medoids else "Centers",
            center_points(result),
            is_compact or (has_medoids and 1 < result.k <= MOST_LABELS),
        ),
        ("boundary", "Boundary", result.boundary, True),
    ]
    overlays = []
    for kind, name, layer, is_shown in layers:
        if layer is None:
            continue
        geometries = frame.geojson(np.asarray(layer.geometry.array), decimals)
        features = [
            {"code": None if kind == "boundary" else code, "label": code + 1, "geometry": geometry}
            for code, geometry in enumerate(geometries)
            if geometry
        ]
        overlay = {"kind": kind, "name": name, "shown": is_shown, "beside": has_medoids}
        overlays += [overlay | {"features": features}] * bool(features)
    return overlays
