"""A Processing script that uses the plugin as a project does, and reports what QGIS then shows."""

import json

import processing
from qgis import core
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingOutputString,
    QgsProcessingParameterString,
    QgsProcessingUtils,
    QgsProject,
    QgsRenderContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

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
    """Cluster a selection, over an earlier result that is open in the project."""
    layer = QgsVectorLayer(path).materialize(QgsFeatureRequest())
    project, context = QgsProject.instance(), QgsProcessingContext()
    project.addMapLayer(layer)
    context.setProject(project)
    layer.selectByExpression("material = 'flint'")
    source = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    given = {"INPUT": source, "NO_TEST": True, "OVERWRITE": True, "OUTPUT": f"{folder}/selected"}
    earlier = QgsVectorLayer(processing.run(TOOL, {**given, "K": 2})["MEMBERS"])
    project.addMapLayer(earlier)
    drawn_colors(earlier)
    processing.run(TOOL, {**given, "K": 3}, context=context, is_child_algorithm=True)
    loaded = {}
    for address, details in context.layersToLoadOnCompletion().items():
        result = QgsProcessingUtils.mapLayerFromString(address, context)
        details.postProcessor().postProcessLayer(result, context, None)
        loaded[details.name] = drawn_colors(result)
    return loaded


def in_a_model(path, folder):
    """Feed the tool's outlines to one of QGIS's own, and count what comes out."""
    source = QgsProcessingModelChildParameterSource
    model = core.QgsProcessingModelAlgorithm()  # Imported by name, QGIS would run it as the script.
    fixed = {"INPUT": path, "K": 5, "NO_TEST": True, "OUTPUT": f"{folder}/model"}
    steps = {
        TOOL: {name: source.fromStaticValue(value) for name, value in fixed.items()},
        "native:centroids": {
            "INPUT": source.fromChildOutput(TOOL, "OUTLINES"),
        },
    }
    for algorithm, parameters in steps.items():
        step = QgsProcessingModelChildAlgorithm(algorithm)
        step.setChildId(algorithm)
        for name, value in parameters.items():
            step.addParameterSources(name, [value])
        model.addChildAlgorithm(step)
    output = QgsProcessingModelOutput("points")
    output.setChildOutputName("OUTPUT")
    model.childAlgorithm("native:centroids").setModelOutputs({"points": output})
    model.updateDestinationParameters()
    name = model.destinationParameterDefinitions()[0].name()
    return processing.run(model, {name: "memory:"})[name].featureCount()


def canceled(path, folder):
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(feedback.cancel, Qt.ConnectionType.DirectConnection)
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
        seen["model"] = in_a_model(*places)
        return {"SEEN": json.dumps(seen)}
