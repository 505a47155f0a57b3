"""A function's keywords in groups, each checked against the table of options."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

from archclust.errors import InputError, whole_number
from archclust.options import OPTIONS, Columns, Steps, check


class FileOptions(NamedTuple):
    """How to read a file, as far as the user has said."""

    layer: str | int | None = None
    header: int | None = None
    encoding: str | None = None
    decimal: str | None = None
    transpose: bool = False
    summary_rows: str | None = None
    as_typed: bool = False
    crs_given: bool = False
    #: With a CRS in degrees: the x and y that were named, if any.
    degrees: tuple[Hashable, ...] | None = None


class _Options:
    """Some of a function's keywords, checked. `OPTIONS` explains each."""

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any], **changes: Any) -> Self:
        """Take this class's share of a function's arguments."""
        names = {field.name for field in fields(cls)}  # type: ignore[arg-type]
        return cls(**{name: keywords[name] for name in names & keywords.keys()} | changes)

    def given(self, *names: str) -> list[str]:
        """Those of these keywords, or of all, that the user set."""
        values = {name: getattr(self, name) for name in names or vars(self)}
        return [name for name, value in values.items() if value is not None and value is not False]


@dataclass(frozen=True)
class DataOptions(_Options):
    """The keywords that shape the rows, columns and distances."""

    by: Columns | None = None
    without: Columns | None = None
    kind: str | None = None
    transform: Steps | Mapping[Hashable, Steps] | None = None
    metric: str | None = None
    missing: str | None = None
    missing_values: Any = None
    below_detection: str | None = None
    weights: Mapping[Hashable, float] | None = None
    ordered: Mapping[Hashable, Sequence[Any]] | None = None
    asymmetric: Columns | None = None
    categorical: Columns | None = None
    angles: Columns | None = None
    power: float | None = None
    components: int | None = None
    use_z: bool = False
    boundary: Any = None
    count: Hashable | None = None
    location_weight: float | None = None
    category: Hashable | None = None
    radius: float | None = None
    cell_size: float | None = None
    sequence: Hashable | None = None
    connectivity: str | None = None
    tolerance: float | None = None
    neighbors: int | None = None

    def __post_init__(self) -> None:
        check(**vars(self))
        if len(self.given("sequence", "connectivity")) == 2:
            raise InputError("Give sequence or connectivity, not both.")

    @property
    def exponent(self) -> float | None:
        """Minkowski's power, by default 2 as in R and SciPy."""
        return (self.power or 2.0) if self.metric == "minkowski" else None

    def is_neutral(self, name: str) -> bool:
        """Whether an option is unset, or asks for nothing, as transform="none" does."""
        value, neutral = getattr(self, name), OPTIONS[name].neutral
        is_plain = isinstance(value, str | list | tuple | None)
        return is_plain and value in (None, neutral, [neutral], (neutral,))

    def refused_by(self, basis: str) -> list[str]:
        """The keywords given that do not apply to "location" or to "neighborhoods"."""
        names = [name for name in self.given() if basis in OPTIONS[name].not_for]
        names = [name for name in names if not self.is_neutral(name)]
        return names if self.kind in (None, basis) else [*names, f"kind={self.kind}"]


@dataclass(frozen=True)
class MethodOptions(_Options):
    """The keywords that steer a method. Each `Method` lists those that it takes."""

    method: str
    seed: int = 0
    threads: int | None = None
    starts: int | None = None
    algorithm: str | None = None
    initial_centers: Any = None
    max_iterations: int | None = None
    fuzziness: float | None = None
    height: float | None = None
    eps: float | None = None
    min_size: int | None = None

    def __post_init__(self) -> None:
        whole_number(self.seed, "seed", 0)
        check(**vars(self) | {"method": None})  # Known groups have a name that is no method.


@dataclass(frozen=True)
class RandomizationOptions(_Options):
    """The keywords that steer the test. `ks` becomes an ascending list that starts with 1.

    `is_overruled` is no keyword. It says that a correction for several tests left no evidence.
    """

    null: str | None = None
    ks: Iterable[int] | int | None = None
    replicates: int | None = None
    starts: int | None = None
    executor: Executor | None = None
    is_overruled: bool = False

    def __post_init__(self) -> None:
        check(null=self.null, replicates=self.replicates, starts=self.starts)
        if (ks := self.ks) is not None:
            if not isinstance(ks, Iterable):
                ks = range(1, whole_number(ks, "ks", 2, 1000) + 1)
            ks = sorted({1, *(whole_number(k, "Each of ks", 1, 1000) for k in ks)})
            if len(ks) < 2:
                raise InputError("ks must hold a number of clusters above 1.")
            object.__setattr__(self, "ks", ks)
