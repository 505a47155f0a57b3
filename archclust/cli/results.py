"""Writing a result's files into the folder, and the lines that tell of it."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from archclust import plot
from archclust.analyses.each import EachClustering
from archclust.analyses.location_weights import weight_curve
from archclust.cli.arguments import Given, criteria, drawing_options, pick, typed_command
from archclust.cli.folders import finish
from archclust.data.coordinates.locating import coordinate_columns
from archclust.evaluation.criteria.comparison import (
    Comparison,
    comparisons_by_group,
    comparisons_for,
)
from archclust.evaluation.randomization.testing import tested
from archclust.evaluation.stability import stability
from archclust.export.censoring import Censor
from archclust.export.files.writing import each_summary, summary, write
from archclust.export.masking import discreet_groups, labelled, mask_note, masked
from archclust.export.report.page import report
from archclust.export.report.sections import discreet_comparisons
from archclust.export.webmap.content import MapOptions
from archclust.export.webmap.explore import explore
from archclust.notes import Note, arranged, bulleted
from archclust.result import Clustering


def write_result(
    result: Clustering, folder: Path, given: Given, executor: Executor | None = None
) -> tuple[list[str], list[str]]:
    """Test and compare a clustering, and write its files. Returns its summary, and their names."""
    compared, how = criteria(given), pick(given, ("block", "missing_values"))
    result, comparisons = comparisons_for(result, compared, **how)
    result = result if "no_test" in given else tested(result, executor)
    mask, shown, told = given.get("mask"), result, comparisons
    if mask is not None:
        shown = masked(result, mask)
        result, told = discreet_comparisons(result, comparisons)
        result = result.noting(*_mask_notes(result, shown, mask))

    members = shown if mask is None else labelled(shown, mask)
    for name in _member_files(result, given):
        result = result.noting(*write(members, folder / name, overwrite=True))
    for name, table in _tables(result, given, executor):
        write(table.reset_index(), folder / name)
    if result.projection is not None:
        write_map(result, folder, given)
    write_report(result, folder / "report.html", given, compare=told, test=False)
    _write_figures(result, shown, comparisons, folder, given)
    shown = masked(result, mask)  # with the notes on writing
    lines = [
        shown.summary(),
        shown.test.sentence if shown.test else "These clusters were not tested.",
        *(comparison.sentence for comparison in told),
        *bulleted(shown.notes),
    ]
    return lines, finish(folder, "result.json", summary(shown, told))


def write_map(result: Any, folder: Path, given: Given) -> None:
    keywords: Given = pick(given, MapOptions._fields) | {"compare": criteria(given)}
    explore(result, **keywords).save(folder / "map.html")


def write_report(result: Any, path: Path, given: Given, **keywords: Any) -> None:
    keywords |= pick(given, ("popup", "mask", "tiles", "source")) | drawing_options(given)
    title = given.get("title") or given["input"].name
    report(result, path, title=title, command=typed_command(given), **keywords)


def write_figure(name: str, subject: Any, folder: Path, given: Given) -> None:
    """Draw a figure in each of the formats asked for."""
    for suffix in given.get("figures", []):
        keywords = drawing_options(given)
        picture = plot.render(name, subject, suffix, mask=given.get("mask"), **keywords)
        (folder / f"{name}.{suffix}").write_bytes(picture)


def write_each(each: EachClustering, folder: Path, given: Given) -> tuple[list[str], list[str]]:
    """As `write_result`, for the clusterings of groups."""
    mask, whole, notes = given.get("mask"), each.whole, [*each.notes, *each.whole.fit_notes]
    comparisons = comparisons_by_group(
        each.results, criteria(given), **pick(given, ("block", "missing_values"))
    )
    shown = discreet_groups(each, mask)
    if mask is not None:
        coarse = masked(whole, mask)
        notes = [*Censor.of(whole).notes(notes), *_mask_notes(whole, coarse, mask)]
        for value in comparisons:
            comparisons[value] = discreet_comparisons(whole, comparisons[value])[1]
        results = {value: masked(result, mask) for value, result in shown.results.items()}
        shown = replace(shown, whole=labelled(coarse, mask), results=results)
    for name in _member_files(whole, given):
        notes += write(shown, folder / name, overwrite=True)
    write(each.summary.reset_index(), folder / "summary.csv")
    each, shown = (replace(one, notes=arranged(notes)) for one in (each, shown))
    if whole.projection is not None:
        write_map(each, folder, given)
        write_figure("plan", each, folder, given)
    write_report(each, folder / "report.html", given, compare=comparisons)
    told = [f"{each.column} {v}: {one.sentence}" for v, own in comparisons.items() for one in own]
    table = each.summary.to_string(na_rep="", float_format="{:.3g}".format).splitlines()
    lines = [each.sentence, *table, *told, *bulleted(shown.notes)]
    return lines, finish(folder, "each.json", each_summary(shown, comparisons))


def _member_files(result: Clustering, given: Given) -> list[str]:
    names = ["members.csv", *(f"members.{suffix}" for suffix in given.get("export", []))]
    return names if result.projection is None else [*names, "clusters.gpkg"]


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
    for name in plot.applicable(result) if "figures" in given else ():
        write_figure(name, result, folder, given)
    for suffix in given.get("figures", []):
        render = partial(plot.render, result=result, format=suffix, mask=given.get("mask"))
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
