"""The table of null models: what the data would look like with no groups in them."""

from collections.abc import Callable
from dataclasses import dataclass

from archclust.errors import InputError, choose, listed
from archclust.evaluation.randomization import null_locations, null_values
from archclust.evaluation.randomization.null_values import Draw
from archclust.features.kinds import KINDS
from archclust.features.prepared import Prepared


@dataclass(frozen=True)
class Null:
    """One null model, with the function that fits it to values, and that for locations."""

    description: str
    of_values: Callable[[Prepared], Draw]
    of_places: Callable[[Prepared], Draw] | None = None


NULLS = {
    "gaussian": Null(
        "one bell-shaped cloud with the same spread and correlations",
        null_values.gaussian,
        null_locations.concentration,
    ),
    "uniform": Null(
        "an even scatter over the same extent", null_values.box, null_locations.uniform
    ),
    "multinomial": Null("samples of the same sizes from one population", null_values.multinomial),
    "margins": Null("random presences with the same row and column totals", null_values.margins),
    "permute": Null("each column shuffled by itself", null_values.permute, null_locations.permute),
    "shuffle": Null("the classes shuffled among the finds", null_values.shuffle),
}


def default_null(sample: Prepared) -> str:
    """The kind's own, except for percentages and weights, which are not drawn find by find."""
    name = KINDS[sample.recipe.kind].null
    if name == "multinomial" and not null_values.holds_counts(sample):
        return "gaussian"
    if name == "margins" and sample.space.metric == "gower":
        return "gaussian"
    return name


def fit_null(name: str, sample: Prepared) -> Draw:
    """A way to draw null tables: of places for locations, and otherwise of values."""
    null = choose(NULLS, name, "null model")
    if sample.recipe.neighborhoods and name != "shuffle":
        raise InputError(
            'Unconstrained clustering is tested only with null="shuffle": neighborhoods overlap, '
            "so they would beat any other null model every time."
        )
    if sample.recipe.kind != "location":
        return null.of_values(sample)
    if null.of_places is None:
        usable = [other for other, entry in NULLS.items() if entry.of_places]
        raise InputError(f"null={name!r} does not apply to locations; {listed(usable)} do.")
    return null.of_places(sample)
