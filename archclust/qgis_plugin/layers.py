"""Layers on their way from QGIS to the command."""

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
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
)


def export(
    source: QgsProcessingFeatureSource,
    is_selection: bool,
    folder: Path,
    context: QgsProcessingContext,
    feedback: QgsProcessingFeedback,
) -> str:
    """Save the features as QGIS has them: selected, filtered, joined, edited or only in memory."""
    # The command's messages name the file, so name it after the layer.
    title = re.sub(r"[^\w ]+", "_", source.sourceName())[:50].strip() or "layer"
    folder.mkdir(parents=True)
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
    try:
        for feature in source.getFeatures(request, every):
            if feedback.isCanceled():
                raise QgsProcessingException("Canceled.")
            if writer.hasError() or not writer.addFeature(feature):
                raise QgsProcessingException(f"{source.sourceName()}: {writer.errorMessage()}")
    finally:
        del writer  # This is what closes the file.
    return str(path)


def export_backdrop(
    layer: Any, folder: Path, context: QgsProcessingContext, feedback: QgsProcessingFeedback
) -> str:
    """A copy of a vector layer, or a raster's own file."""
    if isinstance(layer, QgsVectorLayer):
        return export(QgsProcessingFeatureSource(layer, context), False, folder, context, feedback)
    if not file_of(layer).is_file():
        raise QgsProcessingException(
            f"{layer.name()} is no file, so it cannot be drawn beneath the finds. Save the part "
            "that you need with Export > Save As."
        )
    return str(file_of(layer))


def file_of(layer: Any) -> Path:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Path(parts.get("path") or "")


def comes_from(layer: Any, paths: list[Path]) -> bool:
    """Whether the layer's data are in one of these files."""
    own = file_of(layer)
    return own.is_file() and any(path.is_file() and own.samefile(path) for path in paths)


def described(layer: Any, source: Any, is_selection: bool, is_masked: bool) -> str:
    """The layer's name, and which of its features were used."""
    words = f"the layer {source.sourceName()}"
    if layer is not None and layer.subsetString():
        words += ", filtered" + ("" if is_masked else f" by {layer.subsetString()}")
    if is_selection:
        words += f" ({source.featureCount():,} selected features of {layer.featureCount():,})"
    return words
