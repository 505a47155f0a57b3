"""Giving each artifact the columns of its site."""

import re
from collections.abc import Callable, Hashable
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.core import Booleans, Integers
from archclust.data.cells import distinct_cells, keyed_cells
from archclust.data.columns import geometry_name, match_column, name_rows, unused_name
from archclust.data.coordinates.crs import align
from archclust.data.coordinates.locating import locate, locate_if_possible, require_location
from archclust.data.spelling import as_text, folded
from archclust.errors import InputError
from archclust.notes import carried, carrying, collecting, note, warn
from archclust.wording import listed

Key = Hashable | tuple[Hashable, Hashable] | list[Hashable] | None
STATUS = "join_status"
NO_SITE = -1


def join(artifacts: pd.DataFrame, sites: pd.DataFrame, *, on: Key = None) -> pd.DataFrame:
    """Give each artifact the columns of its site and, unless it has its own, the site's geometry.

    Parameters
    ----------
    artifacts, sites
        Tables or layers.
    on
        The key column of both, or a pair of names (the artifacts' first). Keys match without
        regard to case or spaces, and 12 matches "12". With none, an artifact belongs to the
        polygon that it lies within; if there are several, to the smallest.

    Returns
    -------
    DataFrame or GeoDataFrame
        Every artifact once, in order and on its index. `join_status` is "matched" or "no site".
        A site's column whose name is taken gets "_site" added.

    Warns
    -----
    DataWarning
        If some artifacts have no site.
    """

    for role, table in (("artifacts", artifacts), ("sites", sites)):
        if not isinstance(table, pd.DataFrame):
            raise InputError(f"{role} must be a table, such as `read` returns.")
    of_sites = [one.reworded(f"Sites: {one}") for one in carried(sites)]
    with collecting() as notes:
        table = _joined(artifacts, sites, on)
    warn(notes)
    return carrying(table, [*carried(artifacts), *of_sites, *notes])


def join_with_polygons(artifacts: pd.DataFrame, sites: pd.DataFrame) -> pd.DataFrame:
    """As `join` without a key, but each artifact takes the shape of the polygon that holds it."""
    number = unused_name("polygon", [*artifacts.columns, *sites.columns])
    table = join(artifacts, sites.assign(**{number: np.arange(len(sites))}))
    rows = table.pop(number).to_numpy(int, na_value=NO_SITE)
    polygons = align(require_location(sites), table).geometry.array
    table[geometry_name(table)] = polygons.take(rows, allow_fill=True)
    return table


def _joined(artifacts: pd.DataFrame, sites: pd.DataFrame, on: Key) -> pd.DataFrame:
    if on is None:
        if any(geometry_name(_located(table)) is None for table in (artifacts, sites)):
            raise InputError(
                "Without on, artifacts are joined to the polygon that they lie within, so both "
                "tables need geometry. Give the column that they share as on."
            )
        artifacts, sites = require_location(artifacts), require_location(sites)
        rows = _within(artifacts, sites)
    else:
        ours, theirs = _keys(artifacts, sites, on)
        rows = _by_key(artifacts, ours, sites, theirs)
        if geometry_name(sites) is None:
            sites = locate_if_possible(sites)
        if geometry_name(sites) is not None:  # Its shapes must not stand in for faulty points.
            artifacts = _located(artifacts)
        elif geometry_name(artifacts) is None:
            with collecting():
                artifacts = locate_if_possible(artifacts)
        if folded(ours) == folded(theirs):
            sites = sites.drop(columns=theirs)
    return _combine(artifacts, sites, rows)


def _located(table: pd.DataFrame) -> pd.DataFrame:
    return table if geometry_name(table) is not None else locate(table)


def _keys(artifacts: pd.DataFrame, sites: pd.DataFrame, on: Key) -> tuple[Any, Any]:
    names = list(on) if isinstance(on, tuple | list) else [on]
    if len(names) not in (1, 2):
        raise InputError(f"on must be one name, or the artifacts' and the sites', not {on!r}.")
    labels = []
    for role, table, name in (("artifacts", artifacts, names[0]), ("sites", sites, names[-1])):
        try:
            labels.append(match_column(table, name))
        except InputError as error:
            raise InputError(f"Among the {role}: {error}") from None
    return labels[0], labels[1]


def _key_texts(column: pd.Series, spelled: Callable[[str], str]) -> tuple[Integers, pd.Index]:
    """Each row's code, and each code's key; None where the cell is empty."""
    cells = distinct_cells(column)
    keys = [re.sub(r"^(-?\d+)\.0$", r"\1", spelled(text)) or None for text in cells.typed]
    return cells.codes, pd.Index(keys, dtype=object)


def _by_key(
    artifacts: pd.DataFrame, ours: Hashable, sites: pd.DataFrame, theirs: Hashable
) -> Integers:
    """The position of each artifact's site."""
    rows = np.full(len(artifacts), NO_SITE)
    # An exact spelling comes first, so that sites "1a" and "1A" can both be matched.
    for spelled in (str.strip, folded):
        codes, keys = _key_texts(sites[theirs], spelled)
        site_keys = keys[codes]
        codes, keys = _key_texts(artifacts[ours], spelled)
        _check_repeats(sites, theirs, site_keys, keys[np.unique(codes[rows == NO_SITE])])
        first = np.flatnonzero(~site_keys.duplicated() & site_keys.notna())
        found = np.append(first, NO_SITE)[site_keys[first].get_indexer(keys)]
        rows = np.where(rows == NO_SITE, found[codes], rows)
    lost = rows == NO_SITE
    unknown = [as_text(key) for key in artifacts[ours][lost].dropna().unique()]
    if lost.all():
        examples = [repr(as_text(key)) for key in sites[theirs].dropna().unique()]
        raise InputError(
            f"No artifact's {ours!r} ({listed([*map(repr, unknown)], 3)}) matches a site's "
            f"{theirs!r} ({listed(examples, 3)}). Check on."
        )
    note("matched", count=(~lost).sum(), name=ours)
    _note_unmatched(
        "unknown_keys" if unknown else "no_site", artifacts, lost, name=theirs, keys=unknown
    )
    return rows


def _check_repeats(sites: pd.DataFrame, label: Hashable, keys: pd.Index, wanted: pd.Index) -> None:
    """Refuse a key that an artifact needs, and that stands for two different sites."""
    rows = np.flatnonzero(keys.duplicated(keep=False) & keys.notna() & keys.isin(wanted))
    if not len(rows):
        return
    for name, column in sites.iloc[rows].items():
        if name == label:
            continue
        shapes = isinstance(column.array, gpd.array.GeometryArray)
        cells = keyed_cells(gpd.GeoSeries(column).to_wkb(hex=True) if shapes else column)
        versions = (
            pd.Series(np.array(cells.texts, object)[cells.codes])
            .groupby(keys[rows].to_numpy())
            .nunique()
        )
        if len(clashes := versions.index[versions > 1]):
            raise InputError(
                f"Among the sites, {label!r} {listed([repr(key) for key in clashes], 5)} occurs "
                f"more than once, with different {name!r}: {name_rows(sites, keys.isin(clashes))}. "
                "Keep one row for each site, or swap the two tables."
            )


def _within(artifacts: gpd.GeoDataFrame, sites: gpd.GeoDataFrame) -> Integers:
    """The position of the smallest polygon that holds each artifact, its edge included."""
    sites = align(sites, artifacts)
    polygons = shapely.make_valid(np.asarray(sites.geometry.array))
    areas = np.nan_to_num(shapely.area(polygons))
    if not areas.any():
        raise InputError("The sites are not polygons, so nothing lies within them. Give on.")
    points = np.asarray(artifacts.geometry.array)
    if (shapely.get_type_id(points) > 0).any():
        points = shapely.point_on_surface(points)
    site, artifact = shapely.STRtree(points).query(polygons, predicate="intersects")
    order = np.lexsort((site, areas[site], artifact))
    placed, first, counts = np.unique(artifact[order], return_index=True, return_counts=True)
    rows = np.full(len(artifacts), NO_SITE)
    rows[placed] = site[order][first]
    if not len(placed):
        raise InputError("No artifact lies within a site. Check that both have the right CRS.")
    note("within_sites", count=len(placed))
    if (counts > 1).any():
        note("overlapping_sites", rows=name_rows(artifacts, placed[counts > 1]))
    _note_unmatched("no_site", artifacts, rows == NO_SITE)
    return rows


def _note_unmatched(code: str, artifacts: pd.DataFrame, lost: Booleans, **facts: Any) -> None:
    if lost.any():
        verb = "was" if lost.sum() == 1 else "were"
        note(code, rows=name_rows(artifacts, lost), total=len(lost), verb=verb, **facts)


def _combine(artifacts: pd.DataFrame, sites: pd.DataFrame, rows: Integers) -> pd.DataFrame:
    own, theirs = geometry_name(artifacts), geometry_name(sites)
    inherit = theirs is not None and (own is None or artifacts.geometry.isna().all())
    if inherit and own is not None:
        artifacts = pd.DataFrame(artifacts.drop(columns=own))
    taken = {folded(label) for label in artifacts.columns} | ({"geometry"} if inherit else set())
    added, renamed = {}, []
    for label, column in sites.items():
        if label == theirs:
            continue
        if folded(label) in taken:
            label = unused_name(f"{label}_site", [*taken, *sites.columns])
            renamed.append(label)
        taken.add(folded(label))
        if column.dtype.kind in "iub" and (rows == NO_SITE).any():
            column = column.convert_dtypes()  # whole numbers stay whole beside missing values
        added[label] = column.array.take(rows, allow_fill=True)
    added[unused_name(STATUS, taken)] = np.where(rows == NO_SITE, "no site", "matched")
    table = pd.concat([artifacts.reset_index(drop=True), pd.DataFrame(added)], axis=1)
    if inherit:
        name = unused_name("geometry", table.columns)
        table[name] = sites.geometry.array.take(rows, allow_fill=True)
        table = gpd.GeoDataFrame(table, geometry=name)
    table.index = artifacts.index
    if renamed:
        note("site_columns_renamed", names=renamed)
    return table
