"""The options of the commands, each written once and named as its Python keyword is."""

from pathlib import Path
from typing import Any, NamedTuple


class Option(NamedTuple):
    """One option. `table` names the package's table that holds its choices, for the help."""

    type: Any
    metavar: str | None
    help: str
    table: str | None = None


def _text(metavar: str, help: str, table: str | None = None) -> Option:
    return Option(str, metavar, help, table)


def _texts(metavar: str, help: str, table: str | None = None) -> Option:
    return Option(list[str], metavar, help, table)


def _whole(help: str) -> Option:
    return Option(int, "N", help)


def _real(help: str) -> Option:
    return Option(float, "X", help)


def _file(help: str) -> Option:
    return Option(Path, "FILE", help)


def _flag(help: str) -> Option:
    return Option(bool, None, help)


READING = {
    "layer": _text("NAME", "The layer or sheet."),
    "x": _text("COL", "The column of eastings or longitudes."),
    "y": _text("COL", "The column of northings or latitudes."),
    "z": _text("COL", "The column of heights, which then count as part of location."),
    "crs": _text("CRS", "The coordinates' reference system, such as EPSG:32632."),
    "header": _whole("The row of the column names, from 1."),
    "encoding": _text("NAME", "The text encoding, where it is guessed wrongly."),
    "missing_values": _texts("A,B", "Cells that count as missing, besides the usual marks."),
    "decimal": _text("MARK", "The decimal mark, where 1,234 could be read in two ways."),
}
JOINING = {
    "sites": _file("A table or layer of sites to join to the rows."),
    "sites_layer": _text("NAME", "The layer or sheet of --sites."),
    "on": _text("KEY", "The join's key, or OURS=THEIRS. Without it, rows join the polygon around."),
    "unit": _text("COL", "With --category: count the rows by this unit, and use the counts."),
    "category": _text("COL", "The classes: counted by --unit, or mixed within --radius."),
    "count": _text("COL", "With --unit: how many finds each row stands for."),
}
VARIABLES = {
    "by": _texts("A,B", "Columns; FIRST:LAST is a run; geometry, the default, is location."),
    "kind": _text("NAME", "The kind of data; inferred if not given.", "features.kinds.KINDS"),
    "transform": _texts(
        "A,B", "Transforms in order, or COL=A,B for one column.", "features.transforms.TRANSFORMS"
    ),
    "metric": _text("NAME", "The distance between rows.", "features.metrics.METRICS"),
    "missing": _text("NAME", "What to do about gaps.", "features.composing.MISSING"),
    "below_detection": _text("NAME", "What stands in for <0.2.", "data.cells.BELOW_DETECTION"),
    "weights": _texts("COL=X", "For gower: a column's weight."),
    "ordered": _texts("COL=A,B", "A category's levels, from lowest to highest."),
    "asymmetric": _texts("A,B", "For gower: columns in which a shared absence is no likeness."),
    "power": _real("For minkowski: the exponent."),
    "components": _whole("The axes that pca, ca or mds keep."),
    "use_z": _flag("Count height as part of location."),
    "location_weight": _real("With columns and geometry in --by: location's share, from 0 to 1."),
}
METHOD = {
    "method": _text("NAME", "The method.", "methods.METHODS"),
    "k": _text("N|auto", "The number of clusters. By default the evidence decides."),
    "seed": _whole("The seed of every random choice. By default 0."),
    "starts": _whole("Random starts, of which the best is kept."),
    "algorithm": _text("NAME", "For kmeans.", "core.partitions.kmeans.ALGORITHMS"),
    "initial_centers": _file("For kmeans: a table of starting centers."),
    "max_iterations": _whole("The limit on iterations."),
    "fuzziness": _real("For fanny and cmeans: the exponent, above 1."),
    "height": _real("Cut the tree at this height."),
    "eps": _real("For dbscan: the radius of a neighborhood."),
    "min_size": _whole("The rows in a dbscan core, or in the smallest cluster."),
    "threads": _whole("The cores to use. By default all."),
    "distances": _file("Your own square matrix of distances between the input's rows."),
}
SPATIAL = {
    "boundary": _file("Polygons of the ground that was excavated or surveyed."),
    "radius": _real("With --category: group places by the mix of classes within this distance."),
    "cell_size": _real("With --radius: group grid cells of this width instead of the finds."),
    "sequence": _text("COL", "Stratigraphic zones: merge only rows adjacent in this column."),
    "connectivity": _text(
        "NAME", "Contiguous regions.", "features.spatial.contiguity.CONNECTIVITIES"
    ),
    "tolerance": _real("The gap across which polygons still meet."),
    "neighbors": _whole("How many nearest neighbors each row has."),
}
EVIDENCE = {
    "null": _text("NAME", "The test's null model.", "evaluation.randomization.null_models.NULLS"),
    "ks": _text("1-N", "The numbers of clusters that the test tries."),
    "replicates": _whole("The randomized tables of the test."),
    "no_test": _flag("Skip the test of a given k."),
    "stability": _flag("Also write stability.csv, from a bootstrap."),
    "scheduler": _text("ADDRESS", "A Dask scheduler to run the replicates on."),
}
COMPARING = {
    "compare": _texts("A,B", "Criteria to compare with; START..END is a date range."),
    "block": _text("COL", "Rows that are not independent, such as those of one site."),
}
OUTPUT = {
    "popup": _texts("A,B", "More columns for the map's popups."),
    "mask": _real("Coarsen locations in the map, report and figures to a grid of this size."),
    "tiles": _text("NAME", "A basemap to show at once. Its server learns where the sites are."),
    "title": _text("TEXT", "The report's title."),
    "figures": _texts("png,svg,pdf", "Also write every figure in these formats."),
    "export": _texts("shp,geojson,kml,xlsx", "Also write the members in these formats."),
}
OVERWRITE = {"overwrite": _flag("Replace earlier output. An input is never replaced.")}
ASSIGNING = {
    "groups": _text("COL", "The column of known groups."),
    "new": _file("The new finds. Without it, each known row is assigned with itself left out."),
    "columns": _texts("A,B", "The new finds' columns, in the order of --by, if named otherwise."),
    "threshold": _real("The probability below which a find is outside. By default 0.01."),
}
PERCOLATING = {
    "radii": _texts("X,Y", "The radii of the curve."),
    "radius": _real("Also write the clusters at this radius, with their map and report."),
    "min_size": METHOD["min_size"],
}
