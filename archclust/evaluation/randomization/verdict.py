"""The verdict: whether density valleys separate the clusters, and what may be concluded."""

from dataclasses import dataclass, replace
from math import comb

import numpy as np

from archclust.core import Floats, Integers, distances
from archclust.errors import counted
from archclust.evaluation.randomization import inference
from archclust.evaluation.randomization.null_models import NULLS
from archclust.evaluation.randomization.null_values import Draw
from archclust.evaluation.randomization.statistics import Procedure, Statistics
from archclust.evaluation.significance import LEVEL, p_text
from archclust.features.prepared import Prepared
from archclust.features.space import Space
from archclust.methods import NOISE
from archclust.result import Verdict

_ROWS = 600
_NULL_TABLES = 19
#: Size dominates where one axis, on which every measurement grows, holds this share.
_SIZE_SHARE = 0.7


def _valley(positions: Floats, is_second: Integers) -> float:
    """The p-value of the dip halfway between two clusters, given their rows along one line.

    With a single mode the middle third of the way holds at least as many rows as the emptier of
    two such windows on the clusters themselves. A dip counts only if it holds under half of that.
    """
    first, second = np.median(positions[is_second == 0]), np.median(positions[is_second == 1])
    if first == second:
        return 1.0
    along = (positions - first) / (second - first)
    left, middle, right = (int((np.abs(along - at) <= 1 / 6).sum()) for at in (0, 0.5, 1))
    if 2 * middle > (peak := min(left, right)):
        return 1.0
    return float(
        sum(comb(middle + peak, rows) for rows in range(middle + 1)) / 2 ** (middle + peak)
    )


def _borders(apart: Floats) -> list[tuple[int, int]]:
    """The pairs of clusters that are neighbors: the edges of their minimum spanning tree."""
    joined, pairs = [0], []
    while len(joined) < len(apart):
        rest = np.setdiff1d(np.arange(len(apart)), joined)
        old, new = divmod(int(apart[joined][:, rest].argmin()), len(rest))
        pairs.append((joined[old], int(rest[new])))
        joined.append(int(rest[new]))
    return pairs


def valley_p_values(space: Space, labels: Integers) -> Floats:
    """A p-value for each border between clusters, corrected for their number.

    A row's place on the line between two clusters is the difference of its mean squared distances
    to them. Its own cluster is taken without it, or many columns would open gaps by themselves.
    """
    rows = np.flatnonzero(labels != NOISE)
    if len(rows) > _ROWS:
        rows = np.random.default_rng(0).choice(rows, _ROWS, replace=False)
    groups, codes, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
    if len(groups) < 2:
        return np.ones(1)
    members = np.eye(len(groups))[codes]
    sums = distances.square(distances.subset(space.source, rows), 1) ** 2 @ members
    means = sums / np.maximum(sizes - members, 1)
    between = members.T @ sums / sizes / sizes[:, None]
    apart = between - (between.diagonal() + between.diagonal()[:, None]) / 2
    found = []
    for first, second in _borders(apart):
        pair = (codes == first) | (codes == second)
        found.append(_valley(means[pair, first] - means[pair, second], 1 * (codes[pair] == second)))
    return np.array(found) * len(found)


def count_valleys(procedure: Procedure, draw: Draw, labels: Integers, k: int) -> int:
    """How many borders show a gap that is significant, and deeper than any in the null tables.

    The null tables keep what is not evidence: categories, rounding, and stacked finds leave gaps.
    """
    observed = valley_p_values(next(procedure.spaces(None).tables()), labels)
    if observed.min() > LEVEL:
        return 0
    at_k = replace(procedure, ks=np.array([1, k]))
    deepest = LEVEL
    for table in range(_NULL_TABLES):
        spaces, seeds = at_k.null_tables(draw, (procedure.method_options.seed, 2, table), 1)
        null = valley_p_values(next(spaces.tables()), at_k.labels(spaces, seeds)[0, -1])
        deepest = min(deepest, null.min())
    return int((observed < deepest).sum())


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the test found.

    For locations `first_p_value` is that against an even scatter, and `p_value` the larger of it
    and that against one concentration. `gaps` counts the borders between groups that are gaps.
    """

    sample: Prepared
    null: str
    replicates: int
    p_value: float
    first_p_value: float
    largest_k: int
    best_k: int = 1
    determined: bool = True
    gaps: int = 0
    by_broken_stick: bool = False
    islands: int = 1

    @property
    def verdict(self) -> Verdict:
        if self.p_value > LEVEL:
            return "none"
        return "separated" if self.gaps else "groups_or_gradient"

    @property
    def is_spatial(self) -> bool:
        return self.sample.recipe.kind == "location"

    @property
    def noun(self) -> str:
        """What one group is called."""
        if self.sample.in_sequence:
            return "zone"
        return "concentration" if self.is_spatial else "group"


def _compared(evidence: Evidence, rows: int) -> str:
    sample, recipe = evidence.sample, evidence.sample.recipe
    subject = f"The {rows:,}" if len(sample) == rows else f"{len(sample):,} of the {rows:,}"
    model = NULLS[evidence.null].description
    if evidence.is_spatial and evidence.null == "uniform":
        region = "their own outline" if sample.boundary is None else "the boundary"
        model = f"an even scatter within {region}"
        model += ", and as many of a single concentration" * (evidence.first_p_value <= LEVEL)
    elif evidence.null == "gaussian" and any(v.role != "number" for v in recipe.variables):
        model = "the categories shuffled"
        if any(variable.role == "number" for variable in recipe.variables):
            model += " and the numbers drawn from one bell-shaped cloud"
    if recipe.location_weight is not None or sample.space.edges is not None:
        model += ", every row staying in its place"
    return (
        f"{subject} {'locations' if evidence.is_spatial else 'rows'} were compared with "
        f"{evidence.replicates:,} randomized tables ({model})."
    )


def _nothing_found(evidence: Evidence, observed: Statistics, nulls: Statistics) -> str:
    p = p_text(evidence.p_value)
    if "overlap" in observed:
        return f"There is no evidence of groups ({p}): this method finds as much in random data."
    if "variation" in observed and inference.p_value(observed, nulls, ["variation"]) <= LEVEL:
        return (
            "The rows differ by more than sampling error, but there is no evidence of groups among "
            f"them ({p})."
        )
    if not (evidence.is_spatial and evidence.null == "uniform"):
        return f"There is no evidence of groups ({p}): the data divide no better than those do."
    if inference.p_value(observed, nulls, ["crowding"]) <= LEVEL or evidence.first_p_value <= LEVEL:
        return (
            f"The scatter is uneven, but there is no evidence that it is subdivided into several "
            f"concentrations ({p})."
        )
    return f"There is no evidence of concentrations ({p}): the points could be an even scatter."


def _found(evidence: Evidence) -> list[str]:
    p, noun, k = p_text(evidence.p_value), evidence.noun, evidence.best_k
    if evidence.sample.recipe.neighborhoods:
        opening = f"The mix of classes varies from place to place more than by chance ({p})"
    else:
        opening = f"The data divide into {noun}s better than those do ({p})"
    if evidence.gaps >= k - 1 > 0:
        parts = [f"{opening}, and the {noun}s are separated by gaps."]
    elif evidence.gaps:
        parts = [
            f"{opening}. Clear gaps separate them into {evidence.gaps + 1} sets; any further "
            "borders may cut through continuous variation."
        ]
    else:
        parts = [
            f"{opening}, but no clear gap separates the {noun}s: they may be real, or slices of a "
            "continuous gradient."
        ]
    if evidence.by_broken_stick:
        parts.append(f"The broken-stick rule counts {k} zones.")
    elif evidence.determined:
        in_all = " in all" if 0 < evidence.gaps < k - 1 else ""
        parts.append(f"The evidence favors {k} {noun}s{in_all}.")
    else:
        parts.append(
            f"Their number is not determined: the evidence does not level off among the 1 to "
            f"{evidence.largest_k} tried, so {k} is only one way to divide them."
        )
    return parts


def sentence(
    evidence: Evidence, observed: Statistics, nulls: Statistics, rows: int, given_k: int | None
) -> str:
    """What was compared with what, and what may be concluded."""
    parts = [_compared(evidence, rows)]
    own_k = "overlap" in observed
    if evidence.verdict == "none":
        parts.append(_nothing_found(evidence, observed, nulls))
        if own_k:
            parts.append("Any clusters shown should not be reported as real.")
        elif not given_k and evidence.islands > 1:
            parts.append("The clusters are only the islands of rows with no link between them.")
        elif given_k and given_k > 1:
            parts.append(f"The {given_k} clusters are convenient divisions, not natural groups.")
        else:
            parts.append("Give k to make groups anyway: created types are a legitimate tool.")
    else:
        parts += _found(evidence)
        if given_k and given_k != evidence.best_k and not own_k:
            parts.append(
                f"The division into {counted(given_k, 'cluster')} was the analyst's choice."
            )
        if not given_k and evidence.islands > evidence.best_k:
            parts.append(f"There are {evidence.islands:,} clusters: unlinked islands stay apart.")
    if given_k and given_k > evidence.largest_k and not own_k:
        parts.append(f"The test tried at most {evidence.largest_k} clusters, not {given_k:,}.")
    if evidence.null == "permute":
        parts.append(
            "Shuffling tests for correlation between columns, which a single elongated cloud also "
            "has, so it cannot show that groups exist."
        )
    if evidence.is_spatial and evidence.sample.boundary is None:
        parts.append("No boundary was given, so undug or unsurveyed ground would look like a gap.")
    return " ".join(parts)


def _size_dominates(sample: Prepared) -> bool:
    recipe, values = sample.recipe, sample.rows.values
    if recipe.kind != "measurements" or recipe.steps & {"size", "clr"} or values.shape[1] < 3:
        return False
    if recipe.metric == "aitchison" or not (values > 0).all() or not np.ptp(values, axis=0).all():
        return False
    variances, axes = np.linalg.eigh(np.corrcoef(np.log(values).T))
    together = abs(np.sign(axes[:, -1]).sum()) == len(axes)
    return bool(together and variances[-1] >= _SIZE_SHARE * len(axes))


def advice(evidence: Evidence, observed: Statistics, nulls: Statistics) -> list[str]:
    """What else the user might try, where the data suggest something."""
    notes, recipe = [], evidence.sample.recipe
    if _size_dominates(evidence.sample):
        notes.append(
            "Most of the variation is overall size, which can hide groups that differ in shape. "
            'To look for those, use transform="size".'
        )
    if evidence.verdict != "none" and "split" in observed and len(recipe.variables) > 1:
        by_k = [name for name in inference.BY_K if name in observed]
        order = [column for block in recipe.blocks for column in block.columns]
        plain = recipe.steps <= {"zscore", "robust", "range", "log"} and recipe.kind != "distances"
        column = int(inference.departures(observed["split"], nulls["split"])[0].argmax())
        if plain and column < len(order) and inference.p_value(observed, nulls, by_k) > LEVEL:
            name = recipe.variables[order[column]].name
            notes.append(
                f"The evidence lies in {name}, and clusters on all the columns may not follow it. "
                f"Try clustering by {name} alone."
            )
    return notes
