"""`archclust run`: from a file and its options to a clustering."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from archclust import options
from archclust.analyses.clustering import cluster
from archclust.analyses.each import cluster_each
from archclust.cli.arguments import Given, criteria, pick, read_input
from archclust.cli.folders import closing_lines, output_folder, result_files, show
from archclust.cli.results import write_each, write_result
from archclust.data.columns import match_columns
from archclust.data.readers.reading import read_file, read_table
from archclust.errors import InputError
from archclust.evaluation.criteria.radiocarbon import Radiocarbon, read_dates
from archclust.export.backdrops.own_layers import read_backdrops
from archclust.export.censoring import Censor
from archclust.export.files.writing import write
from archclust.export.revealing import location_columns
from archclust.features.distance_matrix import Distances
from archclust.methods import METHODS
from archclust.notes import Note
from archclust.result import Clustering


def run(given: Given) -> None:
    counted = pick(given, ("unit", "category", "count"))
    with output_folder(given, *result_files(given)) as folder, _executor(given) as executor:
        table, given, uncounted = read_input(given)
        given = checked(table, given)
        data, keywords = _arguments(table, given)
        each = None
        if "each" in given:
            keywords["test"] = "no_test" not in given
            each = cluster_each(data, given["each"], executor=executor, **keywords)
        result = each.whole if each else cluster(data, executor=executor, **keywords)
        if uncounted is not None and len(uncounted):
            if "mask" in given:
                result, uncounted = _without_places(result, uncounted, counted.values())
            changes = write(uncounted, folder / "uncounted.csv")
            result = result.noting(*changes, Note.of("uncounted_file"))
        if each:
            lines, written = write_each(replace(each, whole=result), folder, given)
        else:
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
    names += [*pick(given, ("block", "label", "color_by")).values(), *given.get("radiocarbon", [])]
    for dates in (one for one in criteria(given) if isinstance(one, Radiocarbon)):
        read_dates(table, dates, given.get("missing_values"))
    for name in () if "cell_size" in given else names:
        match_columns(table, [name] if name in table else name.split("..", 1))
    if "backdrop" not in given:
        return given
    paths = given["backdrop"]  # They stay, so that the report can shorten them in the command.
    return given | {"backdrop": read_backdrops(paths, table), "backdrop_paths": paths}


def _arguments(table: pd.DataFrame, given: Given) -> tuple[Any, Given]:
    """The data and the keywords of `cluster`."""
    if "each" in given and (others := pick(given, ("distances", "stability"))):
        raise InputError(f"--{next(iter(others))} cannot be used with --each. Use --where.")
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
    return data, keywords
