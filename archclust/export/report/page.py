"""The report: one offline page with the verdict, the map, the evidence and the methods."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

from archclust.evaluation.criteria.comparison import Comparison, comparisons_for
from archclust.evaluation.randomization.testing import tested
from archclust.export.backdrops.own_layers import read_backdrops
from archclust.export.censoring import Censor
from archclust.export.files.atomic import Pathish, atomic, check_target
from archclust.export.files.writing import versions
from archclust.export.legends import headline, subject, summary_line
from archclust.export.masking import displayed, mask_note
from archclust.export.report import tables
from archclust.export.report.methods_text import (
    methods_paragraph,
    provenance,
    python_call,
    software,
)
from archclust.export.report.references import cited
from archclust.export.revealing import location_columns
from archclust.export.webmap.content import MapOptions, as_list, columns_of, map_data
from archclust.export.webmap.explore import Names, web_map
from archclust.notes import Note
from archclust.options import DRAWING, documented
from archclust.result import Clustering

#: The report's own map draws about this many rows at most.
MAP_ROWS = 20_000


@documented
def report(
    result: Clustering,
    path: Pathish,
    *,
    compare: Names = (),
    block: Hashable = None,
    popup: Names = (),
    mask: float | None = None,
    tiles: Any = None,
    backdrop: Any = None,
    borders: bool = False,
    label: Hashable | None = None,
    color_by: Hashable | None = None,
    grid_unit: str | None = None,
    north_arrow: bool = True,
    exaggeration: float | None = None,
    section_line: Any = None,
    section_width: float | None = None,
    tree_ids: bool = False,
    title: str | None = None,
    source: str | None = None,
    command: str | None = None,
    test: bool = True,
    overwrite: bool = False,
) -> Path:
    """Write a report: one HTML file that needs no network and prints well.

    Parameters
    ----------
    result
        A clustering.
    path
        The file to write.
    compare
        External criteria: whatever `compare` takes, or what it returned.
    title
        The heading. By default the number of clusters and what they were made from.
    command
        The shell command that repeats the run. By default the Python call is shown.
    test
        Test a result that has no test yet. With False, the report says that it is untested.

    Returns
    -------
    Path
        The file written.
    """
    keywords = dict(locals())
    target = check_target(path, overwrite=overwrite)
    # A mistake is refused before the test takes its time.
    columns_of(result.table, [*as_list(popup), *as_list(label), *as_list(color_by)])
    keywords["backdrop"] = read_backdrops(backdrop, result.table)
    drawing = {name: keywords[name] for name in keywords.keys() & {*DRAWING, "north_arrow"}}
    result, comparisons = comparisons_for(result, as_list(compare), block=block)
    if mask is not None:
        result, comparisons = discreet_comparisons(result, comparisons)
    result = tested(result) if test else result
    shown = displayed(result, mask, grid_unit)
    discreet = str if mask is None else Censor.of(result).text  # missing_values may be coordinates
    settings = "; ".join(f"{name} = {_plain(value)}" for name, value in shown.settings.items())
    keywords["compare"] = comparisons
    looks = MapOptions._make(keywords[name] for name in MapOptions._fields)
    methods = [*map(discreet, provenance(result, source)), *methods_paragraph(shown, comparisons)]
    methods.append(software(result.settings.get("seed")))
    page = _template().render(
        result=shown,
        title=title or subject(shown),
        summary=summary_line(shown),
        headline=headline(result),
        map=_map_page(result, looks),
        mask_note=mask and result.projection and mask_note(shown, mask),
        figures=_figures(result, shown, mask, drawing),
        curve=tables.curve(result),
        overview=tables.overview(shown, result.rms_radius, with_places=mask is None),
        variables=tables.variables(shown),
        criteria=[_criterion(shown, comparison) for comparison in comparisons],
        left_out=tables.left_out(shown),
        notes=shown.notes,
        methods=" ".join(methods),
        references=cited(" ".join(methods)),
        command=command and discreet(command),
        call=discreet(python_call(shown)),
        settings=discreet(settings),
        versions=versions(),
    )
    with atomic(target, overwrite=overwrite) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return target


def _plain(setting: Any) -> str:
    return ", ".join(map(str, setting)) if isinstance(setting, list) else str(setting)


def _template() -> Any:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("archclust.export.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("report.html")


def discreet_comparisons(
    result: Clustering, comparisons: list[Comparison]
) -> tuple[Clustering, list[Comparison]]:
    """The comparisons that a masked report may show. The result gets a note on the others."""
    revealing, censor = location_columns(result.table, result.projection), Censor.of(result)
    kept, withheld = [], []
    for one in comparisons:
        is_coordinate = one.kind == "number" and censor.matches(one.table[["minimum", "maximum"]])
        if is_coordinate or revealing.keys() & one.columns:
            withheld.append(one.column)
            continue
        names = one.table.columns
        names = [*map(censor.text, names)] if one.kind == "category" else names
        kept.append(
            replace(
                one,
                table=one.table.set_axis(names, axis=1),
                residuals=None if one.residuals is None else one.residuals.set_axis(names, axis=1),
                findings=censor.notes(one.findings),
                notes=censor.notes(one.notes),
            )
        )
    return result.noting(Note.of("withheld", names=withheld)) if withheld else result, kept


def _map_page(result: Clustering, options: MapOptions) -> str | None:
    if result.projection is None or (result.table.geometry.isna() | result.table.is_empty).all():
        return None
    page = web_map(map_data(result, options, MAP_ROWS), options.tiles)
    page.options["scrollWheelZoom"] = False  # The wheel scrolls the report.
    return page.get_root().render()


def _figures(
    result: Clustering, shown: Clustering, mask: float | None, drawing: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    """By name, each figure's entry with its `picture`."""
    from archclust import plot

    figures = {}
    for name in plot.applicable(shown):
        figure = plot.FIGURES[name]
        if figure.needless and figure.needless(shown, mask):
            continue
        if figure.masking == "coarsened" and drawing["label"] is None:  # `shown` already is.
            picture = plot.render(name, shown, "svg", **drawing)
        else:
            picture = plot.render(name, result, "svg", mask=mask, **drawing)
        figures[name] = figure._asdict() | {"picture": picture.decode()}
    return figures


def _criterion(result: Clustering, comparison: Comparison) -> dict[str, Any]:
    from archclust import plot

    figure = None
    if comparison.kind != "geometry" and comparison.effect is not None:
        figure = plot.render("criterion", result, "svg", comparison=comparison).decode()
    return {
        "comparison": comparison,
        "name": "Location" if comparison.kind == "geometry" else comparison.column,
        "finding": comparison.findings[0],
        "figure": figure,
        "table": tables.criterion(result, comparison),
    }
