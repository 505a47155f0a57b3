"""The methods paragraph of the report, and the call that repeats an analysis."""

from collections.abc import Mapping, Sequence

from archclust import __version__
from archclust.evaluation.criteria.comparison import Comparison
from archclust.features.transforms import METRICS, TRANSFORMS
from archclust.result import LEFT_OUT, Clustering
from archclust.wording import Wording, counted, listed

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
    "neighbors": "each row having {} neighbors",
    "tolerance": "polygons meeting within {:g}",
    "max_iterations": "at most {:,} iterations",
}
#: Settings that are objects, which a result only marks as "given".
GIVEN_APART = ("boundary", "initial_centers")
PERCOLATION_KEYWORDS = ("min_size", "metric", "use_z", "boundary")
#: The notes that belong to the method, and the findings that only advise.
OF_THE_MODEL = ("mixture_model", "components_joined", "divided_by_kmeans", "small_branches")
OF_COMPARING = ("calibrated", "blocks")
ADVICE = ("give_k", "divide_anyway", "do_not_report", "k_given")
#: Settings of the data, and the sentence for each of their values.
HANDLING = {
    "missing": {
        "median": "Missing values were filled with their column's median.",
        "zero": "Missing values were filled with zero.",
    },
    "below_detection": {
        "half": "Values below detection were set to half the limit.",
        "limit": "Values below detection were set to the limit.",
        "zero": "Values below detection were set to zero.",
        "missing": "Values below detection counted as missing.",
    },
}
#: Settings that are lists or tables, and the sentence for each.
LISTS = {
    "missing_values": "Cells of {} counted as missing.",
    "weights": "The columns were weighted as follows: {}.",
    "ordered": "These categories were taken as ordered: {}.",
    "count": "Each location was weighted by its {}.",
    "categorical": "The numbers in {} were taken as codes.",
    "angles": "The values of {} were taken as bearings on a circle.",
    "asymmetric": "A shared absence counted as no likeness in {}.",
}
#: The sources of a distance or transform that is no common knowledge.
SOURCES = {"gower": "Gower 1971", "aitchison": "Aitchison 1986", "clr": "Aitchison 1986"}
#: What is said of a step before the clustering, by the code of its note.
STEPS = {
    "matched": "They were joined to their sites by {name}.",
    "within_sites": "They were joined to the polygons that they lie in.",
    "counted": "They were counted by {category} in each {unit}, which gave {units:# row}.",
}


def provenance(result: Clustering, source: str | None = None) -> list[str]:
    """Which rows of which file were used, as far as reading, joining and counting recorded it."""
    facts = {one.code: one.facts for one in reversed(result.prepared.notes) if one.facts}
    read = facts.get("source")
    if source is None and read is not None:
        source = read["name"]
        if layer := facts.get("layer") or facts.get("unread_tables"):
            source = f"the {layer['what']} {layer['name']} of {source}"
    sentences = [] if source is None else [f"The data were read from {source}."]
    rows = len(result.table)
    if where := facts.get("selected"):
        sentences.append(
            f"Of its {where['total']:,} rows, the {where['count']:,} were selected in which "
            f"{where['condition']}."
        )
    elif read and rows < read["count"] and not facts.keys() & {"counted", "grid_cells"}:
        sentences.append(f"Of its {read['count']:,} rows, a selection of {rows:,} was used.")
    steps = [
        Wording().format(words, **facts[code]) for code, words in STEPS.items() if code in facts
    ]
    return sentences + steps


def methods_paragraph(result: Clustering, comparisons: Sequence[Comparison]) -> list[str]:
    """What was done with the rows, in sentences of the past tense that are ready to paste."""
    return [*data_sentences(result), *_clustering(result), *_test(result), *_criteria(comparisons)]


def software(seed: int | None) -> str:
    """The paragraph's last sentence."""
    ending = "" if seed is None else f", with random seed {seed}"
    return f"The analysis used archclust {__version__}{ending}."


def _all(names: Sequence[object]) -> str:
    return listed(names, len(names))


def _with_source(words: str, name: str) -> str:
    return f"{words} ({SOURCES[name]})" if name in SOURCES else words


def data_sentences(result: Clustering) -> list[str]:
    """Which rows and columns were used, and what was done to them."""
    sentences, settings = _basis(result), result.settings
    reasons = result.status[result.row_codes == LEFT_OUT].value_counts()
    if reasons.any():
        parts = [f"{reason} ({count:,})" for reason, count in reasons[reasons > 0].items()]
        sentences.insert(1, f"The others were left out for these reasons: {_all(parts)}.")
    if "boundary" in settings:
        how = "given" if settings["boundary"] == "given" else f"read from {settings['boundary']}"
        sentences.append(f"The boundary of the examined ground was {how}.")
    return sentences


def _handling(result: Clustering) -> list[str]:
    settings = result.settings
    sentences = [words.get(settings.get(name, ""), "") for name, words in HANDLING.items()]
    for name, words in LISTS.items():
        if isinstance(value := settings.get(name), Mapping):
            parts = [f"{key} {_all(x) if isinstance(x, list) else x}" for key, x in value.items()]
            sentences.append(words.format("; ".join(parts)))
        elif value is not None and value != []:
            sentences.append(words.format(_all(value) if isinstance(value, list) else value))
    return [sentence for sentence in sentences if sentence]


def _basis(result: Clustering) -> list[str]:
    recipe, settings = result.recipe, result.settings
    used, rows = len(result.prepared), len(result.labels)
    noun = "grid cell" if "cell_size" in settings else "row"
    subject = f"All {counted(rows, noun)}" if used == rows else f"Of {rows:,} {noun}s, {used:,}"
    projection = recipe.projection and result.projection
    if recipe.is_matrix:
        return [f"{subject} were clustered on a given matrix of distances."]
    if projection and recipe.is_location:
        distance = (
            METRICS[recipe.metric].description if recipe.metric != "euclidean" else "distance"
        )
        return [
            f"{subject} were clustered by location, with {distance} {projection.description}.",
            *_handling(result),
        ]
    names = [variable.name for variable in recipe.variables]
    basis = f"{_all(names)}, taken as {recipe.traits.description}"
    if projection and recipe.neighborhoods:
        basis = (
            f"the percentage of each {settings['category']} within "
            f"{recipe.neighborhoods.radius:g} {projection.unit} "
            "(unconstrained clustering; Whallon 1984)"
        )
    verb = "described" if result.names else "clustered"
    sentences = [f"{subject} were {verb} by {basis}."]
    sentences += _handling(result) + _transforms(result)
    if not result.method.find:
        distance = _with_source(METRICS[recipe.metric].description, recipe.metric)
        power = f", with a power of {recipe.power:g}" if recipe.metric == "minkowski" else ""
        sentences.append(f"Rows were compared by {distance}{power}.")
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
        words = [_with_source(TRANSFORMS[s].description, s) for s in steps if s != "none"]
        which = f" of {_all(names)}" if names and len(stages) > 1 else ""
        if words:
            sentences.append(f"Values{which} were converted to {', then to '.join(words)}.")
    if recipe.components:
        sentences.append(f"{counted(recipe.components, 'axis was', 'axes were')} kept.")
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
        return [] if result.names else ["The groups were not tested against randomized data."]
    steps = "Each randomized table went through the same steps"
    if stand_in := _stand_in(result):
        steps = f"For this test the data and each randomized table were divided by {stand_in}"
    if result.method.takes_k:
        steps += (
            ", their dispersions were compared as in the gap statistic (Tibshirani et al. 2001)"
        )
    design = next(finding for finding in test.findings if finding.code == "design")
    rest = [one for one in test.findings if one is not design and one.code not in ADVICE]
    return [design, f"{steps}, and one p-value covers all that was tried.", *rest]


def _stand_in(result: Clustering) -> str | None:
    """The quicker method that the test uses in the place of this one."""
    method = result.method
    if not (method.find or method.has_stand_in or "fuzziness" in method.keywords):
        return None
    by_means = method.needs_points or (method.has_stand_in and result.prepared.space.is_euclidean)
    return "k-means" if by_means else "k-medoids"


def _criteria(comparisons: Sequence[Comparison]) -> list[str]:
    tested = [one for one in comparisons if one.p_value is not None]
    if not tested:
        return []
    names = _all([one.subject for one in tested])
    is_corrected = any(one.p_adjusted != one.p_value for one in tested)
    correction = ", corrected for their number (Holm 1979)" if is_corrected else ""
    shuffles = f"permutation tests of {tested[0].permutations:,} shuffles"
    how = [note for one in tested for note in one.notes if note.code in OF_COMPARING]
    return [
        f"The clusters were compared with {names} by {shuffles}{correction}.",
        *dict.fromkeys(how),
        "Links are called weak, moderate or strong by the usual conventions (Cohen 1988).",
    ]


def keyword(name: str, value: object) -> str:
    """A setting as Python writes it."""
    return f"{name}={name if value == 'given' and name in GIVEN_APART else repr(value)}"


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
    keywords = [keyword(name, value) for name, value in settings.items()]
    lines = [
        "import archclust as ac",
        f"result = ac.{function}({', '.join([data, *keywords])}){ending}",
    ]
    if result.test is not None and settings.get("k") != "auto":
        lines.append("print(ac.randomization_test(result))")
    return "\n".join(lines)
