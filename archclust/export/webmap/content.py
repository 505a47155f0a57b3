"""All that the web map draws and says, as JSON values: its rows, legends and overlays."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from archclust.analyses.each import EachClustering
from archclust.analyses.hot_spots import HotSpots, as_clustering
from archclust.core import Integers
from archclust.data.columns import id_column, match_columns
from archclust.errors import InputError
from archclust.evaluation.criteria.radiocarbon import Radiocarbon
from archclust.evaluation.description import rivals
from archclust.export import legends, schemes
from archclust.export.backdrops.own_layers import read_backdrops
from archclust.export.cluster_shapes import center_points, outlines, radius_circles, repaired
from archclust.export.masking import discreet_groups, displayed, mask_note
from archclust.export.schemes import Scheme
from archclust.export.webmap.ground import ground_data
from archclust.export.webmap.locations import Json, Spots, geojson
from archclust.export.webmap.popups import json_numbers, popup_columns, site_name
from archclust.notes import Note
from archclust.result import Clustering, require_result

MOST_ROWS = 200_000
#: With more clusters than this, their numbers and outlines start switched off.
MOST_LABELS = 30
_COLUMN_OPTIONS = ("compare", "popup", "label", "color_by")


def as_list(items: Any) -> list[Any]:
    """One item, several or None, as a list."""
    if items is None:
        return []
    is_several = isinstance(items, Iterable) and not isinstance(items, str | pd.Series | np.ndarray)
    return list(items) if is_several else [items]


def columns_of(table: pd.DataFrame, items: Any) -> list[Hashable]:
    """The table's attribute columns that names, or comparisons, stand for."""
    names: list[Hashable] = []
    for item in as_list(items):
        if isinstance(item, str) and item not in table:
            names += item.split("..")  # the two ends of a date range
        elif isinstance(item, Radiocarbon):
            names += [item.age, item.error]
        else:
            names += getattr(item, "columns", item if isinstance(item, tuple) else [item])
    geometry = getattr(table, "active_geometry_name", None)
    return [name for name in match_columns(table, names) if name != geometry]


class MapOptions(NamedTuple):
    """The keywords of `explore`."""

    compare: Any = ()
    popup: Any = ()
    mask: float | None = None
    tiles: Any = None
    backdrop: Any = None
    borders: bool = False
    label: Hashable | None = None
    color_by: Hashable | None = None
    grid_unit: str | None = None


def map_data(source: Any, options: MapOptions, most_rows: int = MOST_ROWS) -> Json:
    """What `assets/map.js` needs, but for the basemaps."""
    each = discreet_groups(source, options.mask) if isinstance(source, EachClustering) else None
    result = each.whole if each else as_clustering(source)
    require_result(result, "explore")
    if isinstance(source, HotSpots):
        options = options._replace(popup=[*as_list(options.popup), "z", "p_adjusted"])
    if result.projection is None:
        raise InputError(
            "A map needs locations, and this table has none. Read it with x= and y=, or join it "
            "to a layer of sites."
        )
    backdrops = read_backdrops(options.backdrop, result.table)
    shown = displayed(result, options.mask, options.grid_unit)
    spots = Spots.of(shown, most_rows)
    view = spots.view(shown.boundary, options.mask)
    ground = ground_data(spots.frame, view, backdrops, options.borders, options.mask)
    if each is None:
        return {"view": view, **ground, **_clusters(result, shown, spots, options)}
    asked = {name: columns_of(result.table, getattr(options, name)) for name in _COLUMN_OPTIONS}
    parts = []
    for value, own in each.results.items():
        if not own.table.is_empty.all() and own.table.geometry.notna().any():
            kept: dict[str, Any] = {
                name: [c for c in names if c in own.table] for name, names in asked.items()
            }
            shown = displayed(own, options.mask, options.grid_unit)
            share = max(most_rows * len(own.table) // len(result.table), 100)
            spots = Spots.of(shown, share, spots.frame)
            part = _clusters(own, shown, spots, options._replace(**kept))
            numbers = np.flatnonzero(each.rows[value])[spots.rows] + 1
            parts.append(part | {"name": str(value), "row_numbers": numbers.tolist()})
    ground["ground_notes"] += [one for one in each.notes if one.code == "not_analysed"]
    title = f"Clusters of each {each.column}"
    return {"view": view, **ground, "title": title, "switch": str(each.column), "parts": parts}


def _clusters(result: Clustering, shown: Clustering, spots: Spots, options: MapOptions) -> Json:
    """The rows of one result, with their legend."""
    coloring = columns_of(result.table, options.color_by)
    compared = list(dict.fromkeys(columns_of(result.table, options.compare) + coloring))
    extra = columns_of(result.table, options.label) + columns_of(result.table, options.popup)
    notes = [] if options.mask is None else [mask_note(shown, options.mask)]
    if withheld := [name for name in dict.fromkeys(compared + extra) if name not in shown.table]:
        notes.append(Note.of("withheld", names=withheld))
    compared, extra = ([n for n in names if n not in withheld] for names in (compared, extra))
    rows = spots.rows
    names = [id_column(shown.table), None if options.mask else site_name(shown), *extra]
    names = [name for name in dict.fromkeys(names) if name is not None]
    columns, omitted = popup_columns(shown, names, compared, rows)
    membership = _membership(shown, rows)
    rival = np.full(1, -1) if result.display else rivals(result, rows)
    remarks = {
        "Symbols grow where rows share a spot; a pie shows their mix.": spots.has_stacks,
        "The fainter a symbol, the weaker its membership.": membership,
        "Near the pole, the top of the map is not north.": spots.frame.kind == "polar",
    }
    notes += [remark for remark, applies in remarks.items() if applies]
    clusters = schemes.of_clusters(shown)
    others = [schemes.of_column(shown, name) for name in compared]
    return {
        "title": legends.subject(shown),
        "verdict": legends.headline(shown),
        "sentence": shown.test.sentence if shown.test else "",
        "notes": [*notes, *spots.notes, *omitted],
        "spots": spots.encoded(),
        "row_numbers": None if rows[-1] == len(rows) - 1 else (rows + 1).tolist(),
        "schemes": [_encoded(scheme, clusters, rows) for scheme in (clusters, *others)],
        "coloring": next((1 + at for at, name in enumerate(compared) if name in coloring), 0),
        "membership": membership,
        "rivals": (rival + 1).tolist() if rival.max() >= 0 else None,
        "columns": columns,
        "overlays": _overlays(shown, spots),
    }


def _classes(scheme: Scheme) -> tuple[list[Json], Integers]:
    """The classes that have rows, with their sizes in the whole table; and each row's."""
    looks = zip(scheme.titles, scheme.colors, scheme.markers, strict=True)
    classes: list[Json] = [{"title": t, "color": c, "marker": m} for t, c, m in looks]
    codes = np.where(scheme.codes < 0, len(classes) - scheme.codes - 1, scheme.codes)
    apart = {"color": legends.NOISE_COLOR, "behind": True}
    classes.append({"title": scheme.noise, "marker": ".", **apart})
    classes.append({"title": scheme.left_out, "marker": "o", "hollow": True, **apart})
    sizes = np.bincount(codes, minlength=len(classes))
    held = [one | {"size": int(size)} for one, size in zip(classes, sizes, strict=True) if size]
    return held, (np.cumsum(sizes > 0) - 1)[codes]


def _encoded(scheme: Scheme, clusters: Scheme, shown: Integers) -> Json:
    """`by_cluster` counts the whole table, so that the legend is right where rows are thinned."""
    classes, codes = _classes(scheme)
    encoded = {"name": scheme.name, "classes": classes, "codes": codes[shown].tolist()}
    if scheme is clusters:
        return encoded
    groups, of_row = _classes(clusters)
    counts = np.bincount(of_row * len(classes) + codes, minlength=len(groups) * len(classes))
    return encoded | {"by_cluster": counts.reshape(len(groups), -1).tolist()}


def _membership(result: Clustering, shown: Integers) -> list[float | None] | None:
    if result.membership is None:
        return None
    return json_numbers(np.round(100 * result.membership.to_numpy()[shown].max(axis=1)))


def _overlays(result: Clustering, spots: Spots) -> list[Json]:
    """The layers that can be switched. Clusters of attributes overlap, so theirs start off."""
    if result.display:
        return []
    is_compact = result.recipe.is_location and 1 < result.k <= MOST_LABELS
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
        if features:
            overlay = {"kind": kind, "name": name, "shown": is_shown, "beside": is_beside}
            overlays.append(overlay | {"features": features})
    return overlays
