"""The verdict: whether density valleys separate the clusters, and what may be concluded."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import comb

import numpy as np

from archclust.core import Floats, Integers, distances
from archclust.evaluation.randomization import inference
from archclust.evaluation.randomization.null_models import Null
from archclust.evaluation.randomization.null_values import Draw
from archclust.evaluation.randomization.statistics import Procedure, Statistics
from archclust.features.prepared import Prepared
from archclust.features.space import Space
from archclust.methods.fitting import NOISE
from archclust.notes import Note
from archclust.result import Verdict
from archclust.wording import SIGNIFICANCE

#: Valleys are sought among this many rows, and must be deeper than in this many null tables,
#: which is a test at the 5% level.
_ROWS, _NULL_TABLES = 600, 19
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
    to them. Its own cluster is taken without it, or many columns would open valleys by themselves.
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
    """How many borders show a valley that is significant, and deeper than any in the null tables.

    The null tables keep the valleys that are no evidence: those of categories, rounding and
    stacked finds.
    """
    observed = valley_p_values(next(procedure.spaces(None).tables()), labels)
    if observed.min() > SIGNIFICANCE:
        return 0
    at_k = replace(procedure, ks=np.array([1, k]))
    deepest = SIGNIFICANCE
    for table in range(_NULL_TABLES):
        spaces, seeds = at_k.null_tables(draw, (procedure.options.seed, 2, table), 1)
        null = valley_p_values(next(spaces.tables()), at_k.labels(spaces, seeds)[0, -1])
        deepest = min(deepest, null.min())
    return int((observed < deepest).sum())


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the test found.

    For locations `first_p_value` is that against an even scatter, and `p_value` the larger of it
    and that against one concentration. `valleys` counts the borders that are density valleys.
    """

    sample: Prepared
    null: Null
    replicates: int
    p_value: float
    first_p_value: float
    largest_k: int
    best_k: int = 1
    determined: bool = True
    valleys: int = 0
    by_broken_stick: bool = False
    islands: int = 1

    @property
    def verdict(self) -> Verdict:
        if self.p_value > SIGNIFICANCE:
            return "none"
        return "separated" if self.valleys else "groups_or_gradient"

    @property
    def is_spatial(self) -> bool:
        return self.sample.recipe.is_location

    @property
    def has_two_nulls(self) -> bool:
        """Whether locations were to beat an even scatter, and then one concentration."""
        return self.is_spatial and self.null.then is not None

    @property
    def noun(self) -> str:
        """What one group is called."""
        if self.sample.in_sequence:
            return "zone"
        return "concentration" if self.is_spatial else "group"


def _design(evidence: Evidence, rows: int) -> Note:
    sample, null = evidence.sample, evidence.null
    subject = f"The {rows:,}" if len(sample) == rows else f"{len(sample):,} of the {rows:,}"
    subject += " locations" if evidence.is_spatial else " rows"
    model = (null.describe and null.describe(sample)) or null.description
    if null.then and evidence.is_spatial and evidence.first_p_value <= SIGNIFICANCE:
        model += f", and as many of {null.then[1]}"
    if sample.recipe.location_weight is not None or sample.space.edges is not None:
        model += ", every row staying in its place"
    return Note.of("design", subject=subject, replicates=evidence.replicates, model=model)


def _nothing_found(evidence: Evidence, observed: Statistics, nulls: Statistics) -> str:
    """The code of the finding that there are no groups."""
    if "overlap" in observed:
        return "no_groups_by_method"
    if (
        "variation" in observed
        and inference.p_value(observed, nulls, ["variation"]) <= SIGNIFICANCE
    ):
        return "no_groups_but_variation"
    if not evidence.has_two_nulls:
        return "no_groups"
    unevenness = min(inference.p_value(observed, nulls, ["crowding"]), evidence.first_p_value)
    return "uneven_scatter" if unevenness <= SIGNIFICANCE else "no_concentrations"


def _found(evidence: Evidence) -> Iterator[Note]:
    noun, k, valleys = evidence.noun, evidence.best_k, evidence.valleys
    claim = f"The data divide into {noun}s better than those do"
    if evidence.sample.recipe.neighborhoods:
        claim = "The mix of classes varies from place to place more than by chance"
    code = (
        "separated" if valleys >= k - 1 > 0 else "partly_separated" if valleys else "not_separated"
    )
    yield Note.of(code, claim=claim, p=evidence.p_value, noun=noun, sets=valleys + 1)
    if evidence.by_broken_stick:
        yield Note.of("broken_stick", k=k)
    elif evidence.determined:
        yield Note.of("k_favored_in_all" if 0 < valleys < k - 1 else "k_favored", k=k, noun=noun)
    else:
        yield Note.of("k_not_determined", k=k, largest=evidence.largest_k)


def findings(
    evidence: Evidence, observed: Statistics, nulls: Statistics, rows: int, given_k: int | None
) -> Iterator[Note]:
    """What was compared with what, and what may be concluded."""
    yield _design(evidence, rows)
    own_k = "overlap" in observed
    if evidence.verdict == "none":
        yield Note.of(_nothing_found(evidence, observed, nulls), p=evidence.p_value)
        if own_k:
            yield Note.of("do_not_report")
        elif not given_k and evidence.islands > 1:
            yield Note.of("only_islands")
        else:
            yield Note.of("convenient", k=given_k) if given_k and given_k > 1 else Note.of("give_k")
    else:
        yield from _found(evidence)
        if given_k and given_k != evidence.best_k and not own_k:
            yield Note.of("k_given", k=given_k)
        if not given_k and evidence.islands > evidence.best_k:
            yield Note.of("islands", count=evidence.islands)
    if given_k and given_k > evidence.largest_k and not own_k:
        yield Note.of("k_not_tried", k=given_k, largest=evidence.largest_k)
    if evidence.null.caveat:
        yield Note.of(evidence.null.caveat)
    if evidence.is_spatial and evidence.sample.boundary is None:
        yield Note.of("no_boundary")


def _size_dominates(sample: Prepared) -> bool:
    recipe, values = sample.recipe, sample.rows.values
    if not recipe.traits.has_size or recipe.steps & {"size", "clr"} or values.shape[1] < 3:
        return False
    if recipe.metric == "aitchison" or not (values > 0).all() or not np.ptp(values, axis=0).all():
        return False
    variances, axes = np.linalg.eigh(np.corrcoef(np.log(values).T))
    together = abs(np.sign(axes[:, -1]).sum()) == len(axes)
    return bool(together and variances[-1] >= _SIZE_SHARE * len(axes))


def advice(evidence: Evidence, observed: Statistics, nulls: Statistics) -> Iterator[Note]:
    """What else the user might try, where the data suggest something."""
    recipe = evidence.sample.recipe
    if _size_dominates(evidence.sample):
        yield Note.of("size_dominates")
    if evidence.verdict != "none" and "split" in observed and len(recipe.variables) > 1:
        by_k = [name for name in inference.BY_K if name in observed]
        order = [column for block in recipe.blocks for column in block.columns]
        plain = recipe.steps <= {"zscore", "robust", "range", "log"} and not recipe.is_matrix
        column = int(inference.departures(observed["split"], nulls["split"])[0].argmax())
        if (
            plain
            and column < len(order)
            and inference.p_value(observed, nulls, by_k) > SIGNIFICANCE
        ):
            yield Note.of("one_column", name=recipe.variables[order[column]].name)
