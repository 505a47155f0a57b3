"""A tool whose subcommand writes a results folder."""

from __future__ import annotations

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingOutputBoolean,
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterFolderDestination,
)

from .base import Tool, Values

_RESULT_FILES = (
    *("clusters.gpkg", "hot_spots.gpkg", "members.csv", "summary.csv", "percolation.csv"),
    *("ripley.csv", "permanova.csv", "similarity.csv", "p_values.csv"),
)
_OUTPUTS = {
    "CLUSTERS": (QgsProcessingOutputNumber, "Number of clusters"),
    "K_DETERMINED": (QgsProcessingOutputBoolean, "Whether the evidence settles that number"),
    "P_VALUE": (QgsProcessingOutputNumber, "p-value of the test"),
    "VERDICT": (QgsProcessingOutputString, "Verdict of the test"),
    "SENTENCE": (QgsProcessingOutputString, "The finding in words"),
    "REPORT": (QgsProcessingOutputFile, "Report"),
    "CLARK_EVANS": (QgsProcessingOutputNumber, "Clark and Evans's ratio"),
    "R_SQUARED": (QgsProcessingOutputNumber, "Share of the variation between the groups"),
    "DISPERSION_P_VALUE": (QgsProcessingOutputNumber, "p-value of unequal variability"),
}


class FolderTool(Tool):
    """Its outputs are read from the folder's summary, and its layers are those in the folder.

    Attributes
    ----------
    numbers
        The outputs that are no layers.
    tables
        By output, the files that may hold it, of which the first that does is taken.
    not_loaded
        The layers that a model may use, but that are not added to the project.
    """

    numbers: tuple[str, ...] = ()
    tables: dict[str, tuple[str, ...]]
    not_loaded: tuple[str, ...] = ()

    def add_folder(self) -> None:
        """End the dialog."""
        self.add_output(QgsProcessingParameterFolderDestination("OUTPUT", "Results folder"))
        for name in self.tables:
            label = name.capitalize().replace("_", " ")
            self.addOutput(QgsProcessingOutputVectorLayer(name, label))
        for name in self.numbers:
            sort, label = _OUTPUTS[name]
            self.addOutput(sort(name, label))

    def files(self, output: Path) -> list[Path]:
        """Those of any tool, since a folder holds one run."""
        return [output / name for name in _RESULT_FILES]

    def results(self, output: Path) -> tuple[Values, Values]:
        summary = _summary(output)
        written = [output / name for name in summary["files"]]
        layers = {}
        for name, files in self.tables.items():
            addresses = [
                _address(output / file, name) for file in files if output / file in written
            ]
            if any(addresses):
                layers[name] = next(filter(None, addresses))
        known = {"verdict": "untested", **summary, **(summary.get("test") or {})}
        known["clusters"] = summary.get("k")
        values = {name: known.get(name.lower()) for name in self.numbers if name != "REPORT"}
        if output / "report.html" in written:
            values["REPORT"] = str(output / "report.html")
        loaded = {name: layers[name] for name in layers if name not in self.not_loaded}
        return {**values, **layers}, loaded


def _summary(folder: Path) -> dict[str, Any]:
    """The run's summary. An earlier run's went with its other files."""
    for name in ("result", "each", "percolation", "similarity", "hot_spots", "ripley", "permanova"):
        path = folder / f"{name}.json"
        if path.is_file() and "files" in (summary := json.loads(path.read_text(encoding="utf-8"))):
            return summary
    raise FileNotFoundError(f"{folder} has no summary of a run.")


def _address(path: Path, output: str) -> str | None:
    """What QGIS opens an output's layer by, if this file has it."""
    if path.suffix != ".gpkg":
        return str(path)
    query = "SELECT 1 FROM gpkg_contents WHERE table_name = ?"
    with closing(sqlite3.connect(str(path))) as database:
        is_there = database.execute(query, [output.lower()]).fetchone()
    return f"{path}|layername={output.lower()}" if is_there else None
