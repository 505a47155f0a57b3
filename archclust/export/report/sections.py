"""The report's sections on one clustering."""

from dataclasses import replace
from typing import Any, NamedTuple

from archclust.evaluation.criteria.comparison import Comparison
from archclust.export.censoring import Censor
from archclust.export.legends import headline, subject, summary_line
from archclust.export.masking import displayed, mask_note
from archclust.export.report import tables
from archclust.export.report.methods_text import methods_paragraph, python_call
from archclust.export.revealing import location_columns
from archclust.export.webmap.content import MapOptions, map_data
from archclust.export.webmap.explore import web_map
from archclust.notes import Note
from archclust.result import Clustering

#: The report's own map draws about this many rows at most.
MAP_ROWS = 20_000
_HEADINGS = {"geometry": "Location", "radiocarbon": "Radiocarbon dates"}


class Looks(NamedTuple):
    """The keywords of the map, and those of the figures."""

    map: MapOptions
    figures: dict[str, Any]


class Part(NamedTuple):
    """Some sections as HTML, and their sentences for the methods.

    The first part of a report also gives its title and summary, and says how to repeat it.
    """

    html: str
    methods: list[str]
    heading: str = ""
    title: str = ""
    summary: str = ""
    call: str = ""
    settings: str = ""
    seed: int | None = None


def render(template: str, **values: Any) -> str:
    """Fill in one of the templates. Whatever is not marked safe there is escaped."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("archclust.export.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(**values)


def clustering_part(
    result: Clustering, comparisons: list[Comparison], looks: Looks, prefix: str = ""
) -> Part:
    """With a `prefix` it is one of several, which share their map and their notes."""
    mask = looks.map.mask
    if mask is not None:
        result, comparisons = discreet_comparisons(result, comparisons)
    shown = displayed(result, mask, looks.map.grid_unit)
    html = render(
        "clustering.html",
        prefix=prefix,
        result=shown,
        headline=headline(result),
        map=None if prefix else map_page(result, result, looks.map._replace(compare=comparisons)),
        mask_note=mask and result.projection and mask_note(shown, mask),
        figures=_figures(result, shown, looks, with_maps=not prefix),
        curve=tables.curve(result),
        overview=tables.overview(shown, result.rms_radius, with_places=mask is None),
        variables=tables.variables(shown),
        criteria=[_criterion(shown, comparison) for comparison in comparisons],
        left_out=tables.left_out(shown),
        notes=() if prefix else shown.notes,
    )
    methods = methods_paragraph(shown, comparisons)
    if mask is not None and result.projection:
        methods.append(f"On the maps, {mask_note(shown, mask).lower()}")
    return Part(
        html,
        methods,
        title=subject(shown),
        summary=summary_line(shown),
        call=python_call(shown),
        settings="; ".join(f"{name} = {_plain(value)}" for name, value in shown.settings.items()),
        seed=result.settings.get("seed"),
    )


def _plain(setting: Any) -> str:
    return ", ".join(map(str, setting)) if isinstance(setting, list) else str(setting)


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


def map_page(source: Any, rows: Clustering, options: MapOptions) -> str | None:
    """The map of whatever `explore` takes, if its `rows` have locations."""
    if rows.projection is None or (rows.table.geometry.isna() | rows.table.is_empty).all():
        return None
    page = web_map(map_data(source, options, MAP_ROWS), options.tiles)
    page.options["scrollWheelZoom"] = False  # The wheel scrolls the report.
    return page.get_root().render()


def _figures(
    result: Clustering, shown: Clustering, looks: Looks, with_maps: bool
) -> dict[str, dict[str, Any]]:
    """By name, each figure's entry with its `picture`."""
    from archclust import plot

    figures, mask = {}, looks.map.mask
    for name in plot.applicable(shown):
        figure = plot.FIGURES[name]
        is_needless = figure.needless and figure.needless(shown, mask)
        if is_needless or (figure.masking == "own" and not with_maps):
            continue
        if figure.masking == "coarsened" and looks.map.label is None:  # `shown` already is.
            picture = plot.render(name, shown, "svg", **looks.figures)
        else:
            picture = plot.render(name, result, "svg", mask=mask, **looks.figures)
        figures[name] = figure._asdict() | {"picture": picture.decode()}
    return figures


def _criterion(result: Clustering, comparison: Comparison) -> dict[str, Any]:
    from archclust import plot

    figure = None
    if comparison.kind != "geometry" and comparison.effect is not None:
        figure = plot.render("criterion", result, "svg", comparison=comparison).decode()
    return {
        "comparison": comparison,
        "name": _HEADINGS.get(comparison.kind, comparison.column),
        "finding": comparison.findings[0],
        "figure": figure,
        "table": tables.criterion(result, comparison),
    }
