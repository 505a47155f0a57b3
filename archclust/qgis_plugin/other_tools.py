"""The tools that test a pattern, compare known groups or measure distances."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingOutputFile,
    QgsProcessingParameterFileDestination,
)

from .base import Tool, Values
from .clustering_tools import OF_ATTRIBUTES, OF_PLACES, OF_PLANS
from .folder_tool import FolderTool
from .parameters import SHAPES, TABLE

_PATTERNS, _KNOWN, _MATRICES = "Test a pattern", "Use known groups", "Write a matrix"
_FIELDS_TIP = "The measurements, categories or counts."


class HotSpots(FolderTool):
    title, section, subcommand = "Hot spots", _PATTERNS, "hot-spots"
    explanation = (
        "Marks the grid squares, tracts or points that, with their neighbors, hold more or less "
        "than chance gives (Getis and Ord's Gi*). About one in twenty of those marked is false.\n"
        "Neighbors are the polygons that meet, or the nearest eight points. Where tracts differ in "
        "size, use a field of densities."
    )
    numbers, tables = ("REPORT", "SENTENCE"), {"HOT_SPOTS": ("hot_spots.gpkg",)}

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Squares, tracts or points", SHAPES)
        self.add("COLUMN", optional=False)
        self.add("MASK", "FIGURES")
        self.advanced = True
        self.add("RADIUS", label="Neighbors lie within", tip="In metres or grid units.")
        self.add("NEIGHBORS", tip="Neighbors are this many nearest places.")
        self.add("TOLERANCE", "PERMUTATIONS", "SEED", "TITLE", "POPUP", *OF_PLANS)
        self.add_folder()


class Ripley(FolderTool):
    title, section, subcommand = "Ripley's K", _PATTERNS, "ripley"
    explanation = (
        "Asks at what distances finds are clustered or evenly spaced. With a field of classes, it "
        "asks whether those lie together or apart. One p-value covers all distances.\n"
        "Give the excavated or surveyed area: without it, undug ground looks like empty ground."
    )
    numbers = ("REPORT", "P_VALUE", "CLARK_EVANS", "SENTENCE")
    tables = {"CURVE_TABLE": ("ripley.csv",)}

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Finds or sites", SHAPES)
        self.add("BOUNDARY")
        self.add("CATEGORY", label="Field of classes", tip="Such as the material of each find.")
        self.add("FIGURES")
        self.advanced = True
        self.add("CLASSES", "RADII")
        self.add("REPLICATES", label="Random patterns", tip="By default 199.")
        self.add("SEED", "TITLE")
        self.add_folder()


class Permanova(FolderTool):
    title, section, subcommand = "Do known groups differ?", _KNOWN, "permanova"
    explanation = (
        "Tests whether groups that you know, such as graves of women and of men, differ in the "
        "chosen fields taken together (PERMANOVA), and whether one varies more than another.\n"
        "The groups must not have been made from those fields, by clustering or by eye."
    )
    numbers = ("REPORT", "P_VALUE", "R_SQUARED", "DISPERSION_P_VALUE", "SENTENCE")
    tables, not_offered = {"GROUPS_TABLE": ("permanova.csv",)}, OF_PLACES

    def name(self) -> str:
        return self.subcommand

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Layer or table", TABLE)
        self.add("GROUPS", optional=False)
        self.add("BY", label="Fields to compare", tip=_FIELDS_TIP, optional=False)
        self.add("KIND", "BLOCK", "FIGURES")
        self.advanced = True
        self.add(*OF_ATTRIBUTES, "PERMUTATIONS", "SEED", "ORDINATION", "ELLIPSES", "TITLE")
        self.add_folder()


class Assign(Tool):
    title, section, subcommand = "Assign to groups", _KNOWN, "assign"
    explanation = (
        "Puts new finds in known groups, such as sources or types, and says which fit none. The "
        "report draws them over the groups.\nWithout new finds, each known one is assigned with "
        "itself left out, which shows how well the groups can be told apart."
    )
    not_offered = OF_PLACES

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Finds of known groups", TABLE)
        self.add("GROUPS", optional=False)
        self.add("BY", label="Fields to assign by", tip=_FIELDS_TIP, optional=False)
        self.add("NEW", "KIND", "FIGURES")
        self.advanced = True
        self.add(*OF_ATTRIBUTES, "THRESHOLD", "ELEMENTS", "ORDINATION", "ELLIPSES", "TITLE")
        formats = "GeoPackages (*.gpkg);;CSV files (*.csv);;Excel files (*.xlsx)"
        self.add_output(QgsProcessingParameterFileDestination("OUTPUT", "Assigned finds", formats))
        self.addOutput(QgsProcessingOutputFile("REPORT", "Report"))

    def adjust(self, values: Values, parameters: Values, context: QgsProcessingContext) -> None:
        values["REPORT"] = [self.output.with_suffix(".html")]

    def results(self, output: Path) -> tuple[Values, Values]:
        layer = f"{output}|layername={output.stem}" if output.suffix == ".gpkg" else str(output)
        return {"REPORT": str(output.with_suffix(".html"))}, {"ASSIGNED": layer}


class Similarity(FolderTool):
    title, section, subcommand = "Brainerd-Robinson similarity", _MATRICES, "similarity"
    explanation = (
        "Writes the similarity of each pair of assemblages, from 0 to 200, and the chance that two "
        "samples of one population would be so unlike. It takes a row for each assemblage, and a "
        "field of counts for each type."
    )
    has_report = False
    tables = {"P_VALUES": ("p_values.csv",), "SIMILARITY": ("similarity.csv",)}

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Assemblages", TABLE)
        self.add("BY", label="Fields of counts", tip="One for each type.", optional=False)
        self.add("FIGURES")
        self.advanced = True
        self.add("REPLICATES", label="Random samples for each pair", tip="By default 999.")
        self.add("MISSING", "MISSING_VALUES", "SEED")
        self.add_folder()


class DistanceMatrix(Tool):
    title, section, subcommand = "Distance matrix", _MATRICES, "distances"
    explanation = (
        "Writes the distance between each pair of features as a square table, with their ids in "
        "the first row and column.\n"
        "With no fields chosen it is the distance on the ground, in metres or grid units. With "
        "fields, the kind of data decides the default transform and distance, as in Cluster by "
        "attributes. Features that cannot be used are named in the log."
    )
    has_report, not_offered = False, ("neighborhoods", "distances")

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_input("Layer or table", TABLE)
        self.add("ID")
        self.add("BY", label="Fields (unset: location)", tip=_FIELDS_TIP)
        self.add("KIND", "METRIC")
        self.advanced = True
        self.add(*(name for name in OF_ATTRIBUTES if name != "METRIC"), "USE_Z")
        formats = "CSV files (*.csv);;Excel files (*.xlsx)"
        self.add_output(QgsProcessingParameterFileDestination("OUTPUT", "Matrix", formats))
