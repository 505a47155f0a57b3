"""What a user may say about the rows, columns and distances of an analysis."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from archclust.errors import InputError, real_number, whole_number

Columns = Hashable | Sequence[Hashable]
Steps = str | Sequence[str]


@dataclass(frozen=True)
class DataOptions:
    """The keywords of `cluster` that shape the data. `archclust.cluster` explains each."""

    by: Columns | None = None
    kind: str | None = None
    transform: Steps | Mapping[Hashable, Steps] | None = None
    metric: str | None = None
    missing: str | None = None
    missing_values: Any = None
    below_detection: str | None = None
    weights: Mapping[Hashable, float] | None = None
    ordered: Mapping[Hashable, Sequence[Any]] | None = None
    asymmetric: Columns | None = None
    power: float | None = None
    components: int | None = None
    use_z: bool = False
    boundary: Any = None
    location_weight: float | None = None
    category: Hashable | None = None
    radius: float | None = None
    cell_size: float | None = None
    sequence: Hashable | None = None
    connectivity: str | None = None
    tolerance: float | None = None
    neighbors: int | None = None

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Take the request's share of a function's arguments."""
        names = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in keywords.items() if name in names})

    def __post_init__(self) -> None:
        for name, least in (("power", 1), ("tolerance", 0)):
            real_number(getattr(self, name), name, least=least)
        for name in ("radius", "cell_size"):
            real_number(getattr(self, name), name, above=0)
        real_number(self.location_weight, "location_weight", least=0, most=1)
        for name in self.given("components", "neighbors"):
            whole_number(getattr(self, name), name, 1)
        if self.power is not None and self.metric != "minkowski":
            raise InputError('power applies only to metric="minkowski".')
        for name, form in (("weights", "weight"), ("ordered", "[lowest, ..., highest]")):
            if self.given(name) and not isinstance(getattr(self, name), Mapping):
                raise InputError(f"Give {name} as {{column: {form}}}.")
        for name, needed in (("tolerance", "polygons"), ("neighbors", "neighbors")):
            if self.given(name) and self.connectivity != needed:
                raise InputError(f'{name} applies only to connectivity="{needed}".')
        if len(self.given("sequence", "connectivity")) == 2:
            raise InputError("Give sequence or connectivity, not both.")

    @property
    def has_transform(self) -> bool:
        """Whether the user asked for any transform but "none"."""
        return self.transform not in (None, "none", ["none"], ("none",))

    @property
    def exponent(self) -> float | None:
        """Minkowski's power, by default 2 as in R and SciPy."""
        return (self.power or 2.0) if self.metric == "minkowski" else None

    def given(self, *names: str) -> list[str]:
        """Those of these keywords that the user set."""
        values = {name: getattr(self, name) for name in names}
        return [name for name, value in values.items() if value is not None and value is not False]
