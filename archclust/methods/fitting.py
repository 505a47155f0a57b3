"""What every method takes and returns."""

from dataclasses import dataclass
from typing import NamedTuple

from archclust.core import Floats, Integers, distances
from archclust.errors import InputError, counted, real_number, whole_number
from archclust.features.space import Space

NOISE = -1
MOST_CLUSTERS = 10_000


@dataclass(frozen=True)
class MethodOptions:
    """The keywords of `cluster` that steer a method. `archclust.cluster` explains each."""

    method: str
    seed: int = 0
    threads: int | None = None
    starts: int | None = None
    algorithm: str | None = None
    initial_centers: Floats | None = None
    max_iterations: int | None = None
    fuzziness: float | None = None
    height: float | None = None
    eps: float | None = None
    min_size: int | None = None

    def __post_init__(self) -> None:
        whole_number(self.seed, "seed", 0, 2**62)
        limits = {"threads": (1, 1024), "starts": (1, 10**6), "max_iterations": (1, 10**9)}
        for name, (least, most) in {**limits, "min_size": (2, 10**9)}.items():
            if getattr(self, name) is not None:
                whole_number(getattr(self, name), name, least, most)
        real_number(self.fuzziness, "fuzziness", above=1)
        real_number(self.height, "height", least=0)
        real_number(self.eps, "eps", above=0)


class Fit(NamedTuple):
    """A method's answer: labels from 0 in any order, and whatever else it has.

    `chosen` holds the settings that the method chose for itself. `splits` has the step and
    the variable of each row of mona's tree.
    """

    labels: Integers
    objective: float | None = None
    medoids: Integers | None = None
    membership: Floats | None = None
    tree: Floats | None = None
    splits: tuple[Integers, Integers] | None = None
    notes: tuple[str, ...] = ()
    chosen: tuple[tuple[str, object], ...] = ()


def check_k(k: object, space: Space) -> int:
    """Refuse more groups than there are distinct rows: equal rows are never split."""
    count = whole_number(k, 'k (or "auto")', 1, MOST_CLUSTERS)
    if (distinct := space.distinct_rows(count)) < count:
        raise InputError(
            f"k={count} is more than the data allow: there are only "
            f"{counted(distinct, 'distinct row')}. Give a k of {distinct} or less."
        )
    return count


def limit_notes(converged: bool) -> tuple[str, ...]:
    """The note on a fit that ran out of iterations."""
    note = "The iteration limit was reached before the groups settled. Raise max_iterations."
    return () if converged else (note,)


def points_or_matrix(space: Space) -> tuple[Floats, bool]:
    """What scikit-learn takes: Euclidean points, or else the matrix; and whether it is that."""
    if space.is_euclidean:
        return space.points, False
    return distances.square(space.source, 1), True
