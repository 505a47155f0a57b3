"""`archclust run`: from a file to a folder of results, and the lines that it prints."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from inspect import signature
from pathlib import Path

import pandas as pd

from archclust import plot
from archclust.analyses.clustering import cluster
from archclust.analyses.location_weights import weight_curve
from archclust.cli.arguments import Given, input_paths, pick, read_input, split, typed_command
from archclust.data.columns import match_columns
from archclust.data.readers.reading import read_file, read_table
from archclust.errors import InputError, choose
from archclust.evaluation.criteria.comparison import Comparison, comparisons_for
from archclust.evaluation.randomization.testing import tested
from archclust.evaluation.stability import stability
from archclust.export.files.atomic import atomic_folder
from archclust.export.files.writing import summary, write, write_summary
from archclust.export.report.page import report
from archclust.export.webmap.explore import explore
from archclust.features.distance_matrix import Distances
from archclust.methods import METHODS
from archclust.notes import Note, bulleted
from archclust.result import Clustering

_ALWAYS = ("clusters.gpkg", "members.csv", "map.html", "report.html", "result.json")
_EXPORTS = {"shp": "shp shx dbf prj cpg", "geojson": "geojson", "kml": "kml", "xlsx": "xlsx"}
_MASK_REMINDER = (
    "Only the map, report and figures are masked. The other files hold exact locations."
)
_FIGURE_FORMATS = dict.fromkeys(("png", "svg", "pdf"))


def run(given: Given) -> None:
    with output_folder(given, *result_files(given)) as folder, _executor(given) as executor:
        table, given, uncounted = read_input(given)
        _check_columns(table, given)
        result = _clustered(table, given, executor)
        if uncounted is not None and len(uncounted):
            changes = write(uncounted, folder / "uncounted.csv")
            result = result.noting(*changes, Note.of("uncounted_file"))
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


@contextmanager
def output_folder(given: Given, *names: str) -> Iterator[Path]:
    """A scratch folder whose files become the output, all or none."""
    overwrite, inputs = "overwrite" in given, input_paths(given)
    with atomic_folder(given["output"], names, overwrite=overwrite, inputs=inputs) as folder:
        yield folder


def figure_files(given: Given, *figures: str) -> list[str]:
    """The files of these figures in the formats asked for."""
    formats = split(given.get("figures", []))
    for suffix in formats:
        choose(_FIGURE_FORMATS, suffix, "figure format")
    return [f"{figure}.{suffix}" for figure in figures for suffix in formats]


def result_files(given: Given) -> list[str]:
    """Every file that `write_result` may write with these options."""
    names = [*_ALWAYS, *figure_files(given, *plot.FIGURES)]
    compared = len(split(given.get("compare", [])))
    names += figure_files(given, *(f"criterion_{number + 1}" for number in range(compared)))
    for suffix in split(given.get("export", [])):
        names += [f"members.{part}" for part in choose(_EXPORTS, suffix, "export format").split()]
    return [*names, "stability.csv", "weight_curve.csv", "tree.csv", "uncounted.csv"]


def write_result(
    result: Clustering, folder: Path, given: Given, executor: Executor | None = None
) -> list[str]:
    """Test and compare a clustering, write its files, and return the lines of its summary."""
    result = result if "no_test" in given else tested(result, executor)
    compared, how = given.get("compare", []), pick(given, ("block", "missing_values"))
    result, comparisons = comparisons_for(result, compared, **how)

    names = ["members.csv", *(f"members.{suffix}" for suffix in given.get("export", []))]
    for name in names if result.projection is None else [*names, "clusters.gpkg"]:
        result = result.noting(*write(result, folder / name, overwrite=True))
    for name, table in _tables(result, given, executor):
        write(table.reset_index(), folder / name)
    shown = pick(given, ("popup", "mask", "tiles"))
    if result.projection is not None:
        explore(result, compare=compared, **shown).save(folder / "map.html")
    shown |= {"title": given.get("title") or given["input"].name, "command": typed_command(given)}
    report(result, folder / "report.html", compare=comparisons, test=False, **shown)
    write_summary(summary(result, comparisons), folder / "result.json")
    _write_figures(result, comparisons, folder, given)
    return [
        result.summary(),
        result.test.sentence if result.test else "These clusters were not tested.",
        *(comparison.sentence for comparison in comparisons),
        *bulleted(result.notes),
        *([_MASK_REMINDER] if "mask" in given else []),
        written(folder, given),
    ]


def _write_figures(
    result: Clustering, comparisons: list[Comparison], folder: Path, given: Given
) -> None:
    for suffix in given.get("figures", []):
        render = partial(plot.render, result=result, format=suffix, mask=given.get("mask"))
        for name in plot.applicable(result):
            (folder / f"{name}.{suffix}").write_bytes(render(name))
        for number, comparison in enumerate(comparisons, 1):
            if comparison.kind != "geometry":
                picture = render("criterion", comparison=comparison)
                (folder / f"criterion_{number}.{suffix}").write_bytes(picture)


def _tables(
    result: Clustering, given: Given, executor: Executor | None
) -> Iterator[tuple[str, pd.DataFrame]]:
    if result.merges is not None:
        yield "tree.csv", result.merges
    if result.recipe.location_weight is not None and result.k > 1:
        yield "weight_curve.csv", weight_curve(result)
    if "stability" in given and result.k > 1:
        yield "stability.csv", stability(result, executor=executor)


def written(folder: Path, given: Given) -> str:
    """The line that says what is in the output folder."""
    return f"Wrote {', '.join(sorted(path.name for path in folder.iterdir()))} to {given['output']}"
