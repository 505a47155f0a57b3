"""Layers on their way from QGIS to the command, and back."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorFileWriter,
)


def export(
    source: QgsProcessingFeatureSource,
    is_selection: bool,
    folder: Path,
    context: QgsProcessingContext,
    feedback: QgsProcessingFeedback,
) -> str:
    """Save the features as QGIS has them: selected, filtered, joined, edited or only in memory."""
    # The command's messages and the report's title name the file, so name it after the layer.
    title = re.sub(r"[^\w ]+", "_", source.sourceName())[:50].strip() or "layer"
    folder.mkdir()
    path = folder / f"{title}.gpkg"
    names = {name.lower() for name in source.fields().names()}
    key, geometry = "fid", "geom"
    while {key, geometry} & names:
        key, geometry = key + "_", geometry + "_"
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName, options.fileEncoding = "GPKG", "layer", "UTF-8"
    options.layerOptions = [f"FID={key}", f"GEOMETRY_NAME={geometry}", "SPATIAL_INDEX=NO"]
    writer = QgsVectorFileWriter.create(
        str(path),
        source.fields(),
        source.wkbType(),
        source.sourceCrs(),
        context.transformContext(),
        options,
    )
    # A feature with a flawed shape must neither stop the run nor be skipped.
    every = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    request = QgsFeatureRequest()
    if is_selection:  # Its features come in no fixed order.
        request.addOrderBy("$id")
    for feature in source.getFeatures(request, every):
        if feedback.isCanceled():
            raise QgsProcessingException("Canceled.")
        if writer.hasError() or not writer.addFeature(feature):
            raise QgsProcessingException(f"{source.sourceName()}: {writer.errorMessage()}")
    del writer  # This is what closes the file.
    return str(path)


def comes_from(layer: Any, path: Path) -> bool:
    """Whether the layer's data are in this file."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    own = Path(parts.get("path") or "")
    return own.is_file() and path.is_file() and own.samefile(path)


class _SavedStyle(QgsProcessingLayerPostProcessorInterface):
    """Processing loads results without the style that their file holds."""

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        layer.reload()  # It may be open already, from a run that this one overwrote.
        layer.loadDefaultStyle()
        layer.triggerRepaint()


# QGIS keeps only a pointer to each, so they must outlive the run.
_post_processors: list[_SavedStyle] = []


def load_when_done(layers: dict[str, str], group: str, context: QgsProcessingContext) -> None:
    """Add the layers to the project, the last on top, in a group where QGIS can make one."""
    for height, (output, source) in enumerate(layers.items()):
        hint = QgsProcessingUtils.LayerHint.Vector
        details = QgsProcessingContext.LayerDetails(output.lower(), context.project(), output, hint)
        details.forceName, details.groupName, details.layerSortKey = True, group, height
        _post_processors.append(_SavedStyle())
        details.setPostProcessor(_post_processors[-1])
        context.addLayerToLoadOnCompletion(source, details)
