"""What every legend and title shows: colors, symbols, names, and the verdict in a line."""

from itertools import cycle, islice

from archclust.result import Clustering
from archclust.wording import counted, listed, p_text

NOISE_COLOR = "#8c8c8c"
LEFT_OUT_COLOR = "#cccccc"
#: Matplotlib's marker codes, and the same shapes as QGIS calls them.
QGIS_SHAPES = {
    "o": "circle",
    "s": "square",
    "^": "triangle",
    "D": "diamond",
    "P": "cross_fill",
    "p": "pentagon",
    "*": "star",
}

#: Six of Okabe and Ito's colors, without their yellow and black. Each later one is the farthest in
#: Oklab from all before it, with and without red-green color blindness (Viénot et al. 1999).
COLORS = """
    #0072b2 #e69f00 #009e73 #cc79a7 #d55e00 #56b4e9 #771100 #332299 #005566 #aa3300 #5588ff #99bb88
    #007766 #4444bb #882244 #116688 #ee88cc #7766dd #334488 #cc3344 #aa77cc #006600 #ff6655 #770044
    #00aa55 #5555cc #7799ff #88cc66 #443366 #227788 #993344 #006666 #aa44aa #77aa88 #557744 #dd88aa
    #11ccee #66ccaa #dd7700 #008877 #22bbcc #8877aa #4433aa #22aabb #00bb66 #333388 #449933 #aa88dd
    #99bb44 #880055 #225588 #009955 #7777dd #664477 #66bbff #881122 #005533 #775522 #7744aa #770077
    #992255 #aa55bb #77aaff #cc9922 #bb5599 #dd8888 #994455 #aa66cc #886622 #663399 #dd77bb #8888ee
    #88cc44 #9955cc #884499 #cc99dd #443377 #883333 #bb5577 #aa5555 #cc7733 #ee5577 #5577ee #662233
    #227799 #0099bb #4455bb #aa4499 #999955 #553355 #770022 #aa4466 #773366 #8899ee #7733aa #997700
    #008888 #00bb99 #ccaa77 #66bbbb
""".split()  # noqa: SIM905


def colors(k: int) -> list[str]:
    """The colors of clusters 1 to `k`. A cluster's color does not depend on `k`."""
    return list(islice(cycle(COLORS), k))


def markers(k: int) -> list[str]:
    """Matplotlib's marker codes for clusters 1 to `k`; `QGIS_SHAPES` translates them."""
    return list(islice(cycle(QGIS_SHAPES), k))


def cluster_names(result: Clustering) -> list[str]:
    """What each cluster is called in a legend."""
    return list(result.names or (f"Cluster {number}" for number in range(1, result.k + 1)))


VERDICTS = {
    "none": "No evidence of groups",
    "groups_or_gradient": "Evidence of groups, or of a gradient",
    "separated": "Evidence of separate groups",
}


def headline(result: Clustering) -> str:
    """The verdict in one line."""
    if result.display:
        return result.display.headline
    if result.names:
        return "Known groups: they were given, not found by clustering."
    if result.test is None:
        return "Not tested: these groups may be no more than chance."
    unbroken = p_text(result.test.p_value).replace(" ", "\N{NO-BREAK SPACE}")
    if result.test.shows_only_correlation:
        return f"The columns are correlated ({unbroken}), which does not show groups."
    line = f"{VERDICTS[result.test.verdict]} ({unbroken})."
    if not result.test.k_determined:
        return f"No natural number of groups. {line}"
    if result.test.verdict != "none" and result.test.best_k != result.k:
        return f"{line} The test favors {result.test.best_k}, not {result.k}."
    return line


def summary_line(result: Clustering) -> str:
    """The rows, the clusters and the method."""

    rows, clustered = counted(len(result.labels), "row"), result.sizes.sum()
    rows = rows if clustered == len(result.labels) else f"{clustered:,} of {rows}"
    if result.names:
        return f"{rows} in {counted(result.k, 'known group')}"
    return f"{rows}, clustered by {basis(result, 100)} with {result.method.description}"


def basis(result: Clustering, most_letters: int = 36) -> str:
    """What the rows were clustered by. Columns whose names take too long are counted."""
    recipe = result.recipe
    names = [str(variable.name) for variable in recipe.variables]
    if recipe.neighborhoods:
        return f"the mix of {result.settings['category']} nearby"
    if recipe.is_matrix:
        return "given distances"
    if units := result.prepared.units:
        return f"the location of {units.name}"
    if len(names) > 1 and len(", ".join(names)) > most_letters:
        names = [counted(len(names), "column")]
    return listed([*names, "location"] if recipe.projection else names, most_letters)


def subject(result: Clustering) -> str:
    """A title: "4 clusters by location"."""
    if result.display:
        return result.display.title
    if result.names:
        return f"{counted(result.k, 'group')} of {result.settings['groups']}"
    return f"{counted(result.k, 'cluster')} by {basis(result)}"


def whole_of_shares(result: Clustering) -> str:
    """What the percentages that describe a cluster are percentages of."""
    if result.recipe.neighborhoods:
        return "the finds around each place, averaged over the cluster"
    is_counts = result.recipe.traits.is_counts
    return "all that was counted in the cluster" if is_counts else "the cluster's rows"
