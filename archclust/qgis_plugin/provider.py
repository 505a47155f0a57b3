"""The provider that puts the tools in the Processing toolbox, and the tool that sets them up."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingProvider,
)
from qgis.PyQt.QtGui import QIcon

from . import environment
from .base import SET_UP, Dialog, Values
from .clustering_tools import Assemblages, ByAttributes, ByLocation, Percolation, Regions, Zones
from .environment import COMMAND_SETTING
from .other_tools import Assign, DistanceMatrix, HotSpots, Permanova, Ripley, Similarity


class SetUp(Dialog):
    title = SET_UP

    def shortHelpString(self) -> str:
        return (
            f"{environment.what_is_downloaded()}\nAny tool offers this on its first run. Use this "
            "one before a model or a script, or to mend an environment that no longer works."
        )

    def initAlgorithm(self, configuration: Any = None) -> None:
        agree = QgsProcessingParameterBoolean("DOWNLOAD", "Download the libraries", False)
        self.add_parameter(agree, "Nothing is downloaded unless this is ticked.")
        self.addOutput(QgsProcessingOutputString("COMMAND", "The archclust command"))

    def processAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        if not self.parameterAsBoolean(parameters, "DOWNLOAD", context):
            raise QgsProcessingException("Tick “Download the libraries” to go on.")
        return {"COMMAND": environment.own_command(feedback, is_doubted=True)}


TOOLS = (
    *(ByLocation, ByAttributes, Assemblages, Regions, Zones, Percolation),
    *(HotSpots, Ripley, Permanova, Assign, Similarity, DistanceMatrix, SetUp),
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "archclust"

    def name(self) -> str:
        return "archclust"

    def icon(self) -> QIcon:
        return QIcon(str(Path(__file__).with_name("icon.svg")))

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        label = "Path of your own archclust command (empty: the plugin installs one)"
        ProcessingConfig.addSetting(
            Setting(self.name(), COMMAND_SETTING, label, environment.installed_command())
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
