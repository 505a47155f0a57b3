"""`archclust inspect`: how a file is read."""

import textwrap
from collections.abc import Hashable

import geopandas as gpd
import numpy as np
import pandas as pd

from archclust import options
from archclust.cli.arguments import Given, pick, with_missing_values
from archclust.cli.folders import show
from archclust.data.cells import (
    MissingValues,
    categories,
    cell_type,
    distinct_cells,
    holds_numbers,
    parse_cells,
)
from archclust.data.columns import geometry_name, id_column
from archclust.data.coordinates.crs import crs_name
from archclust.data.coordinates.plausibility import LocationError, note_locations
from archclust.data.numerals import Cell
from archclust.data.readers.reading import FileOptions, read_file, read_table
from archclust.notes import Level, Note, arranged, carried, carrying, collecting
from archclust.wording import counted, listed

PROBLEMS = {Cell.ODD: "odd", Cell.BELOW_LIMIT: "below detection", Cell.AMBIGUOUS: "ambiguous"}
WIDTH = 100
MANY = 20_000


def inspect(given: Given) -> None:
    given = with_missing_values(given)
    try:
        table = read_file(given["input"], **pick(given, options.READING))
    except LocationError as error:
        how = FileOptions(**pick(given, FileOptions._fields), crs_given="crs" in given)
        table = read_table(given["input"], how)
        carrying(table, [*carried(table), Note.of("not_located", reason=str(error))])
    show(inspect_text(table, given.get("missing_values", ())).splitlines())


def inspect_text(table: pd.DataFrame, missing_values: MissingValues = ()) -> str:
    """Describe a table: its size, columns, missing and odd cells, location, and every guess."""
    labels = [label for label in table.columns if label != geometry_name(table)]
    lines = [f"{counted(len(table), 'row')}, {counted(len(labels), 'column')}"]
    if (label := id_column(table)) is not None:
        lines.append(f"Row ids: {label}")
    lines += _location(table) if geometry_name(table) is not None else ["Location: none"]
    rows = [("Column", "Type", "Missing", "Values")]
    rows += [(str(label), *_describe(table, label, missing_values)) for label in labels]
    width = min(max(len(row[0]) for row in rows), 40)
    lines += ["", *(f"{a:<{width}}  {b:<8}  {c:>7}  {d}".rstrip() for a, b, c, d in rows)]
    with collecting() as of_locations:
        if geometry_name(table) is not None:
            note_locations(table, name_missing=True)
    if notes := arranged([*carried(table), *of_locations], Level.ROUTINE):
        lines += ["", "Notes"]
    for text in notes:
        lines += textwrap.wrap(text, WIDTH, initial_indent="- ", subsequent_indent="  ")
    # Cells are the user's text, and must not steer the terminal.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def _location(layer: gpd.GeoDataFrame) -> list[str]:
    kinds = layer.geom_type.fillna("without").value_counts()
    west, south, east, north = layer.total_bounds
    return [
        f"Location: {', '.join(f'{count:,} {kind}' for kind, count in kinds.items())}",
        f"CRS: {crs_name(layer.crs)}",
        f"Extent: x {west:.10g} to {east:.10g}, y {south:.10g} to {north:.10g}",
    ]


def _describe(
    table: pd.DataFrame, label: Hashable, missing_values: MissingValues
) -> tuple[str, str, str]:
    """A column's type, its count of missing values, and a glimpse of its values."""
    column = table[label]
    kind = cell_type(column, missing_values)
    if kind == "empty":
        return kind, f"{len(column):,}", ""
    if holds_numbers(column) and not missing_values and np.isfinite(column.dropna()).all():
        return kind, f"{column.isna().sum():,}", _span(column.astype(float).to_numpy())
    if kind == "category" and len(column) > MANY and (distinct := column.nunique()) > MANY:
        return kind, f"{column.isna().sum():,}", f"{distinct:,} distinct"
    if kind == "category":
        with collecting() as merges:
            values = categories(table, label, missing_values=missing_values)
        common = [_short(name) for name in pd.Series(values).value_counts().index[:4]]
        shown = f"{len(values.categories):,} distinct: {', '.join(common)}"
        shown += ", ..." if len(values.categories) > 4 else ""
        shown += " (spellings merged)" if merges else ""
        return kind, f"{values.isna().sum():,}", shown
    cells = distinct_cells(column, missing_values)
    parsed, counts = parse_cells(cells), cells.counts
    known = np.flatnonzero(parsed.kinds == Cell.NUMBER)
    parts = [_span(parsed.values[known])] if len(known) else []
    if kind == "date" and len(known):
        ordered = known[np.argsort(parsed.values[known])]
        parts = [f"{cells.typed[ordered[0]]} to {cells.typed[ordered[-1]]}"]
    for problem, name in PROBLEMS.items():
        if len(found := np.flatnonzero(parsed.kinds == problem)):
            examples = listed([repr(_short(cells.typed[code])) for code in found], 3)
            parts.append(f"{counts[found].sum():,} {name}: {examples}")
    if parsed.remark and kind != "date":
        parts.append(parsed.remark)
    return kind, f"{counts[parsed.kinds == Cell.MISSING].sum():,}", "; ".join(parts)


def _span(values: np.ndarray) -> str:
    return f"{np.nanmin(values):.10g} to {np.nanmax(values):.10g}"


def _short(text: str) -> str:
    return text if len(text) <= 18 else text[:15] + "..."
