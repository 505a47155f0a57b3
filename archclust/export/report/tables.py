"""The report's tables, as text that is ready to print."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from archclust.data.columns import id_column
from archclust.data.spelling import as_text
from archclust.evaluation.criteria.comparison import Comparison
from archclust.evaluation.description import describe, sequence_values
from archclust.export.legends import cluster_names, colors, whole_of_shares
from archclust.result import Clustering
from archclust.wording import SIGNIFICANCE

MOST_LINES = 60
MOST_CLUSTERS = 24
MOST_NAMED = 100
CLUSTERS_ACROSS = 8
#: An adjusted residual beyond this is marked.
MARKED_RESIDUAL = 2.0

CRITERION_CAPTIONS = {
    "category": "Rows of each kind. Bold counts are well above (▲) or below (▼) what the totals "
    "would give (adjusted residual beyond 2): a guide to where the link lies, not a further test.",
    "number": "",
    "angle": "Concentration is 1 where all point one way, and near 0 where no way is favored.",
    "radiocarbon": "Years cal BP, of each cluster's summed probability. That also reflects the "
    "calibration curve and what was chosen for dating, so it is no measure of population.",
    "date_range": "Each row's weight of 1 is spread evenly over its range of dates.",
    "geometry": "The share of near neighbors that are of the same cluster, and the share that "
    "chance would give.",
}


#: For a kind of comparison, each column's heading and a number with as many decimals as it needs.
_SUMMARIES = {
    "angle": {
        "mean": ("Mean bearing", [360]),
        "deviation": ("Circular deviation", [360]),
        "concentration": ("Concentration", [1]),
    },
    "radiocarbon": {
        "sites": ("Sites", [100]),
        "oldest": ("Oldest 2.5%", [100]),
        "median": ("Median", [100]),
        "youngest": ("Youngest 2.5%", [100]),
        "median_by_site": ("Median, sites weighing alike", [100]),
    },
}


class Cell(NamedTuple):
    """Text, with a cluster's color to put before it, or a CSS class."""

    text: str
    color: str = ""
    style: str = ""


@dataclass
class Table:
    """Parts that stand below each other. A part is lines of cells, the first its heading."""

    parts: list[list[list[Cell]]]
    notes: list[str] = field(default_factory=list)

    @property
    def lines(self) -> int:
        return sum(map(len, self.parts))


def numerals(values: Any, like: Any = None, digits: int = 3) -> list[str]:
    """Numbers with the decimals that give the largest of `like`, or of themselves, its digits."""
    values = np.asarray(values, np.float64)
    largest = np.nanmax(np.abs(values if like is None else np.asarray(like, float)), initial=0)
    decimals = int(np.clip(digits - 1 - np.floor(np.log10(largest or 1)), 0, 12))
    if not np.nansum(values % 1):
        decimals = 0
    return [
        "–" if np.isnan(value) else f"{value:z.{decimals}f}".replace("-", "−") for value in values
    ]


def _percentages(shares: Iterable[float]) -> list[str]:
    return [
        "–" if np.isnan(share) else "<1%" if 0 < share < 0.005 else f"{share:.0%}"
        for share in shares
    ]


def _cells(texts: Iterable[object]) -> list[Cell]:
    return [Cell(str(text)) for text in texts]


def _cluster_cells(result: Clustering) -> list[Cell]:
    return list(map(Cell, cluster_names(result), colors(result.k)))


def _largest(result: Clustering, shown: int) -> list[str]:
    return [f"The largest {shown} of {result.k:,} clusters."] if result.k > shown else []


def _down(result: Clustering, columns: dict[str, list[str]]) -> Table:
    """A table with a line for each cluster."""
    lines = zip(_cluster_cells(result), *map(_cells, columns.values()), strict=True)
    body = [list(line) for line in lines][:MOST_LINES]
    return Table([[_cells(["", *columns]), *body]], _largest(result, MOST_LINES))


def _parts(lines: list[tuple[str, list[Cell]]], count: int, most: int) -> list[list[list[Cell]]]:
    """The first `count` columns, in parts of at most `most`, so that each fits on a page."""
    return [
        [[Cell(name), *(cells[column] for column in columns)] for name, cells in lines]
        for columns in np.array_split(np.arange(count), -(-count // most))
    ]


def _across(result: Clustering, lines: list[tuple[str, list[Cell]]], total: int) -> Table:
    """A table with a column for each cluster, and the first `lines` of a `total`."""
    heads, count = _cluster_cells(result), min(result.k, MOST_CLUSTERS)
    if count > 5 and not result.names:
        heads = [Cell(f"No.\N{NO-BREAK SPACE}{n}", head.color) for n, head in enumerate(heads, 1)]
    parts = _parts([("", heads), *lines], count, CLUSTERS_ACROSS)
    table = Table(parts, _largest(result, count))
    if total > len(lines):
        table.notes.append(f"{len(lines)} of {total:,} lines.")
    return table


def curve(result: Clustering) -> Table | None:
    """The test's figures at each k."""
    if result.test is None or len(result.test.curve) < 2:
        return None
    by_k = result.test.curve
    whole = by_k["dispersion"].iloc[0] / 100 or np.nan
    by_k = by_k.iloc[1:]
    own, low, high = (
        numerals(by_k[name] / whole, like=[99]) for name in ("dispersion", "null_low", "null_high")
    )
    styles = np.where(by_k["dispersion"] < by_k["null_low"], "strong", "")
    lines = [
        ("", _cells(f"k\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{k}" for k in by_k.index)),
        ("Observed", [Cell(left, style=style) for left, style in zip(own, styles, strict=True)]),
        ("Randomized, from", _cells(low)),
        ("Randomized, to", _cells(high)),
    ]
    caption = "Percent of the dispersion that is left. Bold values lie below the band."
    return Table(_parts(lines, len(by_k), 10), [caption])


def overview(result: Clustering, radii: pd.Series | None, *, with_places: bool) -> Table | None:
    """Each cluster's size, center, RMS radius and medoid."""
    if not result.k:
        return None
    columns = {
        "Rows": [f"{size:,}" for size in result.sizes],
        "Share": _percentages(result.sizes / len(result.prepared)),
    }
    if result.finds is not None:
        columns[f"Total {result.settings['count']}"] = numerals(result.finds)
    if (depths := sequence_values(result)) is not None:
        by_zone = pd.Series(depths).groupby(result.codes)
        ends = numerals([*by_zone.min(), *by_zone.max()], digits=4)
        spans = zip(ends[: result.k], ends[result.k :], strict=True)
        columns[str(result.settings["sequence"])] = [" to ".join(dict.fromkeys(s)) for s in spans]
    projection = result.recipe.projection and result.projection
    if with_places and projection and result.centers is not None:
        in_degrees = projection.crs is not None and projection.crs.is_geographic
        for name, values in result.centers.iloc[:, len(result.recipe.variables) :].items():
            columns[f"Center {name}"] = [f"{value:.{5 if in_degrees else 2}f}" for value in values]
    if projection and radii is not None:
        in_kilometres = projection.unit == "m" and radii.max() >= 10_000
        unit = "km" if in_kilometres else projection.unit
        columns[f"RMS radius ({unit})"] = numerals(radii / (1000 if in_kilometres else 1))
    if (rows := result.medoid_positions) is not None:
        name = id_column(result.table)
        ids = [f"row {row + 1}" for row in rows] if name is None else result.table[name].iloc[rows]
        columns["Most typical row (medoid)"] = list(map(as_text, ids))
    return _down(result, columns)


def variables(result: Clustering) -> Table | None:
    """What each cluster holds of each variable."""
    if not result.k or not result.recipe.variables:
        return None
    described, lines = describe(result), []
    has_means = False
    for variable in result.recipe.variables:
        name = str(variable.name)
        if variable.is_category:
            levels = [x for x in (*variable.levels, "(other)") if f"{name}_share_{x}" in described]
            lines += [
                (f"{name}: {x}", _percentages(described[f"{name}_share_{x}"])) for x in levels
            ]
        elif result.recipe.neighborhoods:
            lines.append((name, _percentages(described[f"{name}_mean"] / 100)))
        elif f"{name}_share" in described:
            lines.append((name, _percentages(described[f"{name}_share"])))
        else:
            means, deviations = described[f"{name}_mean"], described[f"{name}_deviation"]
            like = [min(means.abs().max(), 10 * np.nanmax([*deviations, 0]) or np.inf)]
            pairs = zip(numerals(means, like), numerals(deviations, like), strict=True)
            lines.append(
                (name, [f"{mean} ± {spread}".removesuffix(" ± –") for mean, spread in pairs])
            )
            has_means = True
    table = _across(result, [(name, _cells(x)) for name, x in lines[:MOST_LINES]], len(lines))

    if any("%" in "".join(x) for _, x in lines):
        table.notes.insert(0, f"Percentages are of {whole_of_shares(result)}.")
    if has_means:
        table.notes.insert(0, "Mean ± standard deviation, in the table's own units.")
    return table


def criterion(result: Clustering, comparison: Comparison) -> Table:
    """A comparison's own table."""
    values = comparison.table
    if comparison.kind == "geometry":
        table = _down(
            result,
            {
                "Rows": [f"{count:,}" for count in values["count"]],
                "Neighbors of the same cluster": _percentages(values["same"]),
                "By chance": _percentages(values["expected"]),
            },
        )
    elif comparison.kind in _SUMMARIES:
        columns = {
            heading: numerals(values[name], like)
            for name, (heading, like) in _SUMMARIES[comparison.kind].items()
            if name in values
        }
        table = _down(result, {"Rows": [f"{count:,}" for count in values["count"]], **columns})
    elif comparison.kind == "number":
        like = [min(values["mean"].abs().max(), 10 * values["deviation"].max() or np.inf)]
        columns = {name.capitalize(): numerals(values[name], like) for name in values.columns[1:]}
        table = _down(result, {"Rows": [f"{count:,}" for count in values["count"]], **columns})
    else:
        kept = np.sort(np.argsort(-values.sum().to_numpy(), kind="stable")[:MOST_LINES])
        lines = [(_label(values.columns[line]), _counts(comparison, line)) for line in kept]
        table = _across(result, lines, values.shape[1])
    caption = CRITERION_CAPTIONS.get(comparison.kind, CRITERION_CAPTIONS["category"])
    if comparison.residuals is not None and not _is_linked(comparison):
        caption = "Rows of each kind."
    if caption:
        table.notes.insert(0, caption)
    return table


def _label(value: Any) -> str:
    is_period = isinstance(value, pd.Interval)
    return " to ".join(numerals([value.left, value.right])) if is_period else str(value)


def _is_linked(comparison: Comparison) -> bool:
    return comparison.p_adjusted is not None and comparison.p_adjusted <= SIGNIFICANCE


def _counts(comparison: Comparison, line: int) -> list[Cell]:
    """One category's counts. Without evidence of a link, none is marked."""
    counts = comparison.table.iloc[:, line]
    if comparison.residuals is None:
        return _cells(numerals(counts, like=[99]))
    residuals = np.nan_to_num(comparison.residuals.iloc[:, line]) * _is_linked(comparison)
    sides = np.sign(residuals).astype(int) * (np.abs(residuals) > MARKED_RESIDUAL)
    styles = ("", "strong above", "strong below")
    return [Cell(f"{n:,}", style=styles[side]) for n, side in zip(counts, sides, strict=True)]


def _named(result: Clustering, status: str, id_name: Any) -> str:
    """The rows that have a status, by number and id."""
    rows = np.flatnonzero(result.status == status)
    names = [str(row + 1) for row in rows[:MOST_NAMED]]
    if id_name is not None:
        ids = result.table[id_name].iloc[rows[:MOST_NAMED]]
        names = [
            name if pd.isna(cell) else f"{name}\N{NO-BREAK SPACE}({as_text(cell)})"
            for name, cell in zip(names, ids, strict=True)
        ]
    rest = len(rows) - len(names)
    return ", ".join(names) + (f" and {rest:,} more" if rest else "")


def left_out(result: Clustering) -> Table | None:
    """The rows that are in no cluster, by reason."""
    counts = result.status.value_counts(sort=False).drop("clustered", errors="ignore")
    name = id_column(result.table) if counts.any() else None
    reasons = {
        "noise": "noise: too far from any dense group",
        "background": "background: in no concentration",
    }
    body = [
        [
            Cell(reasons.get(reason, reason)),
            Cell(f"{count:,}"),
            Cell(_named(result, reason, name), style="words"),
        ]
        for reason, count in counts[counts > 0].items()
    ]
    heads = [
        Cell("Reason"),
        Cell("Count"),
        Cell("Row" if name is None else f"Row ({name})", style="words"),
    ]
    return Table([[heads, *body]]) if body else None
