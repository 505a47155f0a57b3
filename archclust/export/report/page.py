"""The report: one offline page with the verdict, the map, the evidence and the methods."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

from archclust.evaluation.criteria.comparison import Comparison, compare_all
from archclust.evaluation.randomization.testing import Untestable, randomization_test
from archclust.export.files.atomic import Pathish, atomic, check_target
from archclust.export.files.writing import versions
from archclust.export.masking import Censor, location_columns, mask_note, masked, withheld_note
from archclust.export.report import tables
from archclust.export.report.methods_text import methods_paragraph, python_call
from archclust.export.titles import headline, opening, subject, summary_line
from archclust.export.webmap.content import as_list, columns_of, map_data
from archclust.export.webmap.explore import Names, web_map
from archclust.result import Clustering

#: The report's own map draws about this many rows at most.
MAP_ROWS = 20_000


def report(
    result: Clustering,
    path: Pathish,
    *,
    compare: Names = (),
    block: Hashable = None,
    popup: Names = (),
    mask: float | None = None,
    tiles: Any = None,
    title: str | None = None,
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
        The file to write, whose path is returned.
    compare
        External criteria: whatever `compare` takes, or what it returned.
    block
        For `compare`: the column that names the sites whose rows are not independent.
    popup, tiles
        For the map, as in `explore`.
    mask
        Coarsen every location to a grid of cells this wide, in metres or local grid units.
    title
        The heading. By default the number of clusters and what they were made from.
    command
        The shell command that repeats the run. By default the Python call is shown.
    test
        Test a result that has no test yet. With False, the report says that it is untested.
    overwrite
        Replace a file of that name.
    """
    target = check_target(path, overwrite=overwrite)
    columns_of(result.table, popup)  # A wrong name is refused before the test takes its time.
    comparisons, notes = _comparisons(result, as_list(compare), block)
    if mask is not None:
        comparisons, withheld = _discreet(result, comparisons)
        notes += withheld
    untested = ""
    if test and result.test is None:
        try:
            result = replace(result, test=randomization_test(result))
        except Untestable as reason:
            untested = str(reason)
    shown = masked(result, mask)
    discreet = str if mask is None else Censor.of(result).text  # missing_values may be coordinates
    settings = "; ".join(f"{name} = {_plain(value)}" for name, value in shown.settings.items())
    page = _template().render(
        result=shown,
        title=title or subject(shown),
        summary=summary_line(shown),
        headline=headline(result),
        untested=untested,
        map=_map_page(result, comparisons, popup, mask, tiles),
        mask_note=mask and result.projection and mask_note(result, mask),
        figures=_figures(result, shown, mask),
        curve=tables.curve(result),
        overview=tables.overview(shown, result.rms_radius, with_places=mask is None),
        variables=tables.variables(shown),
        criteria=[_criterion(shown, comparison) for comparison in comparisons],
        left_out=tables.left_out(shown),
        notes=[*(note for note in shown.notes if not note.startswith("Left out")), *notes],
        methods=methods_paragraph(shown, comparisons),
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


def _comparisons(
    result: Clustering, criteria: list[Any], block: Hashable
) -> tuple[list[Comparison], list[str]]:
    """The criteria as comparisons, in their order, or a note on why there are none."""
    if criteria and result.k < 2:
        return [], ["Comparisons were skipped: they need two clusters or more."]
    waiting = [one for one in criteria if not isinstance(one, Comparison)]
    made = iter(compare_all(result, waiting, block=block) if waiting else [])
    return [one if isinstance(one, Comparison) else next(made) for one in criteria], []


def _discreet(
    result: Clustering, comparisons: list[Comparison]
) -> tuple[list[Comparison], list[str]]:
    """The comparisons that a masked report may show, and a note on the others."""
    revealing, censor = location_columns(result.table, result.projection), Censor.of(result)
    kept, withheld = [], []
    for one in comparisons:
        is_coordinate = one.kind == "number" and censor.matches(one.table[["minimum", "maximum"]])
        if is_coordinate or revealing.keys() & one.columns:
            withheld.append(one.column)
            continue
        names = one.table.columns
        names = censor.texts(names) if one.kind == "category" else names
        kept.append(
            replace(
                one,
                table=one.table.set_axis(names, axis=1),
                residuals=None if one.residuals is None else one.residuals.set_axis(names, axis=1),
                sentence=censor.text(one.sentence),
                notes=censor.texts(one.notes),
            )
        )
    return kept, [withheld_note(withheld)] if withheld else []


def _map_page(
    result: Clustering, comparisons: list[Comparison], popup: Names, mask: float | None, tiles: Any
) -> str | None:
    if result.projection is None or (result.table.geometry.isna() | result.table.is_empty).all():
        return None
    page = web_map(map_data(result, comparisons, popup, mask, MAP_ROWS), tiles)
    page.options["scrollWheelZoom"] = False  # The wheel scrolls the report.
    return page.get_root().render()


def _figures(result: Clustering, shown: Clustering, mask: float | None) -> dict[str, str]:
    from archclust import plot

    def drawn(name: str) -> bytes:
        if name in ("plan", "section"):  # These say that they are masked.
            return plot.render(name, result, "svg", mask=mask)
        # These give no place away, and would be wrong for coarsened ones.
        return plot.render(name, result if name in ("silhouette", "weight_curve") else shown, "svg")

    names = plot.applicable(shown)
    is_needless = {
        "profiles": result.k < 2,
        "dendrogram": "zones" in names,  # which has the tree in it
        "section": mask is not None and "section" in names and _is_flattened(shown),
    }
    return {name: drawn(name).decode() for name in names if not is_needless.get(name)}


def _is_flattened(shown: Clustering) -> bool:
    return bool(shown.table.geometry.z.nunique() < 2)


def _criterion(result: Clustering, comparison: Comparison) -> dict[str, Any]:
    from archclust import plot

    figure = None
    if comparison.kind != "geometry" and comparison.effect is not None:
        figure = plot.render("criterion", result, "svg", comparison=comparison).decode()
    return {
        "comparison": comparison,
        "name": "Location" if comparison.kind == "geometry" else comparison.column,
        "finding": opening(comparison.sentence),
        "figure": figure,
        "table": tables.criterion(result, comparison),
    }
