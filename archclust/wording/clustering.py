"""The words of the notes on clustering and its test."""

WARNINGS = {
    "iteration_limit": "The iteration limit was reached before the groups settled. Raise "
    "max_iterations.",
    "tied_cut": "The cut into {k} groups is tied: merges above and below it have the same height, "
    "so another division is just as good. The order of the rows decided.",
    "tied_medoids": "{rows:# row is/rows are} equally near two medoids, and could as well be in "
    "another cluster: {rows}.",
    "check_outliers": "Check the far outliers for typing errors. A given k clusters them like the "
    "rest.",
    "kept_out_of_test": "Kept {rows:# row} out of the test ({reason}): {rows}.",
    "too_few_to_test": "There are too few distinct rows to test for groups.",
    "untestable": "Not tested: {reason}",
    "maybe_percentages": "Every row adds up to about 100. If these are percentages, p_values are "
    "void.",
}

CHOICES = {
    "medoid_sample": "The table is very large, so medoids were sought in a sample of {size:,} "
    "rows, as in CLARA. Every row was then given to its nearest medoid.",
    "fuzziness": "The fuzziness exponent is {exponent:g}: at the usual {usual:g} the memberships "
    "collapse, and do not tell the clusters apart.",
    "dbscan_core": "A row with {size} rows (min_size) within {eps:.4g} (eps) is in a cluster's "
    "core.",
    "hdbscan_size": "Groups of fewer than {size} rows (min_size) count as noise.",
    "spots_counted_once": "Rows on one spot counted as one. With min_size, each row counts.",
    "percolation": "Rows within {radius:,g} {unit} of each other are linked. Groups of fewer than "
    "{size:# row} count as noise.",
    "known_groups": "The groups are those of {name}, not found by clustering: {key:30}.",
    "logs_fit_better": "Logarithms were taken of {names:12}, since a mixture fits them better. "
    'Give transform="zscore" to keep the values as they are.',
    "mixture_model": "The mixture that fits best by {criterion} has {components:# component}, "
    "{tails}, each with {shape} covariance.",
    "components_joined": "Components were joined into groups where no valley parts them, where "
    "they hold a few stray rows, or where together they are far more distinct.",
    "divided_by_kmeans": "The mixture that fits best has a single peak, so the rows were divided "
    "by k-means.",
    "small_branches": "The tree was cut where the tested groups appear. Branches of fewer than "
    "{size:,} rows count as noise.",
    "shared_places": "Many rows share a place, and a place weighs as many as its rows. To count "
    'each once, pass table.drop_duplicates("geometry").',
    "places_counted_once": "Many rows share a place. In sizes, centers and radii a place weighs as "
    "many as its rows. In finding concentrations it counts once, unless the places are the squares "
    "of a grid.",
    "test_sample": "The test used a sample of {size:,} of the {total:,} rows.",
    "tested_as_axes": "The distances were tested as {count} principal coordinates.",
    "tested_as_centroids": "The test used the shapes' centroids, not the distances between their "
    "edges.",
    "size_dominates": "Most of the variation is overall size, which can hide groups that differ "
    'in shape. To look for those, use transform="size".',
    "one_column": "The evidence lies in {name}, and clusters on all the columns may not follow "
    "it. Try clustering by {name} alone.",
    "fractions_rounded": "For the probabilities, fractions were rounded in {rows}.",
}

FINDINGS = {
    "design": "{subject} were compared with {replicates:,} randomized tables ({model}).",
    "no_groups": "There is no evidence of groups ({p:p}): the data divide no better than those do.",
    "overruled": "Taken alone these rows would pass the test ({p:p}), but among so many tests "
    "that is to be expected by chance: there is no evidence of groups.",
    "no_groups_by_method": "There is no evidence of groups ({p:p}): this method finds as much in "
    "random data.",
    "no_groups_but_variation": "The rows differ by more than sampling error, but there is no "
    "evidence of groups among them ({p:p}).",
    "no_concentrations": "There is no evidence of concentrations ({p:p}): the points could be an "
    "even scatter.",
    "uneven_scatter": "The scatter is uneven, but there is no evidence that it is subdivided into "
    "several concentrations ({p:p}).",
    "do_not_report": "Any clusters shown should not be reported as real.",
    "only_islands": "The clusters are only the islands of rows with no link between them.",
    "convenient": "The {k} clusters are convenient divisions, not natural groups.",
    "give_k": "Give k to make groups anyway: created types are a legitimate tool.",
    "separated": "{claim} ({p:p}), and valleys in density separate the {noun}s.",
    "partly_separated": "{claim} ({p:p}). There are clear valleys in density, but none parts "
    "cluster {pairs:6}.",
    "stray_clusters": "{claim} ({p:p}), but that does not speak for these clusters: there are only "
    "one or two stray rows in cluster {strays:6}.",
    "structured": "The data differ from those ({p:p}).",
    "no_natural_number": "There is no natural number of {noun}s.",
    "background": "The background, outside every concentration, holds {count:# row}.",
    "not_separated": "{claim} ({p:p}), but no clear valley in density separates the {noun}s: they "
    "may be real, or slices of a continuous gradient.",
    "broken_stick": "The broken-stick rule (Bennett 1996) counts {k} zones.",
    "k_favored": "The evidence favors {k} {noun}s.",
    "k_by_valleys": "The evidence favors {k} {noun}s: the finest division with a good silhouette "
    "and a dip at every border.",
    "k_by_elbow": "The evidence favors {k} {noun}s: the silhouette is good there, and further "
    "clusters add little.",
    "k_by_model": "The evidence favors {k} {noun}s, by the mixture that fits best.",
    "k_by_method": "The method itself found {k} {noun}s.",
    "k_by_model_alone": "The {k} clusters are those of the mixture that fits best, and only one "
    "way to divide the rows.",
    "k_by_variation": "The {k} clusters are only one way to divide the rows: a further one would "
    "account for under 5% of the variation.",
    "one_peak": "Nothing parts them into several {noun}s.",
    "divide_anyway": "A given k divides all the rows, whatever the evidence.",
    "k_given": "The division into {k:# cluster} was the analyst's choice.",
    "k_not_tried": "The test tried at most {largest} clusters, not {k:,}.",
    "islands": "There are {count:,} clusters: unlinked islands stay apart.",
    "only_correlation": "Shuffling tests for correlation between columns, which a single "
    "elongated cloud also has, so it cannot show that groups exist.",
    "no_boundary": "No boundary was given, so undug or unsurveyed ground would look like empty "
    "ground.",
}
