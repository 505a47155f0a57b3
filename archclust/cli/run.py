"""`archclust run`: from a file to a folder of results."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from inspect import signature

import pandas as pd

from archclust.analysis import cluster
from archclust.cli.arguments import Given, pick, read_input
from archclust.cli.results import output_folder, result_files, show, write_result
from archclust.data.columns import match_columns
from archclust.data.reading import read_file, read_table
from archclust.errors import InputError
from archclust.export.layers import write_quietly
from archclust.features.distances import Distances
from archclust.methods import METHODS
from archclust.result import Clustering


def run(given: Given) -> None:
    with output_folder(given, *result_files(given)) as folder, _executor(given) as executor:
        table, notes, given, uncounted = read_input(given)
        _check_columns(table, given)
        if uncounted is not None and len(uncounted):
            notes += write_quietly(uncounted, folder / "uncounted.csv")
            notes.append("The rows that went uncounted are listed in uncounted.csv.")
        result = _clustered(table, given, executor)
        result = replace(result, prepared=result.prepared.noting(*notes))
        lines = write_result(result, folder, given, executor)
    show(lines)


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


def _check_columns(table: pd.DataFrame, given: Given) -> None:
    """Refuse a wrong name now, not after the test has run."""
    if "cell_size" in given:
        return
    names = [*given.get("compare", []), *given.get("popup", []), *pick(given, ["block"]).values()]
    for name in names:
        match_columns(table, [name] if name in table else name.split("..", 1))


def _clustered(table: pd.DataFrame, given: Given, executor: Executor | None) -> Clustering:
    keywords = pick(given, signature(cluster).parameters)
    if "initial_centers" in given:
        keywords["initial_centers"] = read_file(given["initial_centers"]).table
    if "no_test" in given and given.get("k", "auto") == "auto":
        method = METHODS.get(given.get("method", ""))
        if method and method.sweep is None:
            keywords["k"] = None
        elif not pick(given, ("height", "initial_centers")):
            raise InputError("--no-test needs -k: without it, the test is what chooses k.")
    data = table
    if "distances" in given:
        data = Distances.from_frame(read_table(given["distances"]).table, table)
    if "distances" in given or given.get("kind") == "distances":
        keywords.pop("missing_values", None)
    return cluster(data, executor=executor, **keywords)
