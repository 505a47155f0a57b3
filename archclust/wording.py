"""Every note and finding in words, by its code, and the phrases that all messages share.

A template's fields are the note's facts. A list is named as in "a, b and c", and a number after
the colon says how many of it to name. `{rows:# row}` counts, with the plural after a slash where
it is irregular. `{p:p}` is a p-value.
"""

from collections.abc import Collection, Iterable, Sized
from difflib import get_close_matches
from itertools import islice
from string import Formatter
from typing import Any

#: The p-value at or below which every test claims a finding.
SIGNIFICANCE = 0.05

#: Rows were left out, or the result may mislead.
WARNINGS = {
    # Reading, joining and counting
    "summary_rows": "Left out {labels:# row} of totals, remarks or repeated column names, "
    "starting with {labels!r:5}.",
    "not_located": "The table was taken without its location. {reason}",
    "no_location": "There is no location for {rows}.",
    "far_locations": "{rows:# location lies/locations lie} far from all others, and may be "
    "mistyped: {rows}, at {places:5}.",
    "missing_code": "{column!r} is {value:g} in {rows}, which was taken as a value. If it means "
    "missing, list it in missing_values.",
    "uncounted": "{rows:# row has/rows have} no {name!r}, and went uncounted: {rows}.",
    "no_site": "{rows:#} of {total:# row} found no site, and {verb} kept without one: {rows}.",
    "unknown_keys": "{rows:#} of {total:# row} found no site, and {verb} kept without one: {rows}. "
    "No site has the {name!r} {keys!r}.",
    "overlapping_sites": "Where polygons overlap or touch, the smallest was taken: {rows}.",
    # Preparing
    "left_out": "Left out {rows:# row} ({reason}): {rows}.",
    "not_in_matrix": "The matrix lacks {rows}: .status says why.",
    "not_in_neighborhoods": "Not counted, for want of a place or {name}: {rows}.",
    "unscaled_numbers": "{names} kept their own units, and may outweigh the categories. "
    'transform=["zscore", "dummies"] scales them.',
    "coordinates_as_numbers": "{names} were used like any other numbers. If they are coordinates, "
    "give location_weight, so that they count as distance on the ground.",
    # Clustering and testing
    "iteration_limit": "The iteration limit was reached before the groups settled. Raise "
    "max_iterations.",
    "tied_cut": "The cut into {k} groups is tied: merges above and below it have the same height, "
    "so another division is just as good. The order of the rows decided.",
    "chained": "{small} of the {k} clusters are too small to have been in the tested sample, so "
    "they are not the groups that the test found. With every row present, this method chains "
    "those together and cuts off outlying rows. Use ward, kmeans or hdbscan.",
    "check_outliers": "Check the far outliers for typing errors. A given k clusters them like the "
    "rest.",
    "kept_out_of_test": "Kept {rows:# row} out of the test ({reason}): {rows}.",
    "too_few_to_test": "There are too few distinct rows to test for groups.",
    "untestable": "Not tested: {reason}",
    "repeated_places": "Each row counts as a site, but there are only {places:,} separate places. "
    'To count each place once, pass table.drop_duplicates("geometry").',
    "maybe_percentages": "Every row adds up to about 100. If these are percentages, p_values are "
    "void.",
    # Comparing
    "comparisons_skipped": "Comparisons were skipped: they need two clusters or more.",
    "reversed_dates": "Left out {rows:# row} in which {start} and {end} are the other way round "
    "from the rest: {rows}.",
    "bare_labels": "Labels do not say what made them. If both clusterings used the same columns, "
    "the p-value means nothing: compare with the result itself to have that checked.",
}

#: A choice that was made for the user, or advice.
CHOICES = {
    # Files
    "encoding": "The encoding was taken to be {encoding}.",
    "layer": "Read {what} {name!r}. With layer, choose another: {others!r:30}.",
    "layer_unused": "layer was not used: the file holds one table.",
    "kml_folders": "All folders were read, and are named in {name!r}. Choose one with layer.",
    "gdal": "GDAL: {message}",
    "header_row": "The column names were taken from row {row}, and what is above it was skipped. "
    "If that is wrong, give header.",
    "units_row": "Row {row} holds units ({units!r:4}), and was skipped.",
    "row_names": "There is one name fewer than columns, so the first column is row names.",
    "repeated_names": "Repeated column names became {names!r}.",
    "unnamed_columns": "Columns without a name were called {names!r}.",
    "empty_rows": "Skipped {count:# empty row}.",
    "merged_cells": "{count:# cell} took the value of a merged cell above.",
    "decimal_commas": "Numbers have decimal commas.",
    "comma_guessed": "A comma was taken to mark {meaning}, as in {examples:3}. If not, give "
    "decimal.",
    # Cells
    "cells_read": "In {column!r}, {how}.",
    "missing_cells": "In {column!r}, {cells!r} in {rows} counted as missing.",
    "below_detection": "In {column!r}, below_detection={rule!r} replaced {count:# cell}.",
    "detection_limit": "In {column!r}, where no limit was given, the smallest positive value, "
    "{limit:g}, stood for it.",
    "spellings_merged": "In {column!r}, spellings of one category were merged: {spellings:5}.",
    # Coordinates
    "coordinates": "Coordinates: {sources}.",
    "geometry_column": "The geometry was read from {name!r}.",
    "geometry_replaced": "The layer's own geometry was replaced by points from x and y.",
    "geometry_renamed": "The column 'geometry' was renamed {name!r}, to make room for the shapes.",
    "several_pairs": "The table has {pairs:#} pairs of coordinates: {pairs:4}. To use its "
    "location, say which with x and y when it is read.",
    "not_height": "{name!r} was not taken as z. {reason}",
    "angles": "In {column!r}, angles were turned into decimal degrees.",
    "minutes": "{column!r} was completed by {parts!r}.",
    "hemisphere": "Where {name!r} says {side}, degrees were made negative.",
    "mirrored": "{name!r} grows toward the {side}, so maps are mirrored. Distances are not "
    "affected.",
    "local_grid": "There is no CRS, so the coordinates are a local grid in their own units. If "
    "they are degrees or a national grid, give crs.",
    "crs_unused": "crs was not used: the table has no coordinates.",
    "crs_from_names": "From the columns' names, the CRS was taken to be {crs}.",
    "crs_overridden": "The layer says that it is in {stated}. Its coordinates were taken, "
    "unconverted, to be in {crs}.",
    "crs_converted": "A layer was converted from {source} to {target}.",
    "crs_shared": "One layer is in {crs} and the other has no CRS. Their coordinates overlap, so "
    "they were taken to be on the same grid.",
    # Joining and counting
    "matched": "{count:# row} matched a site by {name!r}.",
    "within_sites": "{count:# row lies/rows lie} within a site.",
    "site_columns_renamed": "Site columns whose names were taken became {names!r}.",
    "counted": "Counted {categories:# category/categories} of {category!r} in {units:# unit} of "
    "{unit!r}.",
    "unit_columns_renamed": "Columns whose names were taken became {names!r}.",
    "unit_centers": "The rows of {count:# unit} lie apart; their center was taken.",
    "uncounted_file": "The rows that went uncounted are listed in uncounted.csv.",
    # Preparing
    "kind": "Treated as {description} (kind {kind}), because {reason}.",
    "empty_column": "Column {column} is empty, and was not used.",
    "zero_weight": "Column {column} has weight 0, and was not used.",
    "constant_columns": "Dropped as constant, the same in every row: {names}.",
    "default_transform": "transform does not name {names}: the default, {transform}, applies.",
    "filled": "Filled {count:# missing cell} with {filling}.",
    "components": "Kept {count:# axis/axes}; components= changes that.",
    "power": "The power of Minkowski's distance is {power:g}; power= sets it.",
    "ground_distances": "Distances between locations are {description}.",
    "centroids": "Lines, polygons and multipoints are placed at their centroids.",
    "location_weight": "location_weight is {weight}; weight_curve shows what others would do.",
    "grid_cells": "The rows are grid cells, {size:g} {unit} wide.",
    "neighborhoods": "Each row is the percentage of each {name} within {radius:g} {unit}.",
    "sequence": "Only levels adjacent in {name} were merged.",
    "polygons_meet": "Only polygons within {tolerance:g} {unit} of each other were merged.",
    "nearest_neighbors": "Rows were merged only through their {count} nearest neighbors.",
    # Clustering and testing
    "medoid_sample": "The table is very large, so medoids were sought in a sample of {size:,} "
    "rows, as in CLARA. Every row was then given to its nearest medoid.",
    "fuzziness": "The fuzziness exponent is {exponent:g}: at the usual {usual:g} the memberships "
    "collapse, and do not tell the clusters apart.",
    "dbscan_core": "A row with {size} rows (min_size) within {eps:.4g} (eps) is in a cluster's "
    "core.",
    "hdbscan_size": "Groups of fewer than {size} rows (min_size) count as noise.",
    "percolation": "Rows within {radius:,g} {unit} of each other are linked. Groups of fewer than "
    "{size:# row} count as noise.",
    "known_groups": "The groups are those of {name}, not found by clustering: {key:30}.",
    "test_sample": "The test used a seeded sample of {size:,} of the {total:,} rows.",
    "tested_as_axes": "The distances were tested as {count} principal coordinates.",
    "tested_as_centroids": "The test used the shapes' centroids, not the distances between their "
    "edges.",
    "size_dominates": "Most of the variation is overall size, which can hide groups that differ "
    'in shape. To look for those, use transform="size".',
    "one_column": "The evidence lies in {name}, and clusters on all the columns may not follow "
    "it. Try clustering by {name} alone.",
    "fractions_rounded": "For the probabilities, fractions were rounded in {rows}.",
    # Comparing
    "rows_compared": "Compared {used:,} of {total:,} rows, not: {others}.",
    "comparison_sample": "The {what} is of a random sample of {size:,} rows, in which small "
    "clusters were kept whole.",
    "maybe_codes": "{name} was compared as a number. If its values are codes, make it a category "
    'first: astype("category").',
    "no_block": "With no {name}, {count:# row} counted as independent unless they share a "
    "location.",
    "blocks": "Rows with the same {name} are not independent, so the {total:,} rows were tested "
    "as {blocks:# block}.",
    "few_blocks": "If the rows of a block are in fact independent, give block=False.",
    # Writing
    "renamed": "{reason}: wrote {changes}.",
    "converted": "{format} holds only WGS 84, so {crs} was converted to it.",
    "long_text": "A Shapefile's text has at most {size} bytes, so {column!r} goes on in "
    "{count:# more column}.",
    "control_characters": "KML cannot hold control characters, so each was written as \ufffd.",
    "formulas": "In the CSV file, text that a spreadsheet would run as a formula starts with an "
    "apostrophe (see {names!r}). Other formats keep it as typed.",
    "withheld": "Withheld, since they would give locations away: {names}.",
}

#: No real guess. Only `archclust inspect` shows these.
ROUTINE = {
    "unicode": CHOICES["encoding"],
    "separator": "Cells are separated by {name}.",
    "only_layer": "Read {what} {name!r}.",
    "archive_member": "Read {name!r} from the archive.",
}

#: The sentences of a test's verdict, and of a comparison's.
FINDINGS = {
    "design": "{subject} were compared with {replicates:,} randomized tables ({model}).",
    "no_groups": "There is no evidence of groups ({p:p}): the data divide no better than those do.",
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
    "partly_separated": "{claim} ({p:p}). Clear valleys in density separate them into {sets} sets; "
    "any further borders may cut through continuous variation.",
    "not_separated": "{claim} ({p:p}), but no clear valley in density separates the {noun}s: they "
    "may be real, or slices of a continuous gradient.",
    "broken_stick": "The broken-stick rule counts {k} zones.",
    "k_favored": "The evidence favors {k} {noun}s.",
    "k_favored_in_all": "The evidence favors {k} {noun}s in all.",
    "k_not_determined": "Their number is not determined: the evidence does not level off among "
    "the 1 to {largest} tried, so {k} is only one way to divide them.",
    "k_given": "The division into {k:# cluster} was the analyst's choice.",
    "k_not_tried": "The test tried at most {largest} clusters, not {k:,}.",
    "islands": "There are {count:,} clusters: unlinked islands stay apart.",
    "only_correlation": "Shuffling tests for correlation between columns, which a single "
    "elongated cloud also has, so it cannot show that groups exist.",
    "no_boundary": "No boundary was given, so undug or unsurveyed ground would look like empty "
    "ground.",
    "linked": "The clusters {claim} ({evidence}).",
    "not_linked": "There is no evidence that the clusters {claim} ({evidence}).",
    "link_not_tested": "The link with {name} was not tested: {obstacle}.",
    "description_only": "As a description only: {effect}.",
    "excess": "The clearest excess is of {category} in {cluster}: {share:.0%}, against "
    "{overall:.0%} overall.",
    "medians": "The median {name} runs from {low:.10g} in {lowest} to {high:.10g} in {highest}.",
    "neighbors": "Near neighbors are of the same cluster {share:.0%} of the time, against "
    "{chance:.0%} by chance.",
}


def listed(items: Collection[object], most: int = 8) -> str:
    """Name the first items and count the rest: "3, 7 and 9", or "3, 7 and 12 more"."""
    names = [str(item) for item in islice(items, most)]
    if len(items) > most:
        names.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Count in words: "1 row", "2,000 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggestion(name: object, choices: Iterable[object]) -> str:
    """Offer the choice that is spelled most like `name`, as a sentence, or nothing."""
    spellings = {str(choice).casefold(): choice for choice in choices}
    close = get_close_matches(str(name).casefold(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def p_text(p_value: float) -> str:
    """Two digits, and three where two would hide which side of the level it is on.

    Examples
    --------
    >>> p_text(0.3216), p_text(0.0504), p_text(0.0002)
    ('p = 0.32', 'p = 0.0504', 'p < 0.001')
    """
    digits = 3 if 0.9 * SIGNIFICANCE < p_value < 1.1 * SIGNIFICANCE else 2
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{digits}g}"


class Wording(Formatter):
    """Fills in the templates above."""

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if conversion == "r" and isinstance(value, list):
            return [repr(item) for item in value]
        return super().convert_field(value, conversion)

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("#"):
            count, nouns = len(value) if isinstance(value, Sized) else value, format_spec[2:]
            return counted(count, *nouns.split("/")) if nouns else f"{count:,}"
        if isinstance(value, list):
            return listed(value, int(format_spec or 8))
        return p_text(value) if format_spec == "p" else format(value, format_spec)
