"""The commands for hot spots, Ripley's K and PERMANOVA."""

from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any

import archclust as ac
from archclust import plot
from archclust.analyses.study import Study
from archclust.cli.arguments import Given, pick, read_input
from archclust.cli.folders import closing_lines, figure_files, finish, output_folder, show
from archclust.cli.results import write_figure, write_map, write_report
from archclust.cli.run import checked
from archclust.errors import InputError
from archclust.export.files.writing import study_summary, write
from archclust.export.masking import labelled, masked
from archclust.notes import bulleted


def _keywords(function: Any, given: Given) -> Given:
    """The options that are the function's keywords."""
    parameters = signature(function).parameters.values()
    return pick(given, [one.name for one in parameters if one.kind is one.KEYWORD_ONLY])


def _required(given: Given, name: str, what: str) -> str:
    if name not in given:
        raise InputError(f"--{name} must name the column of {what}.")
    return given[name]


def _finish(
    result: Any,
    study: Study,
    folder: Path,
    given: Given,
    name: str,
    figure: str | None,
    **values: Any,
) -> list[str]:
    """Write the figure, the report and the summary, and return the lines to print."""
    if figure:
        write_figure(figure, result.groups if figure == "biplot" else result, folder, given)
    write_report(result, folder / "report.html", given)
    return finish(folder, f"{name}.json", study_summary(study, **values))


def _tell(study: Study, written: list[str], given: Given) -> None:
    show([study.sentence, *bulleted(study.notes), *closing_lines(written, given)])


def hot_spots(given: Given) -> None:
    column = _required(given, "column", "counts or densities")
    names = [f"hot_spots.{suffix}" for suffix in ("gpkg", "csv", "json")]
    with output_folder(
        given, *names, "map.html", "report.html", *figure_files(given, "plan")
    ) as folder:
        table, given, _ = read_input(given)
        spots = ac.hot_spots(table, column, **_keywords(ac.hot_spots, given))
        given, layer, study = checked(spots, given), spots, spots.study
        if "mask" in given:
            coarse = masked(study.classes, given["mask"])
            layer = type(spots)(labelled(coarse, given["mask"]).table)
            study = replace(study, notes=coarse.notes)
        changes = [one for name in names[:2] for one in write(layer, folder / name, overwrite=True)]
        study = replace(study, notes=(*study.notes, *dict.fromkeys(changes)))
        write_map(spots, folder, given)
        counts = spots["spot"].value_counts().to_dict()
        written = _finish(spots, study, folder, given, "hot_spots", "plan", spots=counts)
    _tell(study, written, given)


def ripley(given: Given) -> None:
    names = ["ripley.csv", "ripley.json", "report.html", *figure_files(given, "ripley")]
    with output_folder(given, *names) as folder:
        table, given, _ = read_input(given)
        found = ac.ripley(table, **_keywords(ac.ripley, given))
        write(found.curve.reset_index(), folder / "ripley.csv")
        pairs = None if found.pairs is None else found.pairs.reset_index().to_dict("records")
        values = {"p_value": found.p_value, "clark_evans": found.clark_evans, "pairs": pairs}
        written = _finish(found, found, folder, given, "ripley", "ripley", **values)
    _tell(found, written, given)


def permanova(given: Given) -> None:
    column = _required(given, "groups", "known groups")
    names = ["permanova.csv", "permanova.json", "report.html", *figure_files(given, "biplot")]
    with output_folder(given, *names) as folder:
        table, given, _ = read_input(given)
        found = ac.permanova(table, column, **_keywords(ac.permanova, given))
        write(found.table.reset_index(), folder / "permanova.csv")
        numbers = ("pseudo_f", "r_squared", "p_value", "dispersion_p_value")
        figure = "biplot" if "biplot" in plot.applicable(found.groups) else None
        values = {name: getattr(found, name) for name in numbers}
        written = _finish(found, found, folder, given, "permanova", figure, **values)
    _tell(found, written, given)
