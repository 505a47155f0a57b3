"""The four tools, and the provider that puts them in the Processing toolbox."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterFileDestination,
    QgsProcessingProvider,
)
from qgis.PyQt.QtGui import QIcon

from .base import POLYGONS, SHAPES, TABLE, ClusteringTool, Tool, Values
from .command import COMMAND_SETTING, installed_command

_ABOUT_RESULTS = (
    "Clustering always returns groups, so the data are also tested against randomized tables. "
    "Read the verdict in the log before you use the groups. With the number of clusters unset, "
    "data without evidence of groups give one cluster.\n"
    "The results folder gets the layers, colored by cluster, a table of members, a web map and a "
    "report. Every feature is kept: one that could not be used has no cluster, and its status "
    "says why."
)
_MISSING_TIP = "Cells that mean 'not measured', besides the usual marks. Separate them by commas."


class ByLocation(ClusteringTool):
    title = "Cluster by location"
    explanation = (
        "Finds concentrations of finds or sites. Distances are measured on the ground: in metres "
        "for any coordinate system, longitude and latitude too, and in grid units for a layer "
        "without one. Lines and polygons count by their centroids.\n"
        "Give the excavated or surveyed area if you have it. Without it, ground that was not "
        f"examined looks the same as a gap between clusters.\n{_ABOUT_RESULTS}"
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_layer("INPUT", "Finds or sites", SHAPES)
        self.add_layer("BOUNDARY", "Excavated or surveyed area", POLYGONS)
        self.add_k()
        self.add_choice("METHOD", "Method")
        self.add_compare()
        self.advanced = True
        self.add_switch("USE_Z", "Count height (Z) as part of location")
        self.add_field("CATEGORY", "Cluster by the mix of this field's classes around each find")
        self.add_number("RADIUS", "Radius for that mix, in metres or grid units", 0)
        self.add_number("CELL_SIZE", "Cluster grid cells of this width by that mix", 0)
        self.add_common()


class ByAttributes(ClusteringTool):
    title = "Cluster by attributes"
    explanation = (
        "Groups features that are alike in the chosen fields: measurements, categories, presence "
        "and absence, counts or compositions. The layer needs no geometry.\n"
        "The kind of data decides the default transform, distance and method. It is inferred, and "
        "the log says how. Choose it yourself for counts with few zeros, and for compositions.\n"
        f"{_ABOUT_RESULTS}"
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_layer("INPUT", "Layer or table", TABLE)
        self.add_field("BY", "Fields to cluster by", several=True, optional=False)
        self.add_choice("KIND", "Kind of data")
        self.add_k()
        self.add_choice("METHOD", "Method")
        self.add_compare()
        self.advanced = True
        self.add_choice("TRANSFORM", "Transform")
        self.add_choice("METRIC", "Distance")
        self.add_text("MISSING_VALUES", "Marks for missing values", _MISSING_TIP)
        self.add_number("LOCATION_WEIGHT", "Weight of location, from 0 to 1", 0)
        self.add_field("SEQUENCE", "Merge only levels adjacent in this field (CONISS)")
        self.add_common()

    def adjust(self, values: Values) -> None:
        if values["LOCATION_WEIGHT"]:
            values["BY"].append("geometry")


class Assemblages(ClusteringTool):
    title = "Cluster assemblages"
    explanation = (
        "Counts a list of artifacts by unit (a site, a grave, a square) and category (a ware, a "
        "type), and groups the units whose proportions are alike. Give a layer of the units to map "
        "the groups, and to compare them with its fields.\n"
        "If your table already has one row for each unit, use Cluster by attributes, with counts "
        f"as the kind of data.\n{_ABOUT_RESULTS}"
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_layer("INPUT", "Artifacts", TABLE)
        self.add_field("UNIT", "Field that names the unit", optional=False)
        self.add_field("CATEGORY", "Field that names the category", optional=False)
        self.add_field("COUNT", "Field with the count (unset: each row is one artifact)")
        self.add_layer("SITES", "Layer of the units", TABLE)
        self.add_field("ON", "Its field that names the unit (unset: the same name)", of="SITES")
        self.add_k()
        self.add_choice("METHOD", "Method")
        self.add_compare(of="SITES")
        self.advanced = True
        self.add_choice("TRANSFORM", "Transform")
        self.add_choice("METRIC", "Distance")
        self.add_common()

    def adjust(self, values: Values) -> None:
        keys = dict.fromkeys(values["UNIT"] + values["ON"])
        values["ON"] = ["=".join(keys)] if values["SITES"] else []


class DistanceMatrix(Tool):
    title = "Distance matrix"
    explanation = (
        "Writes the distance between each pair of features as a square table, with their ids in "
        "the first row and column.\n"
        "With no fields chosen it is the distance on the ground, in metres or grid units. With "
        "fields, the kind of data decides the default transform and distance, as in Cluster by "
        "attributes. Features that cannot be used are named in the log."
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_layer("INPUT", "Layer or table", TABLE)
        self.add_field("BY", "Fields (unset: location)", several=True)
        self.add_choice("KIND", "Kind of data")
        self.add_choice("METRIC", "Distance")
        self.advanced = True
        self.add_choice("TRANSFORM", "Transform")
        self.add_text("MISSING_VALUES", "Marks for missing values", _MISSING_TIP)
        self.add_extra()
        self.advanced = False
        self.add_switch("OVERWRITE", "Overwrite the file if it exists")
        formats = "CSV files (*.csv);;Excel files (*.xlsx)"
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", "Matrix", formats))

    def processAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        path = Path(self.parameterAsFileOutput(parameters, "OUTPUT", context)).absolute()
        self.protect_inputs([path], parameters, context)
        self.call(["distances", "-o", str(path)], parameters, context, feedback)
        return {"OUTPUT": str(path)}


TOOLS = (ByLocation, ByAttributes, Assemblages, DistanceMatrix)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "archclust"

    def name(self) -> str:
        return "archclust"

    def icon(self) -> QIcon:
        return QIcon(str(Path(__file__).with_name("icon.svg")))

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        label = "Path of the archclust command"
        ProcessingConfig.addSetting(
            Setting(self.name(), COMMAND_SETTING, label, installed_command())
        )
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(COMMAND_SETTING)

    def loadAlgorithms(self) -> None:
        for tool in TOOLS:
            self.addAlgorithm(tool())


class Plugin:
    def __init__(self) -> None:
        self.provider = Provider()

    def initProcessing(self) -> None:
        registry = QgsApplication.processingRegistry()
        if registry.providerById(self.provider.id()) is None:
            registry.addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider("archclust")
