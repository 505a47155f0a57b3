"""The commands beside `run`, each a few lines over one public function."""

import shutil
import textwrap
from collections.abc import Hashable, Iterable
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

import archclust as ac
from archclust import options, plot
from archclust.analyses.typology import new_table
from archclust.cli.arguments import (
    Given,
    drawing_options,
    input_paths,
    number,
    pick,
    read_input,
    split,
    with_missing_values,
)
from archclust.cli.folders import closing_lines, figure_files, finish, output_folder, result_files
from archclust.cli.results import write_report, write_result
from archclust.cli.run import checked, show
from archclust.data.cells import (
    MissingValues,
    categories,
    cell_type,
    distinct_cells,
    holds_numbers,
    parse_cells,
)
from archclust.data.columns import geometry_name, id_column, match_column, name_rows, unused_name
from archclust.data.coordinates.crs import crs_name
from archclust.data.coordinates.plausibility import LocationError, note_locations
from archclust.data.numerals import Cell
from archclust.data.readers.reading import FileOptions, read_file, read_table
from archclust.errors import InputError
from archclust.export.censoring import Censor
from archclust.export.files.atomic import Pathish, atomic, atomic_folder, check_target
from archclust.export.files.writing import FORMAT, check_format, versions, write
from archclust.export.revealing import location_columns
from archclust.features.distance_matrix import Distances
from archclust.features.preparation import prepare
from archclust.keywords import DataOptions
from archclust.notes import Level, Note, arranged, bulleted, carried, carrying, collecting
from archclust.wording import counted, listed


def inspect(given: Given) -> None:
    given = with_missing_values(given)
    try:
        table = read_file(given["input"], **pick(given, options.READING))
    except LocationError as error:
        how = FileOptions(**pick(given, FileOptions._fields), crs_given="crs" in given)
        table = read_table(given["input"], how)
        carrying(table, [*carried(table), Note.of("not_located", reason=str(error))])
    show(inspect_text(table, given.get("missing_values", ())).splitlines())


def _check_output(given: Given, sort: type) -> None:
    check_format(given["output"], sort)
    check_target(given["output"], overwrite="overwrite" in given, inputs=input_paths(given))


def _write(what: Distances | pd.DataFrame, given: Given, heading: str, *notes: Note) -> None:
    changes = write(what, given["output"], overwrite="overwrite" in given)
    show([heading, *bulleted(arranged([*notes, *changes])), f"Wrote {given['output']}"])


def distances(given: Given) -> None:
    _check_output(given, Distances)
    table, given, _ = read_input(given)
    if "id" in given:
        ids = table[match_column(table, given["id"])]
        if (wrong := (ids.isna() | ids.duplicated(keep=False)).to_numpy()).any():
            raise InputError(
                f"{ids.name!r} is missing or repeats in {name_rows(table, wrong)}. Choose a column "
                "with a value of its own for each row."
            )
        table = table.set_index(ids.name, drop=False)
    found = Distances(prepare(table, DataOptions.from_keywords(given)), given.get("threads"))
    _write(found, given, f"Distances between {counted(len(found), 'row')}.", *found.notes)


def assign(given: Given) -> None:
    _check_output(given, pd.DataFrame)
    if "groups" not in given:
        raise InputError("--groups must name the column of known groups.")
    pictures = [
        given["output"].with_name(f"{given['output'].stem}_{name}")
        for name in figure_files(given, "pairs", "biplot")
    ]
    for path in [*pictures, *pick(given, ["report"]).values()]:
        inputs = [one for one in input_paths(given) if one is not given.get("report")]
        check_target(path, overwrite="overwrite" in given, inputs=inputs)
    columns = given.get("columns")  # They are the new table's, so its names decide how they split.
    table, given, _ = read_input(given)
    keywords = pick(given, options.VARIABLES, ["missing_values"])
    known = ac.known_groups(table, given["groups"], **keywords)
    new, notes, settings = None, [], pick(given, ["threshold"])
    if "new" in given:
        keywords = pick(
            given, ("encoding", "missing_values", "decimal", "summary_rows", "as_typed")
        )
        new = read_file(given["new"], tolerated=LocationError, **keywords)
        notes = [one.reworded(f"New finds: {one}") for one in carried(new)]
        settings["columns"] = split(columns, new) if columns else None
    found = ac.assign(known, new, **settings)
    rows = table if new is None else new
    heading = (
        f"Assigned {found['nearest'].count():,} of {counted(len(rows), 'row')}; "
        f"{found['outside'].sum():,} lie outside every group."
    )
    drawn = None if new is None else new_table(known, new, settings["columns"])
    for path in pictures:
        if (name := path.stem.rpartition("_")[2]) in plot.applicable(known):
            picture = plot.render(name, known, path.suffix[1:], new=drawn, **drawing_options(given))
            with atomic(path, overwrite="overwrite" in given) as scratch:
                scratch.write_bytes(picture)
    if "report" in given:
        write_report(
            known, given["report"], given, new=drawn, test=False, overwrite="overwrite" in given
        )
    found = found.rename(columns=lambda name: unused_name(str(name), rows.columns))
    _write(rows.join(found), given, heading, *known.notes, *notes)


def _draw(name: str, subject: object, folder: Path, given: Given) -> None:
    for suffix in given.get("figures", []):
        (folder / f"{name}.{suffix}").write_bytes(plot.render(name, subject, suffix))


def similarity(given: Given) -> None:
    names = [
        "similarity.csv",
        "p_values.csv",
        "similarity.json",
        *figure_files(given, "similarity"),
    ]
    with output_folder(given, *names) as folder:
        table, given, _ = read_input(given)
        keywords = pick(given, ("missing", "missing_values", "replicates", "seed"))
        found = ac.brainerd_robinson(table, by=given.get("by"), **keywords)
        for name, square in zip(names, (found.similarity, found.p_values), strict=False):
            if square is not None:
                write(square.reset_index(allow_duplicates=True), folder / name)
        _draw("similarity", found, folder, given)
        written = finish(folder, "similarity.json", _summary(found.notes))
    show([*bulleted(found.notes), *closing_lines(written, given)])


def _summary(notes: Iterable[Note]) -> dict[str, object]:
    return {"format": FORMAT, "notes": list(notes), "versions": versions()}


def percolation(given: Given) -> None:
    names = ["percolation.csv", "percolation.json", *figure_files(given, "percolation")]
    names += result_files(given)
    with output_folder(given, *dict.fromkeys(names)) as folder:
        table, given, _ = read_input(given)
        given = checked(table, given)
        radii = [number(text, "radii") for text in given.get("radii", [])]
        found = ac.percolation(table, radii=radii or None, **pick(given, ("min_size", "use_z")))
        write(found.curve.reset_index(), folder / "percolation.csv")
        _draw("percolation", found, folder, given)
        if "radius" in given:
            lines, written = write_result(found.at(given["radius"]), folder, given)
        else:
            notes, sites = found.notes, (found.prepared.table, found.prepared.recipe.projection)
            if "mask" in given:
                notes = Censor.of_table(*sites, location_columns(*sites)).notes(notes)
            lines, written = bulleted(notes), finish(folder, "percolation.json", _summary(notes))
    show([*lines, *closing_lines(written, given)])


PROBLEMS = {Cell.ODD: "odd", Cell.BELOW_LIMIT: "below detection", Cell.AMBIGUOUS: "ambiguous"}
WIDTH = 100
MANY = 20_000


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


_PACKAGE = Path(__file__).parents[1]
_SUFFIXES = (".csv", ".geojson", ".gpkg", ".md")


def sample_files() -> list[Path]:
    """The simulated files, wherever the package keeps them."""
    in_wheel = _PACKAGE / "sample_sites"
    source = in_wheel if in_wheel.is_dir() else _PACKAGE.parent / "sample_sites"
    return sorted(path for path in source.iterdir() if path.suffix in _SUFFIXES)


def copy_samples(folder: Pathish) -> list[Path]:
    """Copy the sample files into a folder, which is made if need be. Nothing is replaced."""
    names = [path.name for path in sample_files()]
    copies = [Path(folder).expanduser() / name for name in names]
    for copy in copies:
        if copy.exists():
            raise InputError(f"{copy} already exists. Choose a new or empty folder.")
    with atomic_folder(folder, names, overwrite=False) as scratch:
        for path in sample_files():
            shutil.copyfile(path, scratch / path.name)
    return copies
