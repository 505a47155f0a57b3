"""What the map and the report say about a result."""

from archclust.errors import counted, listed
from archclust.evaluation.significance import p_text
from archclust.methods import METHODS
from archclust.result import Clustering, RandomizationTest

VERDICTS = {
    "none": "No evidence of groups",
    "groups_or_gradient": "Evidence of groups, or of a gradient",
    "separated": "Evidence of separate groups",
}


def shows_only_correlation(test: RandomizationTest) -> bool:
    """Whether the data beat only their shuffled columns, as any elongated cloud does."""
    return test.null == "permute" and test.verdict == "groups_or_gradient"


def headline(result: Clustering) -> str:
    """The verdict in one line."""
    if "groups" in result.settings:
        return "Known groups: they were given, not found by clustering."
    if result.test is None:
        return "Not tested: these groups may be no more than chance."
    unbroken = p_text(result.test.p_value).replace(" ", "\N{NO-BREAK SPACE}")
    if shows_only_correlation(result.test):
        return f"The columns are correlated ({unbroken}), which does not show groups."
    line = f"{VERDICTS[result.test.verdict]} ({unbroken})."
    if result.test.verdict != "none" and not result.test.k_determined:
        return f"{line} Their number is not determined."
    if result.test.verdict != "none" and result.test.best_k != result.k:
        return f"{line} The test favors {result.test.best_k}, not {result.k}."
    return line


def opening(finding: str) -> str:
    """The first sentence of a finding, which ends with its details in brackets."""
    first, stop, _ = finding.partition("). ")
    return first + stop.rstrip()


def summary_line(result: Clustering) -> str:
    """The rows, the clusters and the method."""
    method = METHODS.get(result.settings["method"])
    rows, clustered = counted(len(result.labels), "row"), result.sizes.sum()
    rows = rows if clustered == len(result.labels) else f"{clustered:,} of {rows}"
    if method is None:
        return f"{rows} in {counted(result.k, 'known group')}"
    return f"{rows}, clustered by {basis(result, 100)} with {method.description}"


def basis(result: Clustering, most_letters: int = 36) -> str:
    """What the rows were clustered by. Columns whose names take too long are counted."""
    recipe = result.recipe
    names = [str(variable.name) for variable in recipe.variables]
    if recipe.kind == "neighborhoods":
        return f"the mix of {result.settings['category']} nearby"
    if recipe.kind == "distances":
        return "given distances"
    if len(names) > 1 and len(", ".join(names)) > most_letters:
        names = [counted(len(names), "column")]
    return listed([*names, "location"] if recipe.projection else names, most_letters)


def subject(result: Clustering) -> str:
    """A title: "4 clusters by location"."""
    if "groups" in result.settings:
        return f"{counted(result.k, 'group')} of {result.settings['groups']}"
    return f"{counted(result.k, 'cluster')} by {basis(result)}"
