"""The provider that puts the tools in the Processing toolbox, and its one setting."""

from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .command import COMMAND_SETTING, installed_command
from .tools import TOOLS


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
