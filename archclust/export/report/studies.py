"""The report's sections on groups analysed apart, hot spots, Ripley's K and PERMANOVA."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from archclust.analyses.each import EachClustering
from archclust.analyses.group_differences import Permanova
from archclust.analyses.hot_spots import HotSpots
from archclust.analyses.point_patterns import Ripley
from archclust.analyses.study import Study
from archclust.errors import InputError
from archclust.evaluation.criteria.comparison import Comparison
from archclust.export import legends
from archclust.export.censoring import Censor
from archclust.export.masking import discreet_groups
from archclust.export.report import methods_text
from archclust.export.report.sections import Looks, Part, clustering_part, map_page, render
from archclust.export.report.tables import Cell, Table, numerals
from archclust.result import Clustering
from archclust.settings import Settings
from archclust.wording import counted, listed, p_text


def rows_of(result: Any) -> Clustering:
    """The rows of any result, as a clustering."""
    if isinstance(result, Clustering):
        return result
    if isinstance(result, EachClustering):
        return result.whole
    if isinstance(result, HotSpots | Ripley | Permanova):
        return result.study.classes if isinstance(result, HotSpots) else result.groups
    raise InputError(
        "A report is of what cluster, cluster_each, hot_spots, ripley or permanova returned, not "
        f"a {type(result).__name__}."
    )


def _table(frame: pd.DataFrame, caption: str = "") -> Table:
    """A table of text, with its index as the first column."""
    frame = frame.reset_index()
    lines = [frame.columns, *frame.itertuples(index=False)]
    return Table(
        [[[Cell(str(cell)) for cell in line] for line in lines]], [caption] if caption else []
    )


def _html(study: Study, rows: Clustering, looks: Looks, **values: Any) -> str:
    notes = study.notes if looks.map.mask is None else Censor.of(rows).notes(study.notes)
    blank = dict.fromkeys(("heading", "map", "plan", "words", "picture", "numbers_first"))
    return render("study.html", sentence=study.sentence, notes=notes, **blank | values)


def _maps(source: Any, looks: Looks) -> dict[str, str | None]:
    from archclust import plot

    page = map_page(source, rows_of(source), looks.map)
    plan = (
        page and plot.render("plan", source, "svg", mask=looks.map.mask, **looks.figures).decode()
    )
    return {"map": page, "plan": plan}


def each_parts(
    each: EachClustering, comparisons: Mapping[Any, list[Comparison]], looks: Looks
) -> list[Part]:
    """The summary with the map, then each group's own sections."""
    summary, name = each.summary, each.column
    columns = {
        "Rows": summary["rows"].map("{:,}".format),
        "Clusters": summary["k"].astype("string").fillna("–"),
        "Verdict": [legends.VERDICTS.get(one, one.capitalize()) for one in summary["verdict"]],
        "p": summary["p_value"].map(_p_number),
        "p, corrected": summary["p_adjusted"].map(_p_number),
    }
    numbers = _table(pd.DataFrame(columns, summary.index))
    for line in numbers.parts[0]:
        line[3] = line[3]._replace(style="words")
    looks = looks._replace(map=looks.map._replace(compare=next(iter(comparisons.values()), ())))
    html = _html(
        each,
        each.whole,
        looks,
        id="summary",
        numbers=numbers,
        numbers_first=True,
        **_maps(each, looks),
    )
    keywords = "".join(f", {methods_text.keyword(*item)}" for item in _plain_keywords(each).items())
    first = Part(
        html,
        [each.sentence],
        title=f"Clusters of each {name}",
        summary=f"{counted(len(each.labels), 'row')} in {counted(len(summary), 'group')}",
        call=f"import archclust as ac\nresult = ac.cluster_each(table, {name!r}{keywords})",
        seed=each.whole.settings.get("seed"),
    )
    parts = [first]
    for at, (value, result) in enumerate(discreet_groups(each, looks.map.mask).results.items(), 1):
        part = clustering_part(result, comparisons.get(value, []), looks, f"group-{at}-")
        heading = f"{name} {value}"
        parts.append(part._replace(heading=heading, methods=[f"{heading}:", *part.methods]))
    return parts


def _plain_keywords(each: EachClustering) -> Settings:
    """The keywords that were given, with objects only named."""
    named = {key: "given" for key in methods_text.GIVEN_APART if each.keywords.get(key) is not None}
    return Settings({**each.keywords, **named, "executor": None})


def _p_number(p_value: float) -> str:
    return "–" if pd.isna(p_value) else p_text(p_value).removeprefix("p ").removeprefix("= ")


def study_part(source: Any, looks: Looks, is_alone: bool = False) -> Part:
    """One study's section. If it is all of the report, its heading is the title."""
    rows = rows_of(source)
    writers: dict[type, Any] = {HotSpots: _hot_spots, Ripley: _ripley, Permanova: _permanova}
    if type(source) not in writers:
        raise InputError("studies takes what hot_spots, ripley or permanova returned.")
    title, methods, values = writers[type(source)](source, looks)
    study = source.study if isinstance(source, HotSpots) else source
    html = _html(study, rows, looks, heading=None if is_alone else title, **values)
    used = f"{len(rows.prepared):,} of {counted(len(rows.table), 'row')}"
    seed = getattr(study, "seed", rows.settings.get("seed"))
    return Part(html, [*methods, study.sentence], title=title, summary=used, seed=seed)


def _hot_spots(spots: HotSpots, looks: Looks) -> tuple[str, list[str], dict[str, Any]]:
    study = spots.study
    overview = study.overview
    columns = {"Places": overview.iloc[:, 0], f"Mean {study.column}": numerals(overview.iloc[:, 1])}
    numbers = _table(pd.DataFrame(columns).rename_axis("Spot"))
    methods = [
        f"Hot and cold spots of {study.column} were sought by the Gi* statistic with binary "
        "weights (Ord & Getis 1995).",
        *(one for one in study.notes if one.code == "spot_neighbors"),
        f"Two-sided p-values came from {study.permutations:,} conditional permutations, and were "
        "corrected to a false discovery rate of 5% (Benjamini & Hochberg 1995).",
    ]
    words = "A hot spot is a place whose neighborhood is rich. The place itself need not be."
    looks = looks._replace(map=looks.map._replace(compare=()))
    values = {"id": "hot-spots", "numbers": numbers, "words": words, **_maps(spots, looks)}
    return legends.subject(study.classes), methods, values


def _ripley(pattern: Ripley, looks: Looks) -> tuple[str, list[str], dict[str, Any]]:
    from archclust import plot

    curve, unit = pattern.overview, looks.map.grid_unit or pattern.unit
    names = {"l": "L", "low": "Random, from", "high": "Random, to"}
    columns = {title: numerals(curve[name], curve["l"]) for name, title in names.items()}
    index = pd.Index([f"{radius:.4g}" for radius in curve.index], name=f"Distance ({unit})")
    ground = "the boundary"
    if pattern.groups.boundary is None:
        ground = "their convex hull, widened to the ground that it likely came from"
    statistic, against = "Ripley's K", f"even scatters within {ground}"
    if pattern.classes:
        statistic = f"Cross-K between {listed(pattern.classes, 12)}"
        against = "shuffles of the classes among the same places"
    methods = [
        f"{statistic} of {len(pattern.groups.prepared):,} places was estimated with the isotropic "
        f"edge correction (Ripley 1977) at {counted(len(pattern.curve), 'distance')}, and compared "
        f"with {pattern.replicates:,} {against} by a global envelope test (Myllymäki et al. 2017).",
        *(one for one in pattern.notes if one.code.startswith("pattern_")),
    ]
    if not pattern.classes:
        methods.append("The nearest-neighbor ratio (Clark & Evans 1954) has no edge correction.")
    values = {
        "id": "cross-k" if pattern.classes else "ripley",
        "words": "Where the line leaves the band, the pattern at that distance is beyond chance. "
        "Each distance takes in all shorter ones, so one small scale of clustering lifts the line "
        "well past itself.",
        "picture": plot.render("ripley", pattern, "svg").decode(),
        "numbers": _table(pd.DataFrame(columns, index)),
    }
    title = (
        "Do the classes lie together?" if pattern.classes else "At what distances do finds cluster?"
    )
    return title, methods, values


def _permanova(found: Permanova, looks: Looks) -> tuple[str, list[str], dict[str, Any]]:
    from archclust import plot

    groups, table = found.groups, found.table
    columns = {
        "Rows": table["rows"],
        "Mean distance to the centroid": numerals(table["dispersion"]),
    }
    methods = [
        *methods_text.data_sentences(groups),
        f"The groups of {table.index.name} were compared by PERMANOVA (Anderson 2001), and their "
        "dispersions by the rows' distances to their centroids (Anderson 2006), each with "
        f"{found.permutations:,} permutations.",
        *(one for one in found.notes if one.code in ("blocks", "within_blocks")),
    ]
    values: dict[str, Any] = {"id": "permanova", "numbers": _table(pd.DataFrame(columns))}
    if name := next((n for n in ("biplot", "profiles") if n in plot.applicable(groups)), None):
        drawing = looks.figures | {"new": None, "label": None}
        values["picture"] = plot.render(
            name, groups, "svg", mask=looks.map.mask, **drawing
        ).decode()
    return f"Do the groups of {table.index.name} differ?", methods, values
