"""A Processing script that uses the plugin as a project does, and reports what QGIS then shows."""

import json

import processing
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterString,
    QgsProcessingUtils,
    QgsProject,
    QgsRenderContext,
    QgsVectorLayer,
)

TOOL = "archclust:clusterbylocation"


def drawn_colors(layer):
    renderer, scene = layer.renderer().clone(), QgsRenderContext()
    renderer.startRender(scene, layer.fields())
    pairs = [
        (row["cluster"], renderer.symbolForFeature(row, scene).color().name())
        for row in layer.getFeatures()
    ]
    renderer.stopRender(scene)
    return pairs


def selected_in_memory(path, folder):
    layer = QgsVectorLayer(path).materialize(QgsFeatureRequest())
    project, context = QgsProject.instance(), QgsProcessingContext()
    project.addMapLayer(layer)
    context.setProject(project)
    layer.selectByExpression("material = 'flint'")
    source = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    given = {"INPUT": source, "K": 3, "NO_TEST": True, "OUTPUT": f"{folder}/selected"}
    processing.run(TOOL, given, context=context, is_child_algorithm=True)
    loaded = {}
    for address, details in context.layersToLoadOnCompletion().items():
        result = QgsProcessingUtils.mapLayerFromString(address, context)
        details.postProcessor().postProcessLayer(result, context, None)
        loaded[details.name] = drawn_colors(result)
    return loaded


def canceled(path, folder):
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(feedback.cancel, 1)  # At once, from the listening thread.
    given = {"INPUT": path, "REPLICATES": 50_000, "OUTPUT": f"{folder}/canceled"}
    try:
        processing.run(TOOL, given, feedback=feedback)
    except QgsProcessingException as error:
        return str(error)
    return "finished"


class InProject(QgsProcessingAlgorithm):
    def name(self):
        return "inproject"

    def displayName(self):
        return self.name()

    def createInstance(self):
        return InProject()

    def initAlgorithm(self, configuration=None):
        for name in ("PATH", "FOLDER"):
            self.addParameter(QgsProcessingParameterString(name))
        self.addOutput(QgsProcessingOutputString("SEEN"))

    def processAlgorithm(self, parameters, context, feedback):
        places = parameters["PATH"], parameters["FOLDER"]
        seen = {"loaded": selected_in_memory(*places), "canceled": canceled(*places)}
        return {"SEEN": json.dumps(seen)}
