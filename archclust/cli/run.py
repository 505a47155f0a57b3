"""`archclust run`: from a file to a folder of results, and the lines that it prints."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from inspect import signature
from pathlib import Path

import numpy as np
import pandas as pd

from archclust import options, plot
from archclust.analyses.clustering import cluster
from archclust.analyses.location_weights import weight_curve
from archclust.cli.arguments import Given, drawing_options, pick, read_input, typed_command
from archclust.cli.folders import closing_lines, finish, output_folder, result_files
from archclust.data.columns import match_columns
from archclust.data.coordinates.locating import coordinate_columns
from archclust.data.readers.reading import read_file, read_table
from archclust.errors import InputError
from archclust.evaluation.criteria.comparison import Comparison, comparisons_for
from archclust.evaluation.randomization.testing import tested
from archclust.evaluation.stability import stability
from archclust.export.backdrops.own_layers import read_backdrops
from archclust.export.censoring import Censor
from archclust.export.files.writing import summary, write
from archclust.export.masking import labelled, mask_note, masked
from archclust.export.report.page import discreet_comparisons, report
from archclust.export.revealing import location_columns
from archclust.export.webmap.content import MapOptions
from archclust.export.webmap.explore import explore
from archclust.features.distance_matrix import Distances
from archclust.methods import METHODS
from archclust.notes import Note, bulleted
from archclust.result import Clustering


def run(given: Given) -> None:
    counted = pick(given, ("unit", "category", "count"))
    with output_folder(given, *result_files(given)) as folder, _executor(given) as executor:
        table, given, uncounted = read_input(given)
        given = checked(table, given)
        result = _clustered(table, given, executor)
        if uncounted is not None and len(uncounted):
            if "mask" in given:
                result, uncounted = _without_places(result, uncounted, counted.values())
            changes = write(uncounted, folder / "uncounted.csv")
            result = result.noting(*changes, Note.of("uncounted_file"))
        lines, written = write_result(result, folder, given, executor)
    show([*lines, *closing_lines(written, given)])


def _without_places(
    result: Clustering, uncounted: pd.DataFrame, counted: Iterable[str]
) -> tuple[Clustering, pd.DataFrame]:
    """Only the uncounted rows' numbers, the columns counted, and the reason.

    They may be too few to show which other columns follow their places, their ids included.
    """
    revealing = location_columns(result.table, result.projection)
    names = [name for name in match_columns(uncounted, list(counted)) if name not in revealing]
    rows = pd.DataFrame(uncounted[[*names, uncounted.columns[-1]]])
    rows = Censor.of_table(result.table, result.projection, revealing).table(rows)
    ids = Censor(np.empty(0), pd.DataFrame(uncounted).drop(columns=rows.columns))
    prepared = replace(result.prepared, notes=ids.notes(result.prepared.notes))
    return replace(result, prepared=prepared), rows.set_axis((rows.index + 1).rename("row"))


@contextmanager
def _executor(given: Given) -> Iterator[Executor | None]:
    if "scheduler" not in given:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask: install archclust with its "dask" extra.'
        ) from None
    try:
        client = Client(given["scheduler"], timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {given['scheduler']}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


def checked(table: pd.DataFrame, given: Given) -> Given:
    """Refuse a wrong name or layer now, not after the test has run. Backdrops are read once."""
    options.check(**pick(given, ("mask", "exaggeration", "section_width")))
    names = [*given.get("compare", []), *given.get("popup", [])]
    names += pick(given, ("block", "label", "color_by")).values()
    for name in () if "cell_size" in given else names:
        match_columns(table, [name] if name in table else name.split("..", 1))
    if "backdrop" not in given:
        return given
    paths = given["backdrop"]  # They stay, so that the report can shorten them in the command.
    return given | {"backdrop": read_backdrops(paths, table), "backdrop_paths": paths}


def _clustered(table: pd.DataFrame, given: Given, executor: Executor | None) -> Clustering:
    keywords = pick(given, signature(cluster).parameters)
    if "initial_centers" in given:
        keywords["initial_centers"] = read_file(given["initial_centers"])
    if "no_test" in given and given.get("k", "auto") == "auto":
        method = METHODS.get(given.get("method", ""))
        if method and not method.takes_k:
            keywords["k"] = None
        elif not pick(given, ("height", "initial_centers")):
            raise InputError("--no-test needs -k: without it, the test is what chooses k.")
    data = table
    if "distances" in given:
        data = Distances.from_frame(read_table(given["distances"]), table)
    if "distances" in given or given.get("kind") == "distances":
        keywords.pop("missing_values", None)
    return cluster(data, executor=executor, **keywords)


def show(lines: Iterable[str]) -> None:
    """Print paragraphs. Control characters in a cell must not steer the terminal."""
    for line in lines:
        line = "".join(letter if letter.isprintable() else " " for letter in line)
        print(line, flush=True)


def write_result(
    result: Clustering, folder: Path, given: Given, executor: Executor | None = None
) -> tuple[list[str], list[str]]:
    """Test and compare a clustering, and write its files. Returns its summary, and their names."""
    compared, how = given.get("compare", []), pick(given, ("block", "missing_values"))
    result, comparisons = comparisons_for(result, compared, **how)
    result = result if "no_test" in given else tested(result, executor)
    mask, shown, told = given.get("mask"), result, comparisons
    if mask is not None:
        shown = masked(result, mask)
        result, told = discreet_comparisons(result, comparisons)
        result = result.noting(*_mask_notes(result, shown, mask))

    members = shown if mask is None else labelled(shown, mask)
    names = ["members.csv", *(f"members.{suffix}" for suffix in given.get("export", []))]
    for name in names if result.projection is None else [*names, "clusters.gpkg"]:
        result = result.noting(*write(members, folder / name, overwrite=True))
    for name, table in _tables(result, given, executor):
        write(table.reset_index(), folder / name)
    if result.projection is not None:
        explore(result, **pick(given, MapOptions._fields)).save(folder / "map.html")
    looks = pick(given, ("popup", "mask", "tiles", "source")) | drawing_options(given)
    looks |= {"title": given.get("title") or given["input"].name, "command": typed_command(given)}
    report(result, folder / "report.html", compare=told, test=False, **looks)
    _write_figures(result, shown, comparisons, folder, given)
    shown = masked(result, mask)  # with the notes on writing
    lines = [
        shown.summary(),
        shown.test.sentence if shown.test else "These clusters were not tested.",
        *(comparison.sentence for comparison in told),
        *bulleted(shown.notes),
    ]
    return lines, finish(folder, "result.json", summary(shown, told))


def _mask_notes(result: Clustering, shown: Clustering, mask: float) -> Iterator[Note]:
    if result.projection is not None:
        yield Note.of("masked", how=mask_note(result, mask))
    names = [name for name in result.table.columns if name not in shown.table]
    if result.merges is not None and _used_location(result):
        names.append("the heights in tree.csv")
    if names:
        yield Note.of("withheld_from_files", names=names)


def _used_location(result: Clustering) -> bool:
    """Whether the distances between rows may be, in part, those on the ground."""
    recipe, axes = result.recipe, coordinate_columns(result.table)
    has_axes = any(variable.name in axes for variable in recipe.variables)
    return recipe.is_matrix or recipe.projection is not None or has_axes


def _write_figures(
    result: Clustering, shown: Clustering, comparisons: list[Comparison], folder: Path, given: Given
) -> None:
    for suffix in given.get("figures", []):
        render = partial(plot.render, result=result, format=suffix, mask=given.get("mask"))
        for name in plot.applicable(result):
            (folder / f"{name}.{suffix}").write_bytes(render(name, **drawing_options(given)))
        for number, comparison in enumerate(comparisons, 1):
            if comparison.kind != "geometry" and set(comparison.columns) <= set(shown.table):
                picture = render("criterion", comparison=comparison)
                (folder / f"criterion_{number}.{suffix}").write_bytes(picture)


def _tables(
    result: Clustering, given: Given, executor: Executor | None
) -> Iterator[tuple[str, pd.DataFrame]]:
    if result.merges is not None:
        # Exact distances between sites would lead from one that is known to its neighbors.
        is_withheld = "mask" in given and _used_location(result)
        yield "tree.csv", result.merges.assign(height=np.nan) if is_withheld else result.merges
    if result.recipe.location_weight is not None and result.k > 1:
        yield "weight_curve.csv", weight_curve(result)
    if "stability" in given and result.k > 1:
        yield "stability.csv", stability(result, executor=executor)
