"""The table of null models: what the data would look like with no groups in them."""

from collections.abc import Callable
from dataclasses import dataclass

from archclust.errors import InputError
from archclust.evaluation.randomization import null_cloud, null_locations, null_values
from archclust.evaluation.randomization.null_values import Draw
from archclust.features.prepared import Prepared
from archclust.wording import listed


@dataclass(frozen=True)
class Null:
    """One null model.

    Attributes
    ----------
    of_values, of_places
        Fit it to attributes, and to locations, and return a way to draw tables.
    value_statistics, place_statistics
        What is measured beside the dispersion, for each. `Procedure` explains them.
    describe
        Gives words that fit a sample better than `description`, or None.
    suits
        Whether a sample can have it as its default. If not, the default is "gaussian".
    then
        A second null model to beat. If this one has `of_places`, it is for locations alone.
    smooths
        It makes neighborhoods anew from the finds, as unconstrained clustering needs.
    caveat
        The code of a finding that the verdict must end with.
    """

    description: str
    of_values: Callable[[Prepared], Draw]
    of_places: Callable[[Prepared], Draw] | None = None
    value_statistics: tuple[str, ...] = ()
    place_statistics: tuple[str, ...] = ()
    describe: Callable[[Prepared], str | None] | None = None
    suits: Callable[[Prepared], bool] | None = None
    then: str | None = None
    smooths: bool = False
    caveat: str | None = None

    def words(self, sample: Prepared) -> str:
        """What its tables are, for this sample."""
        return (self.describe and self.describe(sample)) or self.description

    def second(self, sample: Prepared) -> str | None:
        """The name of the null model that this sample must beat next, if any."""
        return self.then if sample.recipe.is_location or not self.of_places else None


NULLS = {
    "gaussian": Null(
        "one cloud with the same spread, skew and correlations",
        null_cloud.cloud,
        null_locations.concentration,
        ("split", "axis_split", "determinant"),
        ("dense", "layers"),
        null_cloud.describe_cloud,
    ),
    "uniform": Null(
        "an even scatter over the same extent",
        null_values.box,
        null_locations.uniform,
        ("split", "axis_split", "determinant"),
        ("dense", "layers"),
        null_locations.describe_scatter,
        then="gaussian",
    ),
    "multinomial": Null(
        "samples of the same sizes from one population",
        null_values.multinomial,
        value_statistics=("variation",),
        suits=null_values.holds_counts,
        then="dirichlet",
    ),
    "dirichlet": Null(
        "samples that vary as much about one mix of types",
        null_values.dirichlet,
        value_statistics=("variation",),
    ),
    "margins": Null(
        "random presences with the same row and column totals",
        null_values.margins,
        suits=null_values.holds_presences,
    ),
    "permute": Null(
        "each column shuffled by itself",
        null_values.permute,
        null_locations.permute,
        caveat="only_correlation",
    ),
    "shuffle": Null(
        "the classes shuffled among the finds",
        null_values.shuffle,
        value_statistics=("contrast",),
        smooths=True,
    ),
}


def default_null(sample: Prepared) -> str:
    """The kind's own, unless it does not suit the values, as multinomial does not percentages."""
    null = NULLS[name := sample.recipe.traits.null]
    return name if null.suits is None or null.suits(sample) else "gaussian"


def fit_null(name: str, sample: Prepared) -> Draw:
    """A way to draw null tables: of places for locations, and otherwise of values."""
    null = NULLS[name]
    if sample.recipe.neighborhoods and not null.smooths:
        raise InputError(
            'Unconstrained clustering is tested only with null="shuffle": neighborhoods overlap, '
            "so they would beat any other null model every time."
        )
    if not sample.recipe.is_location:
        return null.of_values(sample)
    if null.of_places is None:
        usable = [other for other, entry in NULLS.items() if entry.of_places]
        raise InputError(f"null={name!r} does not apply to locations; {listed(usable)} do.")
    return null.of_places(sample)
