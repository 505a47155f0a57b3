"""The commands beside `run`, each a few lines over one public function."""

from collections.abc import Iterable

import pandas as pd

import archclust as ac
from archclust import options, plot
from archclust.analyses.typology import new_table
from archclust.cli.arguments import Given, drawing_options, input_paths, pick, read_input, split
from archclust.cli.folders import (
    closing_lines,
    figure_files,
    finish,
    output_folder,
    result_files,
    show,
)
from archclust.cli.results import write_figure, write_report, write_result
from archclust.cli.run import checked
from archclust.data.columns import match_column, name_rows, unused_name
from archclust.data.coordinates.plausibility import LocationError
from archclust.data.readers.reading import read_file
from archclust.errors import InputError
from archclust.export.censoring import Censor
from archclust.export.files.atomic import atomic, check_target
from archclust.export.files.writing import FORMAT, check_format, versions, write
from archclust.export.revealing import location_columns
from archclust.features.distance_matrix import Distances
from archclust.features.preparation import prepare
from archclust.keywords import DataOptions
from archclust.notes import Note, arranged, bulleted, carried
from archclust.wording import counted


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
        write_figure("similarity", found, folder, given)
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

        found = ac.percolation(table, **pick(given, ("radii", "min_size", "use_z")))
        write(found.curve.reset_index(), folder / "percolation.csv")
        write_figure("percolation", found, folder, given)
        if "radius" in given:
            lines, written = write_result(found.at(given["radius"]), folder, given)
        else:
            notes, sites = found.notes, (found.prepared.table, found.prepared.recipe.projection)
            if "mask" in given:
                notes = Censor.of_table(*sites, location_columns(*sites)).notes(notes)
            lines, written = bulleted(notes), finish(folder, "percolation.json", _summary(notes))
    show([*lines, *closing_lines(written, given)])
