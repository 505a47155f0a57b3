"""All that the web map draws and says, as JSON values: its popups, legends and overlays."""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.data import cells
from archclust.data.columns import id_column, match_column, match_columns
from archclust.data.spelling import as_text
from archclust.errors import InputError
from archclust.export import legends
from archclust.export.cluster_shapes import center_points, outlines, radius_circles, repaired
from archclust.export.masking import mask_note, masked
from archclust.export.webmap.locations import Json, Spots, geojson
from archclust.notes import Note
from archclust.result import Clustering
from archclust.wording import counted

MOST_ROWS = 200_000
#: With more clusters than this, their numbers and outlines start switched off.
MOST_LABELS = 30
MOST_CATEGORIES = 12
#: Steps of viridis, from light to dark.
RAMP = ("#fde725", "#7ad151", "#22a884", "#2a788e", "#414487", "#440154")
#: The analysed columns may add this many characters to the file.
ANALYSED_BUDGET = 2_000_000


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
    if result.projection is None:
        raise InputError(
            "A map needs locations, and this table has none. Read it with x= and y=, or join it "
            "to a layer of sites."
        )
    compared, extra = columns_of(result.table, compare), columns_of(result.table, popup)
    result = masked(result, mask)
    notes = [] if mask is None else [mask_note(result, mask)]
    if withheld := [name for name in dict.fromkeys(compared + extra) if name not in result.table]:
        notes.append(Note.of("withheld", names=withheld))
    compared, extra = ([n for n in names if n not in withheld] for names in (compared, extra))

    spots = Spots.of(result, most_rows)
    shown, frame = spots.rows, spots.frame
    columns, omitted = popup_columns(result, compared + extra, shown)
    membership = _membership(result, shown)
    remarks = {
        "Symbols grow where rows share a spot; a pie shows their mix.": spots.has_stacks,
        "The fainter a symbol, the weaker its membership.": membership,
        "Near the pole, the top of the map is not north.": frame.kind == "polar",
    }
    notes += [remark for remark, applies in remarks.items() if applies]
    return {
        "title": legends.subject(result),
        "verdict": legends.headline(result),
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


def _class(title: str, color: str, marker: str = "o", **looks: bool) -> Json:
    return {"title": title, "color": color, "marker": marker, **looks}


def _scheme(name: str, classes: list[Json], codes: Integers, shown: Integers) -> Json:
    """Classes with their sizes in the whole table, without the empty ones at the end."""
    sizes = np.bincount(codes, minlength=len(classes))
    renumbered = np.cumsum(sizes > 0) - 1
    return {
        "name": name,
        "classes": [
            c | {"size": int(size)} for c, size in zip(classes, sizes, strict=True) if size
        ],
        "codes": renumbered[codes[shown]].tolist(),
    }


def cluster_scheme(result: Clustering, shown: Integers) -> Json:
    """The clusters, noise and the rows left out, as classes of the legend."""
    classes = list(
        map(
            _class,
            legends.cluster_names(result),
            legends.colors(result.k),
            legends.markers(result.k),
        )
    )
    classes.append(_class(result.unclustered.capitalize(), legends.NOISE_COLOR, ".", behind=True))
    classes.append(_class("Left out", legends.NOISE_COLOR, hollow=True, behind=True))
    codes = result.row_codes
    return _scheme("Clusters", classes, np.where(codes < 0, result.k - codes - 1, codes), shown)


def criterion_scheme(result: Clustering, name: Hashable, shown: Integers) -> Json:
    """A column as classes of the legend: its commonest categories, or ranges of equal size."""
    table, missing_values = result.table, result.recipe.missing_values
    if cells.cell_type(table[name], missing_values) in ("number", "date"):
        rule = result.recipe.below_detection
        values = cells.numbers(table, name, missing_values=missing_values, below_detection=rule)
        classes, codes = _ranges(values)
    else:
        classes, codes = _commonest(cells.categories(table, name, missing_values=missing_values))
    codes = np.where(codes < 0, len(classes), codes)
    classes.append(_class("No value", legends.NOISE_COLOR, hollow=True, behind=True))
    return _scheme(str(name), classes, codes, shown)


def _ranges(values: Floats) -> tuple[list[Json], Integers]:
    known = np.sort(values[~np.isnan(values)])
    starts = np.unique(known)
    if len(starts) > len(RAMP):
        starts = np.unique(known[np.arange(len(RAMP)) * len(known) // len(RAMP)])
    steps = np.linspace(0, len(RAMP) - 1, len(starts)).round().astype(int)
    classes = []
    for step, (first, stop) in zip(
        steps, pairwise([*known.searchsorted(starts), len(known)]), strict=True
    ):
        ends = dict.fromkeys(f"{end:.10g}" for end in _shortened(known[[first, stop - 1]], 4))
        classes.append(_class(" to ".join(ends), RAMP[step]))
    return classes, np.where(np.isnan(values), -1, starts.searchsorted(values, "right") - 1)


def _commonest(categories: pd.Categorical) -> tuple[list[Json], Integers]:
    names = categories.categories
    sizes = np.bincount(categories.codes.astype(np.int64) + 1, minlength=len(names) + 1)[1:]
    count = len(names) if len(names) <= MOST_CATEGORIES else MOST_CATEGORIES - 1
    kept = np.sort(np.argsort(-sizes, kind="stable")[:count])
    classes = list(map(_class, names[kept], legends.colors(count), legends.markers(count)))
    classes.append(
        _class(counted(len(names) - count, "other value"), legends.LEFT_OUT_COLOR, behind=True)
    )
    codes = np.append(np.full(len(names), count), -1)
    codes[kept] = np.arange(count)
    return classes, codes[categories.codes]


def _shortened(values: Floats, digits: int) -> Floats:
    """Numbers as typed; those that were computed, and have endless decimals, to some digits."""
    with np.errstate(all="ignore"):
        decimals = np.maximum(digits - 1 - np.floor(np.log10(np.abs(values))), 1)
        typed = (np.round(values, 8) == values) | (decimals > 22)
        return np.where(typed, values, np.round(values * 10**decimals) / 10**decimals)


def json_numbers(values: Floats) -> list[float | None]:
    """Numbers as JSON writes them shortest: whole ones without decimals, and NaN as None."""
    missing, filled = np.isnan(values), np.nan_to_num(values)
    numbers = (filled if (filled % 1).any() else filled.astype(np.int64)).astype(object)
    numbers[missing] = None
    return numbers.tolist()


def _encoded(name: object, column: pd.Series) -> Json:
    """Numbers as they are, and other cells as text: by code where they repeat."""
    if column.dtype.kind in "iuf" and column.dtype != np.float32:
        values = column.to_numpy(np.float64, na_value=np.nan)
        if not (np.abs(values) >= 2**53).any():
            return {"name": str(name), "values": json_numbers(_shortened(values, 6))}
    if column.dtype in (object, np.float32):  # lists cannot be hashed, and 0.1 stays 0.1
        column = column.astype(str).mask(column.isna())
    codes, distinct = pd.factorize(column)
    levels = np.array([*(as_text(cell) or None for cell in distinct.tolist()), None], object)
    codes[codes < 0] = len(distinct)
    if 2 * len(levels) > len(column):
        return {"name": str(name), "values": levels[codes].tolist()}
    return {"name": str(name), "levels": levels.tolist(), "values": codes.tolist()}


def _analysed(result: Clustering, shown: Integers) -> Iterator[tuple[Hashable, pd.Series]]:
    table, recipe = result.table, result.recipe
    if "sequence" in result.settings:
        name = match_column(table, result.settings["sequence"])
        yield name, table[name].iloc[shown]
    if not recipe.neighborhoods:
        for variable in recipe.variables:
            column = table[variable.name].iloc[shown]
            # An assemblage is easier to read without the types that it lacks.
            yield variable.name, column.mask(column == 0) if recipe.traits.is_counts else column
        return
    if "cell_size" not in result.settings:
        name = match_column(table, result.settings["category"])
        yield name, table[name].iloc[shown]
    for variable, shares in zip(recipe.variables, result.prepared.rows.values.T, strict=True):
        around = pd.Series(shares.round(1), result.prepared.positions).reindex(shown)
        yield f"{variable.name} nearby (%)", around.mask(around == 0)


def popup_columns(
    result: Clustering, asked: Sequence[Hashable], shown: Integers
) -> tuple[list[Json], list[str]]:
    """The id, the columns asked for and those analysed, and a note if some of those do not fit."""
    table = result.table
    names = [name for name in dict.fromkeys([id_column(table), *asked]) if name is not None]
    columns = [_encoded(name, table[name].iloc[shown]) for name in names]
    status = result.status.iloc[shown]
    if (is_left_out := ~status.isin(["clustered", "noise", "background"])).any():
        columns.insert(0, _encoded("Reason", status.where(is_left_out)))
    room, omitted = ANALYSED_BUDGET, 0
    for name, column in _analysed(result, shown):
        if name in names:
            continue
        if room > 0:
            encoded = _encoded(name, column)
            room -= len(json.dumps(encoded, separators=(",", ":")))
            if room > 0:
                columns.append(encoded)
                continue
        omitted += 1
    remark = f"To keep the file small, popups leave out {counted(omitted, 'analysed column')}."
    return columns, [remark] if omitted else []
