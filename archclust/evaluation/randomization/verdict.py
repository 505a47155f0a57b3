"""The verdict on the clusters that were delivered, and what may be concluded from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from archclust.evaluation.randomization import inference
from archclust.evaluation.randomization.null_models import Null
from archclust.evaluation.randomization.null_values import Draw
from archclust.evaluation.randomization.number import Choice
from archclust.evaluation.randomization.statistics import Procedure, Statistics
from archclust.features.prepared import Prepared
from archclust.notes import Note
from archclust.result import Verdict
from archclust.wording import SIGNIFICANCE

#: Size dominates where one axis, on which every measurement grows, holds this share.
_SIZE_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Evidence:
    """The data's statistics beside those of the null tables.

    Where there is a `second` null model, `first_p_value` is that against the first alone, and
    `p_value` the larger of the two. `may_grow` says that the user did not limit k.
    """

    sample: Prepared
    procedure: Procedure
    null_name: str
    null: Null
    second: Null | None
    draw: Draw
    replicates: int
    observed: Statistics
    nulls: Statistics
    p_value: float
    first_p_value: float
    may_grow: bool
    is_overruled: bool = False

    @property
    def has_groups(self) -> bool:
        return self.p_value <= SIGNIFICANCE and not self.is_overruled

    @property
    def is_spatial(self) -> bool:
        return self.sample.recipe.is_location

    @property
    def is_uneven(self) -> bool:
        """Whether locations are more crowded than an even scatter, or rows vary beyond sampling."""
        names = [name for name in ("crowding", "variation") if name in self.observed]
        return bool(names) and (
            min(inference.p_value(self.observed, self.nulls, names), self.first_p_value)
            <= SIGNIFICANCE
        )

    @property
    def noun(self) -> str:
        """What one group is called."""
        if self.sample.in_sequence:
            return "zone"
        return "concentration" if self.is_spatial else "group"


class Delivered(NamedTuple):
    """The clusters that the user has.

    `touching` has the numbers of neighbors with no valley between them, and `has_valley` says
    that a valley is clear somewhere. `is_given` says that the user set their number. `strays`
    are the clusters of so few rows that no test could speak for them.
    """

    k: int
    rows: int
    background: int
    islands: int
    is_given: bool
    has_valley: bool = False
    touching: tuple[tuple[int, int], ...] = ()
    strays: tuple[int, ...] = ()


def verdict(evidence: Evidence, delivered: Delivered) -> Verdict:
    if not evidence.has_groups:
        return "none"
    is_whole = not (delivered.touching or delivered.strays)
    return "separated" if delivered.has_valley and is_whole else "groups_or_gradient"


def _design(evidence: Evidence, rows: int) -> Note:
    sample = evidence.sample
    subject = f"The {rows:,}" if len(sample) == rows else f"{len(sample):,} of the {rows:,}"
    subject += " locations" if evidence.is_spatial else " rows"
    if sample.units:
        subject = f"The counts at {len(sample.units.counts):,} locations"
    model = evidence.null.words(sample)
    if evidence.second:
        model += f", and as many of {evidence.second.words(sample)}"
    if sample.recipe.location_weight is not None or sample.space.edges is not None:
        model += ", every row staying in its place"
    return Note.of("design", subject=subject, replicates=evidence.replicates, model=model)


def _nothing_found(evidence: Evidence, delivered: Delivered) -> Iterator[Note]:
    p, k = evidence.p_value, delivered.k
    if evidence.is_overruled:
        yield Note.of("overruled", p=p)
        yield from [Note.of("convenient", k=k)] if k > 1 else []
        return
    if not evidence.procedure.method.takes_k:
        yield from (Note.of("no_groups_by_method", p=p), Note.of("do_not_report"))
        return
    if evidence.is_spatial and evidence.null.then:
        yield Note.of("uneven_scatter" if evidence.is_uneven else "no_concentrations", p=p)
    else:
        is_varied = evidence.is_uneven and not evidence.is_spatial
        yield Note.of("no_groups_but_variation" if is_varied else "no_groups", p=p)
    if not delivered.is_given and delivered.islands > 1:
        yield Note.of("only_islands")
    else:
        yield Note.of("convenient", k=k) if k > 1 else Note.of("give_k")


def _found(evidence: Evidence, choice: Choice, delivered: Delivered) -> Iterator[Note]:
    noun, k = evidence.noun, delivered.k
    claim = f"The data divide into {noun}s better than those do"
    if evidence.sample.recipe.neighborhoods:
        claim = "The mix of classes varies from place to place more than by chance"
    if k < 2:
        yield Note.of("structured", p=evidence.p_value)
    elif delivered.strays:
        yield Note.of("stray_clusters", claim=claim, p=evidence.p_value, strays=[*delivered.strays])
    elif not delivered.has_valley:
        yield Note.of("not_separated", claim=claim, p=evidence.p_value, noun=noun)
    elif delivered.touching:
        pairs = [f"{first} from {second}" for first, second in delivered.touching]
        yield Note.of("partly_separated", claim=claim, p=evidence.p_value, pairs=pairs)
    else:
        yield Note.of("separated", claim=claim, p=evidence.p_value, noun=noun)
    if not delivered.is_given:
        if delivered.islands == k:
            yield Note.of("islands", count=delivered.islands)
        else:
            yield Note.of(choice.rule, k=k, noun=noun)
        return
    if choice.is_determined:
        yield Note.of("k_favored", k=choice.k, noun=noun)
    if k != choice.k or not choice.is_determined:
        yield Note.of("k_given", k=k)


def findings(evidence: Evidence, choice: Choice, delivered: Delivered) -> Iterator[Note]:
    """What was compared with what, and what may be concluded. The want of a number comes first."""
    if not choice.is_determined:
        yield Note.of("no_natural_number", noun=evidence.noun)
    yield _design(evidence, delivered.rows)
    if evidence.has_groups:
        yield from _found(evidence, choice, delivered)
    else:
        yield from _nothing_found(evidence, delivered)
    if delivered.background:
        yield Note.of("background", count=delivered.background)
    is_mostly_background = 2 * delivered.background > delivered.rows and not evidence.sample.units
    if evidence.has_groups and (delivered.k < 2 or is_mostly_background):
        yield Note.of("divide_anyway")
    largest = int(evidence.procedure.ks[-1])
    if delivered.is_given and delivered.k > largest and evidence.procedure.method.takes_k:
        yield Note.of("k_not_tried", k=delivered.k, largest=largest)
    if evidence.null.caveat:
        yield Note.of(evidence.null.caveat)
    has_frame = evidence.sample.units and evidence.sample.units.are_whole_frame
    if evidence.is_spatial and evidence.sample.boundary is None and not has_frame:
        yield Note.of("no_boundary")


def _size_dominates(sample: Prepared) -> bool:
    recipe, values = sample.recipe, sample.rows.values
    if (
        recipe.has_angles
        or not recipe.traits.has_size
        or recipe.steps & {"size", "clr"}
        or values.shape[1] < 3
    ):
        return False
    if recipe.metric == "aitchison" or not (values > 0).all() or not np.ptp(values, axis=0).all():
        return False
    variances, axes = np.linalg.eigh(np.corrcoef(np.log(values).T))
    together = abs(np.sign(axes[:, -1]).sum()) == len(axes)
    return bool(together and variances[-1] >= _SIZE_SHARE * len(axes))


def advice(evidence: Evidence) -> Iterator[Note]:
    """What else the user might try, where the data suggest something."""
    recipe, observed, nulls = evidence.sample.recipe, evidence.observed, evidence.nulls
    if _size_dominates(evidence.sample):
        yield Note.of("size_dominates")
    if (
        evidence.has_groups
        and "split" in observed
        and len(recipe.variables) > 1
        and not evidence.procedure.method.find
    ):
        by_k = [name for name in inference.BY_K if name in observed]
        order = [column for block in recipe.blocks for column in block.columns]
        plain = recipe.steps <= {"zscore", "robust", "range", "log"} and not (
            recipe.is_matrix or recipe.has_angles
        )
        column = int(inference.departures(observed["split"], nulls["split"])[0].argmax())
        if (
            plain
            and column < len(order)
            and inference.p_value(observed, nulls, by_k) > SIGNIFICANCE
        ):
            yield Note.of("one_column", name=recipe.variables[order[column]].name)
