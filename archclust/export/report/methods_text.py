"""The methods paragraph of the report, and the call that repeats an analysis."""

from collections.abc import Sequence

from archclust import __version__
from archclust.evaluation.criteria.comparison import Comparison
from archclust.features.transforms import METRICS, TRANSFORMS
from archclust.result import Clustering
from archclust.wording import counted, listed

MOST_NAMES = 12
#: Settings that are told in a few words each, after the method.
DETAILS = {
    "starts": "the best of {:,} random starts",
    "initial_centers": "given starting centers",
    "fuzziness": "a fuzziness exponent of {:g}",
    "eps": "a neighborhood radius of {:.4g}",
    "min_size": "a minimum size of {}",
    "height": "the tree cut at a height of {:g}",
    "sequence": "only levels adjacent in {} being merged (CONISS; Grimm 1987)",
    "connectivity": "only adjoining {} being merged",
}
#: Settings that are objects, which a result only marks as "given".
GIVEN_APART = ("boundary", "initial_centers")
PERCOLATION_KEYWORDS = ("min_size", "metric", "use_z", "boundary")
#: The notes that belong to the method, and the findings that only advise.
OF_THE_MODEL = ("mixture_model", "components_joined", "divided_by_kmeans", "small_branches")
ADVICE = ("give_k", "divide_anyway")
FILLS = {"median": "their column's median", "zero": "zero"}


def methods_paragraph(result: Clustering, comparisons: Sequence[Comparison]) -> str:
    """What was done, in the past tense, ready to paste."""
    seed = result.settings.get("seed")
    software = f"The analysis used archclust {__version__}"
    sentences = [
        *_data(result),
        *_clustering(result),
        *_test(result),
        *_criteria(comparisons),
        software + ("." if seed is None else f", with random seed {seed}."),
    ]
    return " ".join(sentences)


def _data(result: Clustering) -> list[str]:
    recipe, settings = result.recipe, result.settings
    used, rows = len(result.prepared), len(result.labels)
    noun = "grid cell" if "cell_size" in settings else "row"
    subject = f"All {counted(rows, noun)}" if used == rows else f"Of {rows:,} {noun}s, {used:,}"
    projection = recipe.projection
    if recipe.is_matrix:
        return [f"{subject} were clustered on a given matrix of distances."]
    if projection and recipe.is_location:
        distance = (
            METRICS[recipe.metric].description if recipe.metric != "euclidean" else "distance"
        )
        return [f"{subject} were clustered by location, with {distance} {projection.description}."]
    names = [variable.name for variable in recipe.variables]
    basis = f"{listed(names, MOST_NAMES)}, taken as {recipe.traits.description}"
    if projection and recipe.neighborhoods:
        basis = (
            f"the percentage of each {settings['category']} within "
            f"{recipe.neighborhoods.radius:g} {projection.unit} "
            "(unconstrained clustering; Whallon 1984)"
        )
    verb = "described" if result.names else "clustered"
    sentences = [f"{subject} were {verb} by {basis}."]
    if fill := FILLS.get(settings.get("missing", "")):
        sentences.append(f"Missing values were filled with {fill}.")
    sentences += _transforms(result)
    if not result.method.find:
        sentences.append(f"Rows were compared by {METRICS[recipe.metric].description}.")
    if projection and recipe.location_weight is not None:
        sentences.append(
            f"Location, {projection.description}, was given a weight of {recipe.location_weight:g} "
            "(Chavent et al. 2018)."
        )
    return sentences


def _transforms(result: Clustering) -> list[str]:
    recipe, sentences = result.recipe, []
    stages = [
        ([recipe.variables[column].name for column in block.columns], block.steps)
        for block in recipe.blocks
    ]
    for names, steps in [*stages, ([], recipe.shared_steps)]:
        words = [TRANSFORMS[step].description for step in steps if step != "none"]
        which = f" of {listed(names, MOST_NAMES)}" if names and len(stages) > 1 else ""
        if words:
            sentences.append(f"Values{which} were converted to {', then to '.join(words)}.")
    if recipe.components:
        sentences.append(f"Axes kept: {recipe.components}.")
    return sentences


def _clustering(result: Clustering) -> list[str]:
    settings, method = result.settings, result.method
    if result.names:
        return [f"The {counted(result.k, 'group')} were given beforehand."]
    reference = method.references.get(settings.get("algorithm", ""), method.reference)
    details = [
        words.format(settings[name])
        for name, words in DETAILS.items()
        if name in settings and (name != "starts" or (settings[name] > 1 and result.k > 1))
    ]
    sentence = f"The method was {method.description} ({reference})"
    sentence = sentence.replace(") (", "; ") + (f", with {listed(details)}." if details else ".")
    sentences = [sentence, *(note for note in result.notes if note.code in OF_THE_MODEL)]
    if not method.takes_k or "height" in settings:
        return [*sentences, f"It gave {counted(result.k, 'cluster')}."]
    if settings.get("k") == "auto":
        return [*sentences, f"It gave {counted(result.k, 'cluster')}, a number that was not set."]
    return [*sentences, f"The number of clusters, {result.k}, was set by the analyst."]


def _test(result: Clustering) -> list[str]:
    test = result.test
    if test is None:
        return ["The groups were not tested against randomized data."]
    steps = "Each randomized table went through the same steps"
    if result.method.find:
        steps = "The data and each randomized table were divided by k-means"
    design = next(finding for finding in test.findings if finding.code == "design")
    rest = [one for one in test.findings if one is not design and one.code not in ADVICE]
    return [design, f"{steps}, and one p-value covers all that was tried.", *rest]


def _criteria(comparisons: Sequence[Comparison]) -> list[str]:
    tested = [one for one in comparisons if one.p_value is not None]
    if not tested:
        return []
    names = listed(["location" if one.kind == "geometry" else one.column for one in tested], 20)
    is_corrected = any(one.p_adjusted != one.p_value for one in tested)
    correction = ", with Holm's (1979) correction" if is_corrected else ""
    return [f"The clusters were compared with {names} by permutation tests{correction}."]


def python_call(result: Clustering) -> str:
    """Python that repeats the analysis, once the table is read."""
    settings = dict(result.settings)
    data = "distances" if result.recipe.is_matrix else "table"
    function, ending = result.made_by, ""
    if function == "known_groups":
        data = f"table, {settings.pop('groups')!r}"
        del settings["method"], settings["seed"]
    elif function == "percolation":
        ending = f".at({settings['height']!r})"
        settings = {name: settings[name] for name in PERCOLATION_KEYWORDS if name in settings}
    elif "k" not in settings and "height" not in settings and result.test is None:
        settings["k"] = None
    keywords = [
        f"{name}={name if value == 'given' and name in GIVEN_APART else repr(value)}"
        for name, value in settings.items()
    ]
    lines = [
        "import archclust as ac",
        f"result = ac.{function}({', '.join([data, *keywords])}){ending}",
    ]
    if result.test is not None and settings.get("k") != "auto":
        lines.append("print(ac.randomization_test(result))")
    return "\n".join(lines)
