"""What the commands write and print."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from archclust.cli.arguments import Given, input_paths, pick, split, typed_command
from archclust.errors import choose
from archclust.evaluation.criteria import Comparison, compare_all
from archclust.evaluation.randomization import Untestable, randomization_test
from archclust.evaluation.stability import stability
from archclust.export import plot
from archclust.export.files import atomic_folder
from archclust.export.layers import write_quietly
from archclust.export.report import report
from archclust.export.summary import summary, write_summary
from archclust.export.webmap import save_map
from archclust.result import Clustering
from archclust.weighting import weight_curve

_ALWAYS = ("clusters.gpkg", "members.csv", "map.html", "report.html", "result.json")
_EXPORTS = {"shp": "shp shx dbf prj cpg", "geojson": "geojson", "kml": "kml", "xlsx": "xlsx"}
_MASK_REMINDER = (
    "Only the map, report and figures are masked. The other files hold exact locations."
)
_FIGURE_FORMATS = dict.fromkeys(("png", "svg", "pdf"))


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


def _noting(result: Clustering, notes: Iterable[str]) -> Clustering:
    return replace(result, fit_notes=(*result.fit_notes, *notes))


def write_result(
    result: Clustering, folder: Path, given: Given, executor: Executor | None = None
) -> list[str]:
    """Test and compare a clustering, write its files, and return the lines of its summary."""
    if result.test is None and "no_test" not in given:
        try:
            result = replace(result, test=randomization_test(result, executor=executor))
        except Untestable as reason:
            result = _noting(result, [f"Not tested: {reason}"])
    compared, comparisons = given.get("compare", []), []
    if compared and result.k < 2:
        result = _noting(result, ["Comparisons were skipped: they need two clusters or more."])
    elif compared:
        comparisons = compare_all(result, compared, **pick(given, ("block", "missing_values")))

    names = ["members.csv", *(f"members.{suffix}" for suffix in given.get("export", []))]
    for name in names + ["clusters.gpkg"] * (result.ground is not None):
        result = _noting(result, write_quietly(result, folder / name, overwrite=True))
    for name, table in _tables(result, given, executor):
        write_quietly(table.reset_index(), folder / name)
    shown = pick(given, ("popup", "mask", "tiles"))
    if result.ground is not None:
        save_map(result, folder / "map.html", compare=compared, **shown)
    shown |= {"title": given.get("title") or given["input"].name, "command": typed_command(given)}
    report(result, folder / "report.html", compare=comparisons, test=False, **shown)
    write_summary(summary(result, comparisons), folder / "result.json")
    _write_figures(result, comparisons, folder, given)
    return [
        result.summary(),
        result.test.sentence if result.test else "These clusters were not tested.",
        *(comparison.sentence for comparison in comparisons),
        *(f"- {note}" for note in result.notes),
        *[_MASK_REMINDER] * ("mask" in given),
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
