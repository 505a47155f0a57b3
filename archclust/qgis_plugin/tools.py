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

from .base import SHAPES, TABLE, ClusteringTool, Tool, Values
from .command import COMMAND_SETTING, installed_command

_ABOUT_RESULTS = (
    "Clustering always returns groups, so the data are also tested against randomized tables. "
    "Read the verdict in the log before you use the groups. With the number of clusters unset, "
    "data without evidence of groups give one cluster.\n"
    "The results folder gets the layers, colored by cluster, a table of members, a web map and a "
    "report. Every feature is kept: one that could not be used has no cluster, and its status "
    "says why. Finds outside every concentration have the status background."
)


class ByLocation(ClusteringTool):
    title = "Cluster by location"
    explanation = (
        "Finds concentrations of finds or sites. Distances are measured on the ground: in metres "
        "for any coordinate system, longitude and latitude too, and in grid units for a layer "
        "without one. Lines and polygons count by their centroids.\n"
        "Give the excavated or surveyed area if you have it. Without it, ground that was not "
        f"examined looks the same as empty ground between clusters.\n{_ABOUT_RESULTS}"
    )

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Finds or sites", SHAPES)
        self.add("BOUNDARY", "K", "METHOD", "COMPARE")
        self.advanced = True
        self.add("USE_Z")
        self.add("CATEGORY", label="Cluster by the mix of this field's classes around each find")
        self.add("RADIUS", "CELL_SIZE")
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
        self.add_input("Layer or table", TABLE)
        self.add("BY", optional=False)
        self.add("KIND", "K", "METHOD", "COMPARE")
        self.advanced = True
        self.add("TRANSFORM", "METRIC", "MISSING", "MISSING_VALUES", "BELOW_DETECTION")
        self.add("LOCATION_WEIGHT", "SEQUENCE")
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
        self.add_input("Artifacts", TABLE)
        self.add("UNIT", "CATEGORY", optional=False)
        self.add("COUNT", "SITES")
        self.add("ON", of="SITES")
        self.add("K", "METHOD")
        self.add("COMPARE", of="SITES")
        self.advanced = True
        self.add("TRANSFORM", "METRIC")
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
        self.add_input("Layer or table", TABLE)
        self.add("BY", label="Fields (unset: location)")
        self.add("KIND", "METRIC")
        self.advanced = True
        self.add("TRANSFORM", "MISSING", "MISSING_VALUES", "BELOW_DETECTION")
        self.add_extra()
        self.advanced = False
        self.add("OVERWRITE")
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
