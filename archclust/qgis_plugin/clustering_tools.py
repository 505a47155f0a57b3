"""The tools that make clusters."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingParameterField,
    QgsWkbTypes,
)

from .base import Values
from .folder_tool import FolderTool
from .parameters import SHAPES, TABLE

_ABOUT_RESULTS = (
    "Clustering always returns groups, so the data are also tested against randomized tables. "
    "Read the verdict in the log before you use the groups. With the number of clusters unset, "
    "data without evidence of groups give one cluster.\n"
    "The results folder gets the layers, colored by cluster, a table of members, a web map and a "
    "report. Every feature is kept: one that could not be used has no cluster, and its status "
    "says why. Finds outside every concentration have the status background."
)
#: The choices that make no sense for attributes.
OF_PLACES = ("concentrations", "location", "neighborhoods", "distances", "edge", "shuffle")
#: The options that shape attributes, and seldom need a change.
OF_ATTRIBUTES = (
    *("TRANSFORM", "METRIC", "CATEGORICAL", "ANGLES", "WITHOUT"),
    *("MISSING", "MISSING_VALUES", "BELOW_DETECTION"),
)
#: The options of a plan.
OF_PLANS = ("BACKDROP", "BORDERS", "LABEL", "GRID_UNIT", "NO_NORTH_ARROW")
_OF_METHODS = ("STARTS", "HEIGHT", "FUZZINESS", "EPS", "MIN_SIZE")
_SHAPE_LAYERS = ("OUTLINES", "RADII", "CENTERS")
_LAYERS = {
    "SUMMARY": ("summary.csv",),
    "OUTLINES": ("clusters.gpkg",),
    "RADII": ("clusters.gpkg",),
    "MEMBERS": ("clusters.gpkg", "members.csv"),
    "CENTERS": ("clusters.gpkg",),
}


class ClusteringTool(FolderTool):
    """A dialog for `archclust run`."""

    section = "Find groups"
    subcommand = "run"
    numbers = ("REPORT", "CLUSTERS", "K_DETERMINED", "P_VALUE", "VERDICT", "SENTENCE")
    tables = _LAYERS

    def add_test(self) -> None:
        self.add("NULL", "KS", "REPLICATES", "NO_TEST", "STABILITY", "SEED")

    def add_common(self, of: str = "INPUT") -> None:
        """End the dialog. `of` is the layer that describes what is clustered."""
        self.advanced = False
        self.add("COMPARE", of=of, tip="Fields that took no part, such as material or age.")
        self.add("MASK", "FIGURES")
        self.advanced = True
        label = "Compare with a date range: its start and end"
        dates = QgsProcessingParameterField(
            "DATES", label, None, of, allowMultiple=True, optional=True
        )
        self.add_parameter(dates, "Two fields of years, in that order.")
        self.add("RADIOCARBON", "CURVE", "RESERVOIR", "RESERVOIR_ERROR", "BLOCK", of=of)
        self.add("TITLE", "POPUP", "COLOR_BY", *OF_PLANS, of=of)
        self.add_folder()

    def adjust(self, values: Values, parameters: Values, context: QgsProcessingContext) -> None:
        if dates := values.pop("DATES"):
            if len(dates) != 2:
                raise QgsProcessingException("A date range needs two fields: its start and end.")
            values["COMPARE"].append("..".join(dates))
        if values.get("LOCATION_WEIGHT"):
            values["BY"].append("geometry")


class ByLocation(ClusteringTool):
    title = "Cluster by location"
    explanation = (
        "Finds concentrations of finds or sites. Distances are measured on the ground: in metres "
        "for any coordinate system, longitude and latitude too, and in grid units for a layer "
        "without one. Lines and polygons count by their centroids.\n"
        "Give the excavated or surveyed area if you have it. Without it, ground that was not "
        f"examined looks the same as empty ground between clusters.\n{_ABOUT_RESULTS}"
    )
    not_offered = ("mona", "multinomial", "dirichlet", "margins", "permute")

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Finds or sites", SHAPES)
        self.add("BOUNDARY", "K", "METHOD", "EACH")
        self.add("COUNT", label="Field of counts, for grid squares or tracts")
        self.advanced = True
        self.add("USE_Z")
        self.add("CATEGORY", label="Cluster by the mix of this field's classes around each find")
        self.add("RADIUS", "CELL_SIZE", *_OF_METHODS)
        self.add_test()
        self.add("SECTION_LINE", "SECTION_WIDTH", "EXAGGERATION")
        self.add_common()

    def adjust(self, values: Values, parameters: Values, context: QgsProcessingContext) -> None:
        super().adjust(values, parameters, context)
        self.not_loaded = _SHAPE_LAYERS if values["CATEGORY"] else ()  # A mix may lie anywhere.


class ByAttributes(ClusteringTool):
    title = "Cluster by attributes"
    explanation = (
        "Groups features that are alike in the chosen fields: measurements, categories, presence "
        "and absence, counts or compositions. The layer needs no geometry.\n"
        "The kind of data decides the default transform, distance and method. It is inferred, and "
        "the log says how. Choose it yourself for counts with few zeros, and for compositions.\n"
        f"{_ABOUT_RESULTS}"
    )
    not_offered, not_loaded = OF_PLACES, _SHAPE_LAYERS

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Layer or table", TABLE)
        self.add("BY", optional=False, tip="The measurements, categories or counts.")
        self.add("KIND", "K", "METHOD", "EACH")
        self.advanced = True
        self.add(*OF_ATTRIBUTES, "ASYMMETRIC", "COMPONENTS", "LOCATION_WEIGHT", "SEQUENCE")
        self.add(*_OF_METHODS)
        self.add_test()
        self.add("ORDINATION", "ELEMENTS", "ELLIPSES", "TREE_IDS")
        self.add_common()


class Assemblages(ClusteringTool):
    title = "Cluster assemblages"
    explanation = (
        "Counts a list of artifacts by unit (a site, a grave, a square) and category (a ware, a "
        "type), and groups the units whose proportions are alike. Give a layer of the units to map "
        "the groups, and to compare them with its fields. If the artifacts do not name their "
        "unit, each is placed in the polygon of that layer that holds it.\n"
        "If your table already has one row for each unit, use Cluster by attributes, with counts "
        f"as the kind of data.\n{_ABOUT_RESULTS}"
    )
    not_offered, not_loaded = (*OF_PLACES, "mona"), _SHAPE_LAYERS

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Artifacts", TABLE)
        self.add("CATEGORY", optional=False, tip="The ware or type of each artifact.")
        label = "Field that names the unit (unset: the polygon around each artifact)"
        self.add("UNIT", label=label, tip="The site, grave or square of each artifact.")
        self.add("COUNT", "SITES")
        self.add("ON", of="SITES", tip="Unset, the field that has the same name in both layers.")
        self.add("K", "METHOD")
        self.advanced = True
        self.add("TRANSFORM", "METRIC", *_OF_METHODS)
        self.add_test()
        self.add_common(of="SITES")

    def adjust(self, values: Values, parameters: Values, context: QgsProcessingContext) -> None:
        super().adjust(values, parameters, context)
        if values["UNIT"]:
            keys = dict.fromkeys(values["UNIT"] + values["ON"])
            values["ON"] = ["=".join(keys)] if values["SITES"] else []
            return
        if not (values["SITES"] and values["ON"]):
            raise QgsProcessingException(
                "Choose the artifacts' field that names their unit. To place them by polygon, "
                "choose the layer of the units, and its field that names them."
            )
        (name,) = values.pop("ON")
        fields = self.parameterAsSource(parameters, "INPUT", context).fields()
        is_taken = fields.lookupField(name) >= 0
        values["UNIT"] = [f"{name}_site" if is_taken else name]


class Regions(ClusteringTool):
    title = "Contiguous regions"
    explanation = (
        "Groups neighboring polygons or points that are alike in the chosen fields, so that each "
        f"group is one piece of ground.\n{_ABOUT_RESULTS}"
    )
    not_offered, not_loaded = OF_PLACES, ("CENTERS",)

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Polygons or points", SHAPES)
        self.add("BY", optional=False, tip="The measurements or counts.")
        self.add("KIND", "K")
        self.add("CONNECTIVITY", tip="By default polygons that meet, or else nearest neighbors.")
        self.advanced = True
        self.add("TOLERANCE", "NEIGHBORS", *OF_ATTRIBUTES)
        self.add_test()
        self.add_common()

    def adjust(self, values: Values, parameters: Values, context: QgsProcessingContext) -> None:
        super().adjust(values, parameters, context)
        shape = self.parameterAsSource(parameters, "INPUT", context).wkbType()
        has_areas = "Polygon" in QgsWkbTypes.displayString(shape) and not values["NEIGHBORS"]
        if not values["CONNECTIVITY"]:
            values["CONNECTIVITY"] = ["polygons" if has_areas else "neighbors"]


class Zones(ClusteringTool):
    title = "Stratigraphic zones"
    explanation = (
        "Divides a core or a sequence of levels into zones, by merging only levels that lie next "
        f"to each other (CONISS). The report has the stratigraphic diagram.\n{_ABOUT_RESULTS}"
    )
    not_offered, not_loaded = OF_PLACES, _SHAPE_LAYERS

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Levels", TABLE)
        self.add("BY", optional=False, tip="The counts or percentages of each taxon or type.")
        self.add("SEQUENCE", label="Field of depth or order", optional=False)
        self.add("KIND", "K")
        self.advanced = True
        self.add(*OF_ATTRIBUTES)
        self.add_test()
        self.add_common()


class Percolation(ClusteringTool):
    title = "Percolation"
    explanation = (
        "Joins sites that lie within a radius of each other, and follows the clusters as the "
        "radius grows. A jump in the curve marks a scale at which settlement hangs together.\n"
        "Run it first for the curve. Then give a radius, to get its clusters, map and report."
    )
    subcommand = "percolation"
    tables = {"CURVE_TABLE": ("percolation.csv",), **_LAYERS}

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Sites", SHAPES)
        label = "Radius of the clusters to map, in metres or grid units"
        self.add("RADIUS", label=label, tip="Unset, only the curve is written.")
        self.advanced = True
        self.add("RADII")
        self.add("MIN_SIZE", label="Smallest cluster", tip="The fewest sites that make a cluster.")
        self.add("NO_TEST", label="Skip the test")
        self.add_common()
