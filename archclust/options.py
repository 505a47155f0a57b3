"""The one table of options, behind the checks, `help()`, the command, QGIS and the reference page.

An option has the same name everywhere. Nothing heavy is imported here, so that `--help` is quick.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Hashable, Mapping, Sequence
from math import inf
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, TypeVar

from archclust.errors import InputError, choose, real_number, whole_number

Columns = Hashable | Sequence[Hashable]
Steps = str | Sequence[str]
Function = TypeVar("Function", bound=Callable[..., Any])


class Form(NamedTuple):
    """How a value is written in Python, and as what and how on the command line."""

    python: str
    type: Any
    metavar: str | None


NAME, COLUMN = Form("str", str, "NAME"), Form("column", str, "COL")
WHOLE, REAL = Form("int", int, "N"), Form("float", float, "X")
FLAG, FILE = Form("bool", bool, None), Form("table", Path, "FILE")
LAYER = Form("layer, path or shape", Path, "FILE")
LAYERS = Form("layers or paths", list[Path], "FILE")
LINE = Form("two or more (x, y), a line or a path", str, "X,Y,X,Y")
NAMES, COLUMNS = Form("list", list[str], "A,B"), Form("columns", list[str], "A,B")
STEPS = Form("str, list or {column: steps}", list[str], "[COL=]A,B")
WEIGHTS = Form("{column: weight}", list[str], "COL=X")
LEVELS = Form("{column: [lowest, ..., highest]}", list[str], "COL=A,B")
VALUES = Form("{column: values}", list[str], "COL=A,B")
COUNT, COUNTS = Form('int, "auto" or None', str, "N|auto"), Form("int or ints", str, "1-N")


class Option(NamedTuple):
    """One option.

    Attributes
    ----------
    label
        Its name in a QGIS dialog.
    table
        Where in the package its choices are, as "module:name".
    above, least, most
        The limits of a number.
    only_with
        Another option, and the value that it must have.
    not_for, neutral
        The bases of clustering that refuse it, "location" or "neighborhoods", unless it has the
        neutral value.
    """

    form: Form
    help: str
    label: str = ""
    table: str = ""
    above: float = -inf
    least: float = -inf
    most: float = inf
    only_with: tuple[str, str] | None = None
    not_for: tuple[str, ...] = ()
    neutral: str | None = None

    @property
    def choices(self) -> dict[str, str]:
        """Each choice with its description, if it has one."""
        entries = resolve_name(f"archclust.{self.table}") if self.table else {}
        texts = {name: getattr(entry, "description", entry) for name, entry in entries.items()}
        return {name: text if isinstance(text, str) else "" for name, text in texts.items()}


_PLACES = ("location", "neighborhoods")
# fmt: off
READING = {
    "layer": Option(NAME, "The layer or sheet, by name or by its number from 1."),
    "x": Option(COLUMN, "The eastings or longitudes, if unusually named or one of several pairs. "
        "Alone, a column of WKT, pairs or grid references."),
    "y": Option(COLUMN, "The northings or latitudes."),
    "z": Option(COLUMN, "The heights. In a command they then count as part of location."),
    "crs": Option(NAME, 'What the coordinates are in, such as EPSG:2154, or "local". It does not '
        "convert them."),
    "header": Option(WHOLE, "The row of the column names, from 1; 0 if there is none."),
    "encoding": Option(NAME, "The encoding of a text file or Shapefile, if it is guessed wrongly."),
    "missing_values": Option(NAMES, 'Cells that count as missing, such as -999, besides "n.d.", '
        '"?" and the like.', "Cells that count as missing, with commas between"),
    "decimal": Option(NAME, 'The decimal mark, "." or ",", where 1,234 can be read in two ways.'),
    "transpose": Option(FLAG, "The samples are the file's columns, as in Tilia: make them rows."),
    "summary_rows": Option(NAME, "Rows that look like totals, means, units or remarks. By default "
        "those that the file proves to be such are left out.",
        table="data.readers.summary_rows:CHOICES"),
    "as_typed": Option(FLAG, "Take cells as they are: NA is a category, 9999 a value, spellings "
        "stay apart, and a merged cell belongs to its first row."),
}
JOINING = {
    "sites": Option(LAYER, "A table or layer of sites to join to the rows.", "Layer of the units"),
    "sites_layer": Option(NAME, "The layer or sheet of the sites."),
    "on": Option(COLUMN, "The join's key, or OURS=THEIRS. Without it, rows join the polygon "
        "around them.", "Its field that names the unit"),
    "unit": Option(COLUMN, "With category: count the rows by this site or context, and use the "
        "counts.", "Field that names the unit"),
    "category": Option(COLUMN, "The classes of the finds. With radius, places are grouped by the "
        "mix of classes around them (unconstrained clustering).", "Field that names the category"),
    "count": Option(COLUMN, "How many finds each row stands for: in counting by unit, or as the "
        "weight of a grid square or tract in clustering by location.",
        "Field with the count (unset: each row is one artifact)"),
}
SELECTING = {
    "where": Option(VALUES, "Use only the rows that have one of these values.",
        "Only rows where (such as layer=1,2)"),
}
EACH = {
    "each": Option(COLUMN, "Analyse the rows of each layer, phase or class by themselves.",
        "Analyse each value of this field by itself"),
}
VARIABLES = {
    "by": Option(COLUMNS, 'The columns; "first:last" is a run of them. "geometry", the default, '
        "stands for location.", "Fields to cluster by", not_for=_PLACES[1:], neutral="geometry"),
    "without": Option(COLUMNS, "Columns to leave out of a run given in by. Empty, it keeps "
        "columns that are mostly below detection.", "Fields to leave out", not_for=_PLACES),
    "kind": Option(NAME, "The kind of data, which sets the other defaults. It is inferred where "
        "not given.", "Kind of data", "features.kinds:KINDS"),
    "transform": Option(STEPS, "Transforms in order, for all columns or for each.", "Transform",
        "features.transforms:TRANSFORMS", not_for=_PLACES[:1], neutral="none"),
    "metric": Option(NAME, "The distance between rows.", "Distance", "features.transforms:METRICS"),
    "missing": Option(NAME, "What to do about a missing value. By default omit, but blanks among "
        "counts are asked about.", "Missing values", "features.composing:MISSING",
        not_for=_PLACES, neutral="omit"),
    "below_detection": Option(NAME, 'What stands in for a cell such as "<0.2", and for 0 under '
        "log, clr or size.",
        "Values below detection", "data.cells:BELOW_DETECTION", not_for=_PLACES),
    "weights": Option(WEIGHTS, "For gower: the weight of a column.", not_for=_PLACES),
    "ordered": Option(LEVELS, "A category's levels, from lowest to highest.", not_for=_PLACES),
    "categorical": Option(COLUMNS, "Columns whose numbers are codes, such as phase 1 to 6.",
        "Fields whose numbers are codes"),
    "angles": Option(COLUMNS, "Columns of bearings in degrees, in which 359 lies next to 1.",
        "Fields of bearings in degrees"),
    "asymmetric": Option(COLUMNS, "For gower: presence columns in which a shared absence is no "
        "likeness.", "Fields in which a shared absence is no likeness", not_for=_PLACES),
    "power": Option(REAL, "For minkowski: the exponent, by default 2.", least=1,
        only_with=("metric", "minkowski")),
    "components": Option(WHOLE, "The axes that pca, ca or mds keep. By default those that hold "
        "90% of the variation.", "Axes that an ordination keeps", least=1, not_for=_PLACES[:1]),
    "use_z": Option(FLAG, "Count height as part of location.", "Count height (Z) as location"),
    "location_weight": Option(REAL, 'With columns and "geometry" in by: from 0 (attributes alone) '
        "to 1 (location alone).", "Weight of location, 0 to 1", least=0, most=1, not_for=_PLACES),
}
METHOD = {
    "method": Option(NAME, "The method. With no k, measurements get mixture and locations get "
        "concentrations. Otherwise kmeans, or kmedoids where the distance is not Euclidean.",
        "Method", "methods:METHODS"),
    "k": Option(COUNT, "The number of clusters. By default a test against randomized tables "
        "decides, and gives one cluster where there is no evidence of more.",
        "Number of clusters (unset: from the evidence)", least=1),
    "seed": Option(WHOLE, "The seed of every random choice. By default 0.", "Random seed", least=0,
        most=2**62),
    "starts": Option(WHOLE, "Random starts, of which the best is kept. By default many on small "
        "tables.", "Random starts", least=1, most=10**6),
    "algorithm": Option(NAME, "For kmeans. By default hartigan.",
        table="core.partitions.kmeans:ALGORITHMS"),
    "initial_centers": Option(FILE, "For kmeans: a row for each starting center, in the table's "
        "own units."),
    "max_iterations": Option(WHOLE, "The limit on iterations.", least=1, most=10**9),
    "fuzziness": Option(REAL, "For fanny and cmeans: the exponent, above 1. By default 2, or less "
        "if the memberships collapse.", "Fuzziness (fanny, cmeans)", above=1),
    "height": Option(REAL, "Cut a tree at this height instead of into k groups.",
        "Cut the tree at this height", least=0),
    "eps": Option(REAL, "For dbscan: the radius of a neighborhood. By default the knee of the "
        "neighbor distances.", "Neighborhood radius (dbscan)", above=0),
    "min_size": Option(WHOLE, "The rows in the smallest cluster, or within eps of a dbscan core.",
        "Smallest cluster (dbscan, hdbscan)", least=2, most=10**9),
    "threads": Option(WHOLE, "The cores to use. By default all. The result does not depend on it.",
        least=1, most=1024),
    "distances": Option(FILE, "Your own square matrix of distances between the input's rows."),
}
SPATIAL = {
    "boundary": Option(LAYER, "Polygons of the ground that was excavated or surveyed.",
        "Excavated or surveyed area"),
    "radius": Option(REAL, "With category: the radius of a neighborhood, in metres or grid units.",
        "Radius for that mix, in metres or grid units", above=0),
    "cell_size": Option(REAL, "With radius: group grid cells of this width instead of the finds.",
        "Cluster grid cells of this width by that mix", above=0),
    "sequence": Option(COLUMN, "Stratigraphic zones (CONISS): merge only rows that are adjacent in "
        "this column.", "Merge only levels adjacent in this field (CONISS)"),
    "connectivity": Option(NAME, "Contiguous regions: merge only these.", "Merge only",
        table="features.spatial.neighbors:CONNECTIVITIES"),
    "tolerance": Option(REAL, "The distance within which polygons still meet. By default 1% of "
        "their typical width.", "Gap within which polygons still meet", least=0,
        only_with=("connectivity", "polygons")),
    "neighbors": Option(WHOLE, "How many nearest neighbors each row has. By default 6.",
        "Nearest neighbors", least=1,
        only_with=("connectivity", "neighbors")),
}
EVIDENCE = {
    "null": Option(NAME, "The null model of the test. By default the one that suits the data.",
        "Null model of the test", "evaluation.randomization.null_models:NULLS"),
    "ks": Option(COUNTS, "The numbers of clusters that the test tries, or the largest. By default "
        "1 to 10, or to three past a given k of 11 to 30, and at most a quarter of the rows.",
        "Numbers of clusters to try, such as 1-15"),
    "replicates": Option(WHOLE, "The randomized tables of the test. By default 999 up to 60 rows, "
        "499 up to 120, and then 199.", "Randomized tables in the test", least=19, most=10**6),
    "no_test": Option(FLAG, "Skip the test of a given k.", "Skip the test (needs a number of "
        "clusters)"),
    "stability": Option(FLAG, "Also write stability.csv, from a bootstrap.",
        "Measure how stable each cluster is"),
    "scheduler": Option(NAME, "The address of a Dask scheduler to run the replicates on."),
}
COMPARING = {
    "compare": Option(COLUMNS, "Criteria that took no part, such as material or age, each tested "
        "for a link with the clusters. START..END is a date range.", "Compare the clusters with"),
    "block": Option(COLUMN, "The sites or contexts whose rows are not independent. By default "
        "rows that share a location are one block.", "Field of sites or contexts, whose rows are "
        "not independent"),
    "radiocarbon": Option(COLUMNS, "Compare the clusters with calibrated dates, from these two "
        "columns: AGE,ERROR.", "Radiocarbon age and error, in that order"),
    "curve": Option(NAME, "The calibration curve, or a column that names one for each row. By "
        "default intcal20; also shcal20 and marine20.", "Calibration curve"),
    "reservoir": Option(NAME._replace(metavar="X|COL"), "The local reservoir offset ΔR in "
        "radiocarbon years, or its column.", "Reservoir offset, or its field"),
    "reservoir_error": Option(NAME._replace(metavar="X|COL"), "Its standard error, or the column "
        "of that.", "Error of that offset, or its field"),
}
OUTPUT = {
    "popup": Option(COLUMNS, "More columns for the map's popups.",
        "More fields for the web map's popups"),
    "mask": Option(REAL, "Coarsen every location that is shown or written to a grid of cells this "
        "wide, in metres or grid units.", "Hide exact locations, in cells this wide", above=0),
    "tiles": Option(NAME, "A basemap to show at once: a name that folium knows, or a URL with "
        "{z}/{x}/{y}. Its server learns which area is looked at."),
    "title": Option(NAME, "The report's heading.", "Title of the report"),
    "source": Option(NAME, "What the methods paragraph calls the data. By default the file and "
        "its layer."),
    "figures": Option(NAMES, "Also write every figure in these formats: png, svg, pdf.",
        "Also write figures for print"),
    "export": Option(NAMES, "Also write the members in these formats: shp, geojson, kml, xlsx."),
    "overwrite": Option(FLAG, "Replace earlier output. An input is never replaced.",
        "Overwrite earlier results"),
}
DRAWING = {
    "backdrop": Option(LAYERS, "Your own layers to draw beneath the finds: vectors, DXF or "
        "georeferenced rasters, in any CRS or the local grid. A mask leaves them out.",
        "Layers to draw beneath the finds"),
    "borders": Option(FLAG, "Draw national borders on a regional map. They date from the 1990s.",
        "Draw national borders"),
    "label": Option(COLUMN, "The names to write beside the points of a plan and the tips of a "
        "tree.", "Label points with"),
    "color_by": Option(COLUMN, "Color the map by this column, and not by cluster.",
        "Color the map by"),
    "grid_unit": Option(NAME, "What a local grid's unit is called, such as m.",
        "Unit of a local grid, such as m"),
    "no_north_arrow": Option(FLAG, "Leave the north arrow off the plan.", "No north arrow"),
    "exaggeration": Option(REAL, "How many times the section's heights are stretched. By default "
        "enough to fill the figure.", "Vertical exaggeration of the section", above=0),
    "section_line": Option(LINE, "The line along which the section is drawn, in the layer's "
        "coordinates. The plan shows it.", "Line of the section: x,y,x,y"),
    "section_width": Option(REAL, "With section_line: the width of the strip whose finds are "
        "drawn, in metres or grid units.", "Width of the section's strip", above=0),
    "tree_ids": Option(FLAG, "Name every row of a long dendrogram, which grows to fit.",
        "Name every row of the dendrogram"),
    "elements": Option(COLUMNS, "Two to five measurements to draw in pairs. By default the three "
        "that part the groups best.", "Measurements to draw in pairs"),
    "ordination": Option(NAME, "The axes of the biplot. By default those that suit the data.",
        "Axes of the biplot", "evaluation.ordination:ORDINATION_NAMES"),
    "axes": Option(NAMES, "Which two axes the biplot shows. By default 1 and 2."),
    "ellipses": Option(REAL, "The share of each group's members that its ellipse should hold, or 0 "
        "for none. By default 0.95 for pairs and known groups.",
        "Share of members within an ellipse",
        least=0, most=0.9999),
}
ASSIGNING = {
    "groups": Option(COLUMN, "The column of known groups.", "Field of known groups"),
    "new": Option(FILE, "The new finds. Without it, each known row is assigned with itself left "
        "out.", "New finds"),
    "columns": Option(NAMES, "The new finds' columns, in the order of by, if named otherwise."),
    "report": Option(FILE._replace(python="path"), "Also write a report, with the new finds drawn "
        "over the groups."),
    "threshold": Option(REAL, "The share of a group's true members that it may turn away. By "
        "default 0.01.", "Share of true members that a group may turn away", least=0, most=1),
}
PERCOLATING = {
    "radii": Option(NAMES, "In metres or grid units. By default a range that suits the data.",
        "Radii, with commas between"),
}
OF_STUDIES = {
    "column": Option(COLUMN, "The counts, densities or other numbers.", "Field of counts"),
    "id": Option(COLUMN, "The column that names the rows of the matrix. By default one that looks "
        "like ids.", "Id field, which names the rows"),
    "classes": Option(NAMES, "With category: use only these classes.", "Only these classes, with "
        "commas between"),
    "permutations": Option(WHOLE, "The number of shuffles.", "Shuffles", least=19, most=10**7),
}
PYTHON_ONLY = {
    "executor": Option(Form("Executor", None, None), "Where the replicates run, such as "
        "``client.get_executor()`` of a Dask cluster. The result does not depend on it."),
    "north_arrow": Option(FLAG, "Whether the plan has a north arrow."),
    "ax": Option(Form("Axes", None, None), "The axes to draw on. By default a new figure."),
}
# fmt: on
OPTIONS = READING | JOINING | VARIABLES | METHOD | SPATIAL | EVIDENCE | COMPARING | OUTPUT
OPTIONS |= SELECTING | EACH | OF_STUDIES | DRAWING | ASSIGNING | PERCOLATING | PYTHON_ONLY


def check(**values: Any) -> None:
    """Refuse the values that their options do not allow. None stands for the default."""
    for name, value in values.items():
        if value is None:
            continue
        option = OPTIONS[name]
        if option.form is WHOLE:
            whole_number(value, name, option.least, option.most)
        elif option.form is REAL:
            real_number(value, name, above=option.above, least=option.least, most=option.most)
        elif option.form in (WEIGHTS, LEVELS) and not isinstance(value, Mapping):
            raise InputError(f"Give {name} as {option.form.python}.")
        elif option.form is NAME and option.table:
            choose(option.choices, value, "null model" if name == "null" else name)
        if option.only_with and values.get(*option.only_with) != option.only_with[1]:
            raise InputError('{} applies only to {}="{}".'.format(name, *option.only_with))


def documented(function: Function) -> Function:
    """Complete a docstring's Parameters from the table, with the choices of each."""
    text, lines = inspect.cleandoc(function.__doc__ or ""), [""]
    for name in inspect.signature(function).parameters:
        if name in OPTIONS and not re.search(rf"(?m)^(\w+, )*{name}(, \w+)*( : .*)?$", text):
            option = OPTIONS[name]
            lines.append(f"{name} : {option.form.python}")
            lines += textwrap.wrap(option.help, 96, initial_indent="    ", subsequent_indent="    ")
            choices = [
                f"    - {key}: {words}".rstrip(": ") for key, words in option.choices.items()
            ]
            lines += ["", *choices] if choices else []
    function.__doc__ = text.replace("\n\nReturns\n", "\n".join(lines) + "\n\nReturns\n", 1)
    return function
