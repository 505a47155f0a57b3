"""Compare clusters with what did not make them: a category, number, date range or location."""

import json
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from html import escape
from typing import Any, overload

import numpy as np
import pandas as pd

from archclust.data.cells import MissingValues
from archclust.errors import whole_number
from archclust.evaluation import permutation
from archclust.evaluation.criterion import Kind, read_criteria
from archclust.evaluation.links import Link, weigh
from archclust.evaluation.significance import LEVEL, p_text
from archclust.result import Clustering, require_result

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
        By cluster: counts of each category; summaries of a number; aoristic weight in each
        period; or the share of near neighbors that are of the `same` cluster, and that `expected`.
    """

    column: str
    kind: Kind
    columns: tuple[Hashable, ...]
    p_value: float | None
    p_adjusted: float | None
    effect: float | None
    effect_name: str
    adjusted_rand: float | None
    table: pd.DataFrame
    residuals: pd.DataFrame | None
    sentence: str
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Every field as plain JSON values. Tables have `index`, `columns` and `data`."""
        tables = {"table": _plain(self.table), "residuals": _plain(self.residuals)}
        return {
            **vars(self),
            **tables,
            "columns": [*map(str, self.columns)],
            "notes": [*self.notes],
        }

    def __repr__(self) -> str:
        table = self.table.to_string(max_rows=20, max_cols=12, float_format=_short)
        return "\n".join([self.sentence, table, *(f"- {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        table = self.table.to_html(max_rows=20, max_cols=14, float_format=_short)
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(self.sentence)}</p>{table}'
            f"<ul>{notes}</ul></div>"
        )


def _short(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _plain(table: pd.DataFrame | None) -> Any:
    if table is None:
        return None
    return json.loads(table.set_axis([*map(str, table.columns)], axis=1).to_json(orient="split"))


def _sentence(link: Link, p_adjusted: float | None, tests: int) -> str:
    criterion, association = link.criterion, link.association
    name = "location" if criterion.kind == "geometry" else criterion.name
    name = f"date ({name})" if criterion.kind == "date_range" else name
    figures = []
    if criterion.kind == "clustering" and association.adjusted_rand is not None:
        figures.append(f"adjusted Rand {association.adjusted_rand:.2f}")
    elif association.effect is not None:
        figures.append(f"{association.effect_name} {association.effect:.2f}")
    if p_adjusted is None:
        described = f" As a description only: {figures[0]}." if figures else ""
        return f"The link with {name} was not tested: {link.obstacle}.{described}"
    corrected = f", corrected for {tests} comparisons" if tests > 1 else ""
    proof = "; ".join([p_text(p_adjusted) + corrected, *figures])
    claims = {"geometry": "are spatially segregated", "clustering": f"are linked with {name}"}
    claim = claims.get(criterion.kind, f"differ in {name}")
    if p_adjusted > LEVEL:
        return f"There is no evidence that the clusters {claim} ({proof})."
    return f"The clusters {claim} ({proof}). {association.finding}".strip()


def compare_all(
    result: Clustering,
    columns: Iterable[Any],
    *,
    block: Hashable = None,
    permutations: int | None = None,
    missing_values: MissingValues = None,
) -> list[Comparison]:
    """Compare with several criteria, and correct their p-values together (Holm 1979).

    The keywords are those of `compare`. Each `sentence` goes by the corrected p-value.
    """
    require_result(result, "compare")
    columns = [columns] if isinstance(columns, str | pd.Series | Clustering) else list(columns)
    if permutations is None:  # Enough that the correction leaves room for a small p-value.
        permutations = max(PERMUTATIONS, 100 * len(columns) - 1)
    permutations = whole_number(permutations, "permutations", 19, 1_000_000)
    marks = result.settings.get("missing_values") if missing_values is None else missing_values
    criteria = read_criteria(result, columns, marks)
    weighed = [weigh(result, criterion, block, permutations, marks) for criterion in criteria]
    p_values = [link.p_value for link in weighed if link.p_value is not None]
    corrected = iter(permutation.holm(np.array(p_values)).tolist())
    comparisons = []
    for link in weighed:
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
                sentence=_sentence(link, p_adjusted, len(p_values)),
                notes=tuple(link.notes),
            )
        )
    return comparisons


@overload
def compare(  # type: ignore[overload-overlap]
    result: Clustering,
    column: list[Any],
    *,
    block: Hashable = None,
    permutations: int | None = None,
    missing_values: MissingValues = None,
) -> list[Comparison]: ...
@overload
def compare(
    result: Clustering,
    column: object,
    *,
    block: Hashable = None,
    permutations: int | None = None,
    missing_values: MissingValues = None,
) -> Comparison: ...
def compare(
    result: Clustering,
    column: object,
    *,
    block: Hashable = None,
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
        ``"start..end"``; ``"geometry"``; a Series on the table's index; or another clustering.
        A list of them gives a list of comparisons, corrected together.
    block
        The column that names the sites or contexts whose rows are not independent. By default
        rows that share a location are one block. False makes every row independent.
    permutations
        The number of shuffles. By default 999.
    missing_values
        Cells that count as missing. By default those given to `cluster`.

    Examples
    --------
    >>> from archclust import cluster
    >>> points = pd.DataFrame({"length": range(20), "stone": ["flint"] * 10 + ["chert"] * 10})
    >>> compare(cluster(points, by="length", k=2), "stone").p_value
    0.001
    """
    is_several = isinstance(column, list | pd.Index)
    comparisons = compare_all(
        result,
        column if isinstance(column, list | pd.Index) else [column],
        block=block,
        permutations=permutations,
        missing_values=missing_values,
    )
    return comparisons if is_several else comparisons[0]
