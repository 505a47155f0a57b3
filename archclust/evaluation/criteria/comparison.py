"""Compare clusters with what did not make them: a category, number, date range or location."""

import json
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
import pandas as pd

from archclust.data.cells import MissingValues
from archclust.errors import whole_number
from archclust.evaluation.corrections import holm
from archclust.evaluation.criteria.links import Link, weigh
from archclust.evaluation.criteria.variables import CriterionKind, read_criterion
from archclust.notes import Note, arranged, as_html, bulleted, collecting
from archclust.options import Columns
from archclust.result import Clustering, require_result
from archclust.settings import Settings
from archclust.wording import SIGNIFICANCE, p_text, strength

PERMUTATIONS = 999


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How the clusters relate to one criterion.

    Attributes
    ----------
    column, kind, columns
        The criterion's name, what it holds, and the table's columns that it was read from.
    p_value, p_adjusted
        The permutation p-value, and the same corrected for the criteria compared together (Holm).
        None where no test is valid; `sentence` says why.
    effect, effect_name
        The strength of the link, from 0 to 1. Segregation is below 0 where clusters intermingle.
    adjusted_rand, residuals
        For categories and clusterings: agreement beyond chance, and the adjusted residuals.
    table
        By cluster: counts of each category; summaries of a number, a bearing or calibrated dates;
        aoristic weight in each period; or the share of near neighbors that are of the `same`
        cluster, and that `expected`.
    probabilities
        For radiocarbon dates: each cluster's summed probability by year cal BP, `by_date` and with
        each site weighing alike, `by_site`.
    permutations
        The number of shuffles.
    findings, sentence
        The conclusion and what stands out, each as a `Note`; and both as one text.
    """

    column: str
    kind: CriterionKind
    columns: tuple[Hashable, ...]
    p_value: float | None
    p_adjusted: float | None
    effect: float | None
    effect_name: str
    adjusted_rand: float | None
    table: pd.DataFrame
    residuals: pd.DataFrame | None
    findings: tuple[Note, ...]
    notes: tuple[Note, ...]
    permutations: int = PERMUTATIONS
    probabilities: pd.DataFrame | None = None

    @property
    def subject(self) -> str:
        """What the criterion is called in a sentence."""
        return _subject(self.kind, self.column)

    @property
    def sentence(self) -> str:
        return " ".join(self.findings)

    def to_dict(self) -> dict[str, Any]:
        """Every field as plain JSON values. Tables have `index`, `columns` and `data`."""
        values = {name: value for name, value in vars(self).items() if name != "notes"}
        del values["findings"], values["probabilities"]
        values |= {"table": _plain(self.table), "residuals": _plain(self.residuals)}
        values["columns"] = [*map(str, self.columns)]
        return values | {"sentence": self.sentence, "notes": [*self.notes]}

    def __repr__(self) -> str:
        table = self.table.to_string(max_rows=20, max_cols=12, float_format=_short)
        return "\n".join([self.sentence, table, *bulleted(self.notes)])

    def _repr_html_(self) -> str:
        table = self.table.to_html(max_rows=20, max_cols=14, float_format=_short)
        return as_html([self.sentence], table, self.notes)


def _short(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _plain(table: pd.DataFrame | None) -> Any:
    if table is None:
        return None
    return json.loads(table.set_axis([*map(str, table.columns)], axis=1).to_json(orient="split"))


def _subject(kind: CriterionKind, name: str) -> str:
    words = {
        "geometry": "location",
        "date_range": "date ({})",
        "radiocarbon": "calibrated date ({})",
    }
    return words.get(kind, "{}").format(name)


def _strength(link: Link) -> str:
    association = link.association
    effect = (
        association.adjusted_rand if link.criterion.kind == "clustering" else association.effect
    )
    effect = max(effect or 0.0, 0.0)
    return strength(effect**0.5 if association.effect_name.startswith("eta squared") else effect)


def _findings(link: Link, p_adjusted: float | None, tests: int) -> Iterator[Note]:
    criterion, association = link.criterion, link.association
    name = _subject(criterion.kind, criterion.name)
    figures = []
    if criterion.kind == "clustering" and association.adjusted_rand is not None:
        figures.append(f"adjusted Rand {association.adjusted_rand:.2f}")
    elif association.effect is not None:
        figures.append(f"{association.effect_name} {association.effect:.2f}")
    if p_adjusted is None:
        yield Note.of("link_not_tested", name=name, obstacle=link.obstacle)
        yield from (Note.of("description_only", effect=effect) for effect in figures)
        return
    corrected = f", corrected for {tests} comparisons" if tests > 1 else ""
    is_linked = p_adjusted <= SIGNIFICANCE
    if is_linked and figures:
        figures[0] += f", a {_strength(link)} link"
    proof = "; ".join([p_text(p_adjusted) + corrected, *figures])
    claims = {"geometry": "are spatially segregated", "clustering": f"are linked with {name}"}
    claim = claims.get(criterion.kind, f"differ in {name}")
    yield Note.of("linked" if is_linked else "not_linked", claim=claim, evidence=proof)
    if is_linked and association.finding:
        yield association.finding


@overload
def compare(  # type: ignore[overload-overlap]
    result: Clustering,
    column: list[Any],
    *,
    block: Hashable = None,
    categorical: Columns | bool | None = None,
    angles: Columns | bool | None = None,
    permutations: int | None = None,
    missing_values: MissingValues = None,
) -> list[Comparison]: ...
@overload
def compare(
    result: Clustering,
    column: object,
    *,
    block: Hashable = None,
    categorical: Columns | bool | None = None,
    angles: Columns | bool | None = None,
    permutations: int | None = None,
    missing_values: MissingValues = None,
) -> Comparison: ...


def compare(
    result: Clustering,
    column: object,
    *,
    block: Hashable = None,
    categorical: Columns | bool | None = None,
    angles: Columns | bool | None = None,
    permutations: int | None = None,
    missing_values: MissingValues = None,
) -> Comparison | list[Comparison]:
    """Ask whether the clusters differ in something that did not make them.

    The p-value comes from shuffling, so it holds for sparse tables. There is none for a column
    that made the clusters, since that is significant even in pure noise.

    Parameters
    ----------
    result
        The clustering.
    column
        A column of categories, numbers or dates; a date range as ``("start", "end")`` or
        ``"start..end"``; `Radiocarbon` dates; ``"geometry"``; a Series on the table's index; or
        another clustering. A list of them gives a list of comparisons, corrected together.
    block
        The column that names the sites or contexts whose rows are not independent. By default
        rows that share a location are one block, or for radiocarbon dates a site's name. False
        makes every row independent.
    categorical, angles
        Columns whose numbers are codes, and bearings in degrees; or True for those compared. By
        default those given to `cluster`.
    permutations
        The number of shuffles. By default 999.
    missing_values
        Cells that count as missing. By default those given to `cluster`.

    Returns
    -------
    Comparison or list of Comparison
        With `p_value`, `effect`, `table` and `sentence`.

    References
    ----------
    Holm (1979), Scandinavian Journal of Statistics 6.

    Examples
    --------
    >>> from archclust import cluster
    >>> points = pd.DataFrame({"length": range(20), "stone": ["flint"] * 10 + ["chert"] * 10})
    >>> compare(cluster(points, by="length", k=2), "stone").p_value
    0.001
    """
    require_result(result, "compare")
    is_several = isinstance(column, list | pd.Index)
    columns = list(column) if isinstance(column, list | pd.Index) else [column]
    named = [one for one in columns if isinstance(one, str | int)]
    given = {"categorical": categorical, "angles": angles}
    declared = {key: named if x is True else x or [] for key, x in given.items() if x is not None}
    if declared:
        result = replace(result, settings=Settings({**result.settings, **declared}))
    asked = [(result, one) for one in columns]
    comparisons = compare_together(asked, block, permutations, missing_values)
    return comparisons if is_several else comparisons[0]


def compare_together(
    asked: list[tuple[Clustering, object]],
    block: Hashable = None,
    permutations: int | None = None,
    missing_values: MissingValues = None,
) -> list[Comparison]:
    """Compare each result with its criterion, and correct all the p-values together."""
    if permutations is None:  # Enough that the correction leaves room for a small p-value.
        permutations = max(PERMUTATIONS, 100 * len(asked) - 1)
    permutations = whole_number(permutations, "permutations", 19, 1_000_000)
    weighed = []
    for result, one in asked:
        marks = result.settings.get("missing_values") if missing_values is None else missing_values
        with collecting() as notes:
            criterion = read_criterion(result, one, marks)
            weighed.append((weigh(result, criterion, block, permutations, marks), notes))
    p_values = [link.p_value for link, _ in weighed if link.p_value is not None]
    corrected = iter(holm(np.array(p_values)).tolist())
    comparisons = []
    for link, notes in weighed:
        criterion, association = link.criterion, link.association
        p_adjusted = None if link.p_value is None else next(corrected)
        comparisons.append(
            Comparison(
                column=criterion.name,
                kind=criterion.kind,
                columns=criterion.columns,
                p_value=link.p_value,
                p_adjusted=p_adjusted,
                effect=association.effect,
                effect_name=association.effect_name,
                adjusted_rand=association.adjusted_rand,
                table=association.table,
                residuals=association.residuals,
                findings=tuple(_findings(link, p_adjusted, len(p_values))),
                notes=arranged(notes),
                permutations=permutations,
                probabilities=association.probabilities,
            )
        )
    return comparisons


def comparisons_for(
    result: Clustering, criteria: list[Any], **keywords: Any
) -> tuple[Clustering, list[Comparison]]:
    """Criteria, or comparisons already made, as comparisons. One cluster gets a note instead."""
    if criteria and result.k < 2:
        return result.noting(Note.of("comparisons_skipped")), []
    made = iter(compare(result, [c for c in criteria if not isinstance(c, Comparison)], **keywords))
    return result, [one if isinstance(one, Comparison) else next(made) for one in criteria]


def comparisons_by_group(
    results: Mapping[Any, Clustering], criteria: list[Any], **keywords: Any
) -> dict[Any, list[Comparison]]:
    """Those of each result that has two clusters or more, all corrected together."""
    divided = [value for value, result in results.items() if result.k > 1]
    asked = [(results[value], one) for value in divided for one in criteria]
    made = iter(compare_together(asked, **keywords))
    return {value: [next(made) for _ in criteria] for value in divided}
