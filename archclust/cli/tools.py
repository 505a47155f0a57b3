"""The commands beside `run`, each a few lines over one public function."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

import archclust as ac
from archclust.cli import options
from archclust.cli.arguments import Given, input_paths, number, pick, read_input, split, with_marks
from archclust.cli.results import (
    figure_files,
    output_folder,
    result_files,
    show,
    write_result,
    written,
)
from archclust.data.columns import unused_name
from archclust.data.formats import Options
from archclust.data.inspection import inspect_text
from archclust.data.plausibility import LocationError
from archclust.data.reading import Reading, read_file, read_table
from archclust.errors import InputError, counted
from archclust.export import plot
from archclust.export.files import check_target
from archclust.export.layers import check_format, write_quietly
from archclust.features.distances import Distances
from archclust.features.preparation import prepare
from archclust.features.request import Request


def inspect(given: Given) -> None:
    given = with_marks(given)
    try:
        reading = read_file(given["input"], **pick(given, options.READING))
    except LocationError as error:
        how = Options(**pick(given, Options._fields), crs_given="crs" in given)
        table, notes = read_table(given["input"], how)
        reading = Reading(table, [f"The location cannot be used. {error}", *notes])
    show(inspect_text(reading, given.get("missing_values", ())).splitlines())


def _check_output(given: Given, sort: type) -> None:
    check_format(given["output"], sort)
    check_target(given["output"], overwrite="overwrite" in given, inputs=input_paths(given))


def _write(what: Distances | pd.DataFrame, given: Given, heading: str, notes: list[str]) -> None:
    notes = notes + write_quietly(what, given["output"], overwrite="overwrite" in given)
    show([heading, *(f"- {note}" for note in notes), f"Wrote {given['output']}"])


def distances(given: Given) -> None:
    _check_output(given, Distances)
    table, notes, given, _ = read_input(given)
    found = Distances(prepare(table, Request.from_keywords(given)), given.get("threads"))
    _write(found, given, f"Distances between {counted(len(found), 'row')}.", [*notes, *found.notes])


def assign(given: Given) -> None:
    _check_output(given, pd.DataFrame)
    if "groups" not in given:
        raise InputError("--groups must name the column of known groups.")
    table, notes, given, _ = read_input(given)
    keywords = pick(given, options.VARIABLES, ["missing_values"])
    known = ac.known_groups(table, given["groups"], **keywords)
    new, settings = None, pick(given, ["threshold"])
    if "new" in given:
        keywords = pick(given, ("encoding", "missing_values", "decimal"))
        reading = read_file(given["new"], tolerated=LocationError, **keywords)
        new = reading.table
        notes += [f"New finds: {note}" for note in reading.guesses]
        if "columns" in given:
            settings["columns"] = split(given["columns"], new)
    found = ac.assign(known, new, **settings)
    rows = table if new is None else new
    heading = (
        f"Assigned {found['nearest'].count():,} of {counted(len(rows), 'row')}; "
        f"{found['outside'].sum():,} lie outside every group."
    )
    found = found.rename(columns=lambda name: unused_name(str(name), rows.columns))
    _write(rows.join(found), given, heading, [*notes, *known.notes])


def _draw(name: str, subject: object, folder: Path, given: Given) -> None:
    for suffix in given.get("figures", []):
        (folder / f"{name}.{suffix}").write_bytes(plot.render(name, subject, suffix))


def similarity(given: Given) -> None:
    names = ["similarity.csv", "p_values.csv", *figure_files(given, "similarity")]
    with output_folder(given, *names) as folder:
        table, notes, given, _ = read_input(given)
        keywords = pick(given, ("missing", "missing_values", "replicates", "seed"))
        found = ac.brainerd_robinson(table, by=given.get("by"), **keywords)
        for name, square in zip(names, (found.similarity, found.p_values), strict=False):
            if square is not None:
                write_quietly(square.reset_index(allow_duplicates=True), folder / name)
        _draw("similarity", found, folder, given)
        lines = [*(f"- {note}" for note in (*notes, *found.notes)), written(folder, given)]
    show(lines)


def percolation(given: Given) -> None:
    names = ["percolation.csv", *figure_files(given, "percolation"), *result_files(given)]
    with output_folder(given, *dict.fromkeys(names)) as folder:
        table, notes, given, _ = read_input(given)
        radii = [number(text, "radii") for text in split(given.get("radii", []))]
        found = ac.percolation(table, radii=radii or None, **pick(given, ("min_size", "use_z")))
        write_quietly(found.curve.reset_index(), folder / "percolation.csv")
        _draw("percolation", found, folder, given)
        lines = [*(f"- {note}" for note in (*notes, *found.notes)), written(folder, given)]
        if "radius" in given:
            result = found.at(given["radius"])
            result = replace(result, prepared=result.prepared.noting(*notes))
            lines = write_result(result, folder, given)
    show(lines)
