"""The report: one offline page with the verdict, the map, the evidence and the methods."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

from archclust.analyses.each import EachClustering
from archclust.analyses.hot_spots import HotSpots
from archclust.analyses.study import Study
from archclust.evaluation.criteria.comparison import comparisons_by_group, comparisons_for
from archclust.evaluation.randomization.testing import tested
from archclust.export.backdrops.own_layers import read_backdrops
from archclust.export.censoring import Censor
from archclust.export.files.atomic import Pathish, atomic, check_target
from archclust.export.files.writing import versions
from archclust.export.report.methods_text import provenance, software
from archclust.export.report.references import cited
from archclust.export.report.sections import Looks, clustering_part, render
from archclust.export.report.studies import each_parts, rows_of, study_part
from archclust.export.webmap.content import MapOptions, as_list, columns_of
from archclust.export.webmap.explore import Names
from archclust.options import DRAWING, Columns, documented
from archclust.result import Clustering


@documented
def report(
    result: Any,
    path: Pathish,
    *,
    compare: Names = (),
    block: Hashable = None,
    studies: Any = (),
    new: Any = None,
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
    elements: Columns | None = None,
    ordination: str | None = None,
    axes: Sequence[int] | None = None,
    ellipses: float | None = None,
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
        A clustering, or what `cluster_each`, `hot_spots`, `ripley` or `permanova` returned.
    path
        The file to write.
    compare
        External criteria: whatever `compare` takes, or what it returned.
    studies
        Results of `hot_spots`, `ripley` or `permanova`, each for a section of its own.
    new
        Finds to assign, and to draw over the groups.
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
    rows = rows_of(result)
    # A mistake is refused before the test takes its time.
    columns_of(rows.table, [*as_list(popup), *as_list(label), *as_list(color_by)])
    keywords["backdrop"] = read_backdrops(backdrop, rows.table)
    drawing = {name: keywords[name] for name in keywords.keys() & {*DRAWING, "north_arrow", "new"}}
    looks = Looks(MapOptions._make(keywords[name] for name in MapOptions._fields), drawing)
    discreet = str if mask is None else Censor.of(rows).text  # missing_values may be coordinates

    if isinstance(result, Clustering):
        result, comparisons = comparisons_for(result, as_list(compare), block=block)
        main = clustering_part(tested(result) if test else result, comparisons, looks)
        parts = [main]
    elif isinstance(result, EachClustering):
        if not isinstance(compare, Mapping):  # The command has compared them already.
            compare = comparisons_by_group(result.results, as_list(compare), block=block)
        parts = each_parts(result, compare, looks)
    else:
        parts = [study_part(result, looks, is_alone=True)]
    others = [studies] if isinstance(studies, Study | HotSpots) else studies
    parts += [study_part(study, looks) for study in others]

    main = parts[0]
    methods = [list(part.methods) for part in parts if part.methods]
    methods[0][:0] = provenance(rows, source)
    methods[-1].append(software(main.seed))
    paragraphs = [discreet(" ".join(sentences)) for sentences in methods]
    page = render(
        "report.html",
        title=title or main.title,
        summary=main.summary,
        parts=[(part.heading, part.html) for part in parts],
        methods=paragraphs,
        references=cited(" ".join(paragraphs)),
        command=command and discreet(command),
        call=discreet(main.call),
        settings=discreet(main.settings),
        versions=versions(),
    )
    with atomic(target, overwrite=overwrite) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return target
