"""One clustering for each layer, phase or class, with p-values that allow for their number."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from archclust import progress
from archclust.analyses.clustering import cluster, run_pipeline
from archclust.analyses.study import Study
from archclust.core import Booleans
from archclust.data import cells
from archclust.data.columns import match_column, name_rows
from archclust.data.selecting import rows_where
from archclust.errors import InputError, choose
from archclust.evaluation.corrections import holm
from archclust.evaluation.randomization.testing import run_test, tested
from archclust.features.preparation import prepare
from archclust.features.prepared import Prepared
from archclust.features.variables import as_table
from archclust.keywords import DataOptions, RandomizationOptions
from archclust.methods.fitting import Fit
from archclust.notes import Note, arranged, carried, carrying, collecting
from archclust.result import Clustering, assemble
from archclust.wording import SIGNIFICANCE

MOST_GROUPS = 100
#: Null tables for each group, so that the smallest corrected p-value is half the level.
_TABLES_PER_GROUP, _USUAL_TABLES = 40, 199


@dataclass(frozen=True, eq=False, repr=False)
class EachClustering(Study):
    """The clusterings of the groups of a table.

    Attributes
    ----------
    column
        The column that names the groups.
    results
        By value, the `Clustering` of each group that could be analysed.
    summary
        By value: `rows`, `k`, `verdict`, `p_value` and `p_adjusted`. The verdict of a group that
        has no result is "not analysed".
    labels, status
        For every input row: its cluster within its group, and "clustered" or why it has none.
    rows
        By value, which of the input's rows are the group's.
    whole
        All the rows as one result, for writing and masking them. Its clusters mean nothing.
    keywords
        Those that were given.
    """

    column: Hashable
    results: dict[Any, Clustering]
    summary: pd.DataFrame
    rows: dict[Any, Booleans]
    whole: Clustering
    keywords: dict[str, Any]

    @property
    def labels(self) -> pd.Series:
        return self.whole.labels

    @property
    def status(self) -> pd.Series:
        return self.whole.status

    @property
    def overview(self) -> pd.DataFrame:
        return self.summary


def cluster_each(
    table: pd.DataFrame, column: Hashable, *, test: bool = True, **keywords: Any
) -> EachClustering:
    """Cluster the rows of each layer, phase or class by themselves.

    Of twenty groups with nothing in them, one would pass its test. So the p-values are corrected
    together, and a group whose evidence does not survive that is treated as having none.

    Parameters
    ----------
    table, column
        The rows, and the column that names each one's group.
    test
        With False, a given k is not tested.
    keywords
        Those of `cluster`.

    Returns
    -------
    EachClustering
        With `results`, `summary` and `labels`. `write`, `explore`, `report` and `plot.plan`
        take it.

    Examples
    --------
    >>> finds = pd.DataFrame({"layer": list("aaaabbb"), "length": [1, 2, 8, 9, 4, 5, 20]})
    >>> cluster_each(finds, "layer", by="length", k=2).labels.tolist()
    [1, 1, 2, 2, 1, 1, 2]
    """
    for keyword in keywords:
        choose(dict.fromkeys(list(signature(cluster).parameters)[1:]), keyword, "keyword")
    given, table = dict(keywords), carrying(as_table(table), carried(table))
    name, whole = match_column(table, column), _whole(table, keywords)
    if name in [variable.name for variable in whole.recipe.variables]:
        raise InputError(f"{name} names the groups, so it cannot describe them. Take it out of by.")
    with collecting() as notes:
        groups = cells.categories(table, name, missing_values=keywords.get("missing_values"))
    groups = groups.remove_unused_categories()
    if not 0 < (count := len(groups.categories)) <= MOST_GROUPS:
        raise InputError(f"{name} must have from 1 to {MOST_GROUPS} values, not {count:,}.")
    if (groups.codes < 0).any():
        notes.append(Note.of("no_group", name=name, rows=name_rows(table, groups.codes < 0)))
    if whole.recipe.variables and not whole.recipe.neighborhoods:  # All are read the same way.
        keywords["kind"] = whole.recipe.kind
    if _TABLES_PER_GROUP * count - 1 > _USUAL_TABLES and not keywords.get("replicates"):
        keywords["replicates"] = _TABLES_PER_GROUP * count - 1

    rows = {value: groups.codes == code for code, value in enumerate(_values(table[name], groups))}
    tables = {value: rows_where(table, own, f"{name} is {value}") for value, own in rows.items()}
    results, failures = {}, []
    with progress.task(f"Each {name}", count) as advance:
        for value, own in tables.items():
            try:
                result = run_pipeline(keywords | {"data": own})
                results[value] = tested(result, keywords.get("executor")) if test else result
            except InputError as error:
                failures.append(Note.of("not_analysed", name=name, value=value, reason=str(error)))
            advance(1)
    if not results:
        raise InputError(f"No group could be analysed. {failures[0]}")

    p_values = pd.Series(
        {v: one.test.p_value for v, one in results.items() if one.test}, dtype=float
    )
    adjusted = dict(zip(p_values.index, holm(p_values.to_numpy()), strict=True))
    for value in (v for v, p in p_values.items() if p <= SIGNIFICANCE < adjusted[v]):
        results[value] = _overruled(results[value], keywords | {"data": tables[value]})
    summary = _summary(name, tables, results, adjusted)
    notes += [*failures, *_notes_of_groups(name, results, whole)]
    return EachClustering(
        name,
        results,
        summary,
        rows,
        _combined(whole, results, rows, name),
        given,
        findings=tuple(_findings(name, summary)),
        notes=arranged([*whole.notes, *notes]),
    )


def _whole(table: pd.DataFrame, keywords: dict[str, Any]) -> Prepared:
    """The whole table prepared. What is wrong with it is an error, and no group's own fault."""
    if keywords.get("cell_size") is not None or keywords.get("kind") == "distances":
        raise InputError(
            "cluster_each labels a table's own rows: it takes no cell_size or distances."
        )
    unlinked = dict.fromkeys(("sequence", "connectivity", "tolerance", "neighbors"))
    return prepare(table, DataOptions.from_keywords(keywords, **unlinked))


def _values(column: pd.Series, groups: pd.Categorical) -> list[Any]:
    """What each group is called: its number, or else its commonest spelling."""
    if not cells.holds_numbers(column):
        return groups.categories.tolist()
    return column.groupby(groups.codes).first().drop(-1, errors="ignore").tolist()


def _overruled(result: Clustering, keywords: dict[str, Any]) -> Clustering:
    """The same analysis, once its evidence has not survived the correction."""
    keywords = keywords | {"is_overruled": True}
    if result.settings.get("k") == "auto":
        return run_pipeline(keywords)
    options = RandomizationOptions.from_keywords(keywords, starts=None)
    return replace(result, test=run_test(result, options))


def _summary(
    name: Hashable,
    tables: dict[Any, pd.DataFrame],
    results: dict[Any, Clustering],
    adjusted: dict[Any, float],
) -> pd.DataFrame:
    lines = []
    for value, table in tables.items():
        line = {"rows": len(table), "k": None, "verdict": "not analysed", "p_value": np.nan}
        if result := results.get(value):
            line |= {"k": result.k, "verdict": "not tested"}
            if result.test:
                line |= {"verdict": result.test.verdict, "p_value": result.test.p_value}
        lines.append(line | {"p_adjusted": adjusted.get(value, np.nan)})
    return pd.DataFrame(lines, pd.Index(list(tables), name=name)).astype({"k": "Int64"})


def _notes_of_groups(name: Hashable, results: dict[Any, Clustering], whole: Prepared) -> list[Note]:
    """What the groups have to say beyond the notes on the whole table."""
    told = {one.code for one in whole.notes} | {"selected"}
    notes, has_rows = [], False
    for value, result in results.items():
        for one in result.notes:
            if one.code not in told or one.facts.get("reason") in ("far outlier", "lone site"):
                notes.append(one.reworded(Note.of("of_group", name=name, value=value, words=one)))
                has_rows |= bool(one.rows)
    return [*notes, Note.of("rows_by_group", name=name)] if has_rows else notes


def _combined(
    whole: Prepared, results: dict[Any, Clustering], rows: dict[Any, Booleans], name: Hashable
) -> Clustering:
    size, first = len(whole.table), next(iter(results.values()))
    labels, status = np.zeros(size, np.int64), np.full(size, f"missing {name}", object)
    for value, own in rows.items():
        status[own] = "not analysed"
        if result := results.get(value):
            labels[own] = result.labels.to_numpy(np.int64, na_value=0)
            status[own] = result.status.to_numpy(object)
    k = max(result.k for result in results.values())
    shell = assemble(
        whole, Fit(np.zeros(len(whole), np.int64)), first.settings, first.method_options
    )
    return replace(
        shell,
        labels=pd.Series(
            pd.arrays.IntegerArray(labels, labels == 0), shell.table.index, name="cluster"
        ),
        status=pd.Series(pd.Categorical(status), shell.table.index, name="status"),
        k=k,
        centers=None,
    )


def _findings(name: Hashable, summary: pd.DataFrame) -> Iterator[Note]:
    analysed = summary[summary["verdict"] != "not analysed"]
    untested, none = analysed["verdict"] == "not tested", analysed["verdict"] == "none"
    if not untested.all():
        verb = "was" if len(analysed) == 1 else "were"
        yield Note.of("each", count=len(analysed), name=name, verb=verb)
    parts = {"each_found": ~untested & ~none, "each_none": none, "each_untested": untested}
    for code, chosen in parts.items():
        if chosen.any():
            yield Note.of(code, values=[f"{name} {value}" for value in analysed.index[chosen]])
