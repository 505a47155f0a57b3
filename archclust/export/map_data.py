"""All that the web map draws and says, as plain JSON values."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from archclust.core.compiled import Integers
from archclust.data.columns import match_columns
from archclust.errors import InputError
from archclust.export.globe import repaired
from archclust.export.map_columns import (
    Json,
    cluster_scheme,
    criterion_scheme,
    json_numbers,
    popup_columns,
)
from archclust.export.map_frame import geojson
from archclust.export.map_spots import Spots
from archclust.export.masking import mask_note, masked, withheld_note
from archclust.export.shapes import center_points, outlines, radius_circles
from archclust.export.wording import headline, subject
from archclust.result import Clustering

MOST_ROWS = 200_000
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

    spots = Spots.of(result, most_rows)
    shown, frame = spots.rows, spots.frame
    columns, omitted = popup_columns(result, compared + extra, shown)
    membership = _membership(result, shown)
    notes += ["Symbols grow where rows share a spot; a pie shows their mix."] * spots.has_stacks
    notes += ["The fainter a symbol, the weaker its membership."] * bool(membership)
    notes += ["Near the pole, the top of the map is not north."] * (frame.kind == "polar")
    return {
        "title": subject(result),
        "verdict": headline(result),
        "sentence": result.test.sentence if result.test else "",
        "notes": [*notes, *spots.notes, *omitted],
        "view": spots.view(result.boundary, mask),
        "spots": spots.encoded(),
        "row_numbers": None if shown[-1] == len(shown) - 1 else (shown + 1).tolist(),
        "schemes": [
            cluster_scheme(result, shown),
            *(criterion_scheme(result, name, shown) for name in compared),
        ],
        "membership": membership,
        "columns": columns,
        "overlays": _overlays(result, spots),
    }


def _membership(result: Clustering, shown: Integers) -> list[float | None] | None:
    if result.membership is None:
        return None
    return json_numbers(np.round(100 * result.membership.to_numpy()[shown].max(axis=1)))


def _overlays(result: Clustering, spots: Spots) -> list[Json]:
    """The layers that can be switched. Clusters of attributes overlap, so theirs start off."""
    is_compact = result.recipe.kind == "location" and 1 < result.k <= MOST_LABELS
    is_mosaic = result.prepared.space.edges is not None and "connectivity" in result.settings
    has_medoids = result.medoid_positions is not None
    # A number goes beside its center where it would hide a medoid, a lone row or a stack.
    is_beside = has_medoids or len(spots.points) < 10 * result.k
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
        shapes = spots.frame.shapes(np.asarray(layer.geometry.array))
        # The two pieces of a polygon that was cut at 180° meet again here.
        geometries = geojson(shapes if kind == "centers" else repaired(shapes), spots.decimals)
        features = [
            {"code": None if kind == "boundary" else code, "label": code + 1, "geometry": geometry}
            for code, geometry in enumerate(geometries)
            if geometry and geometry.get("coordinates")
        ]
        overlay = {"kind": kind, "name": name, "shown": is_shown, "beside": is_beside}
        overlays += [overlay | {"features": features}] * bool(features)
    return overlays
