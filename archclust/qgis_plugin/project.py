"""Results in the project: a group for each run, and no layer left on a file that is replaced."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayerLegendUtils,
    QgsMapLayerStyle,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .layers import comes_from

#: The entries of a legend that fit on a page.
LEGEND_ENTRIES = 25
#: These take the colors of the members, whose legend serves for them.
_SHAPES = ("OUTLINES", "RADII", "CENTERS")
#: The property of a layer that a run has loaded.
_OURS = "archclust/result"


class Released(QObject):
    """The project's layers on files that a run will replace. Windows could not replace open ones.

    They let go of their files at once, and take them up again when `finished` is emitted, from any
    thread. If the run succeeded, those that an earlier run loaded, or that are gone, are removed.
    """

    finished = pyqtSignal(bool)

    def __init__(self, project: Any, files: list[Path]) -> None:
        super().__init__(project)
        layers = [one for one in project.mapLayers().values() if isinstance(one, QgsVectorLayer)]
        layers = [layer for layer in layers if comes_from(layer, files)]
        if edited := [layer.name() for layer in layers if layer.isEditable()]:
            raise QgsProcessingException(f"{edited[0]} is being edited. Save it and stop editing.")
        self.held = []
        for layer in layers:
            style = QgsMapLayerStyle()
            style.readFromLayer(layer)
            self.held.append((layer.id(), layer.source(), layer.providerType(), style))
            layer.setDataSource("None", layer.name(), "memory")
        self.finished.connect(self._take_up)

    def _take_up(self, is_replaced: bool) -> None:
        project = self.parent()
        for key, source, provider, style in self.held:
            if (layer := project.mapLayer(key)) is None:
                continue
            layer.setDataSource(source, layer.name(), provider)
            style.writeToLayer(layer)
            if is_replaced and (layer.customProperty(_OURS) or not layer.isValid()):
                node = project.layerTreeRoot().findLayer(key)
                group = node.parent() if node is not None else None
                project.removeMapLayer(key)
                if group is not None and group.customProperty(_OURS) and not group.children():
                    group.parent().removeChildNode(group)
        self.deleteLater()


class _Group:
    """The group of one run, which is made when its first layer arrives."""

    def __init__(self, name: str) -> None:
        self.name, self.node = name, None
        self.heights: list[int] = []

    def add(self, root: Any, layer: Any, height: int) -> Any:
        if self.node is None:
            name, number = self.name, 1
            while root.findGroup(name) is not None:
                number += 1
                name = f"{self.name} ({number})"
            self.node = root.insertGroup(0, name)
        group: Any = self.node
        group.setCustomProperty(_OURS, True)
        loose = root.findLayer(layer.id())
        node = group.insertLayer(sum(other > height for other in self.heights), layer)
        self.heights.append(height)
        if loose is not None:
            loose.parent().removeChildNode(loose)
        return node


class _Tidy(QgsProcessingLayerPostProcessorInterface):
    """Gives a layer the style that its file holds, its place in its group, and a short legend."""

    def __init__(self, group: _Group, height: int, has_legend: bool) -> None:
        super().__init__()
        self.group, self.height, self.has_legend = group, height, has_legend

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        layer.reload()
        layer.loadDefaultStyle()
        layer.setCustomProperty(_OURS, True)
        if context.project() is None or context.project().mapLayer(layer.id()) is None:
            return
        node = self.group.add(context.project().layerTreeRoot(), layer, self.height)
        entries = len(layer.renderer().legendSymbolItems()) if layer.renderer() else 0
        if not self.has_legend:
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, [])
        elif entries > LEGEND_ENTRIES:
            QgsMapLayerLegendUtils.setLegendNodeOrder(
                node, [*range(LEGEND_ENTRIES - 1), entries - 1]
            )
            layer.setName(f"{layer.name()} ({LEGEND_ENTRIES} of {entries} classes listed)")
        layer.legendChanged.emit()
        layer.triggerRepaint()


# QGIS keeps only a pointer to each, so they must outlive the run.
_post_processors: list[_Tidy] = []


def load_when_done(
    layers: dict[str, str], source: str, title: str, context: QgsProcessingContext
) -> None:
    """Add the layers, by output, in a group named for their `source`. The last lies on top."""
    group = _Group(f"{source}: {title}")
    for height, (output, address) in enumerate(layers.items()):
        hint = QgsProcessingUtils.LayerHint
        name = f"{source} {output.lower().replace('_', ' ')}"
        details = QgsProcessingContext.LayerDetails(name, context.project(), output, hint.Vector)
        details.forceName = True
        _post_processors.append(_Tidy(group, height, output not in _SHAPES))
        details.setPostProcessor(_post_processors[-1])
        context.addLayerToLoadOnCompletion(address, details)
