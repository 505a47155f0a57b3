"""A Processing script that uses the plugin as a project does, and reports what QGIS then shows."""

import json
from contextlib import suppress
from pathlib import Path

import processing
from processing.gui.Postprocessing import handleAlgorithmResults
from qgis import core
from qgis.core import (
    QgsApplication,
    QgsFeatureRequest,
    QgsLayerTreeModel,
    QgsNetworkAccessManager,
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
    QgsProject,
    QgsRenderContext,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt, QUrl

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


def tree(project):
    """Each group's layers, with their features and the entries of their legends."""
    model = QgsLayerTreeModel(project.layerTreeRoot())
    return {
        group.name(): {
            node.name(): [
                node.layer().featureCount() if node.layer().isValid() else "dead",
                [one.data(Qt.ItemDataRole.DisplayRole) for one in model.layerLegendNodes(node)],
            ]
            for node in group.findLayers()
        }
        for group in project.layerTreeRoot().findGroups()
    }


def run_and_load(tool, **parameters):
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(QgsProject.instance())
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(tool)
    processing.run(algorithm, parameters, handleAlgorithmResults, feedback, context)


def opened(path, name):
    layer = QgsVectorLayer(path).materialize(QgsFeatureRequest())
    layer.setName(name)
    return QgsProject.instance().addMapLayer(layer)


def reruns(path, folder):
    """Cluster a selection in memory, over earlier results that are open in the project."""
    project, layer, seen = QgsProject.instance(), opened(path, "finds"), {}
    layer.selectByExpression("material = 'flint'")
    source = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    given = {"INPUT": source, "NO_TEST": True, "OVERWRITE": True, "OUTPUT": f"{folder}/selected"}
    run_and_load(TOOL, **given, K=2)
    with suppress(QgsProcessingException):
        run_and_load(TOOL, **given, K=1000)
    seen["after a failure"] = tree(project)
    run_and_load(TOOL, **given, K=3)
    nodes = project.layerTreeRoot().findGroups()[0].findLayers()
    seen["colors"] = {node.name(): drawn_colors(node.layer()) for node in nodes}
    run_and_load("archclust:clusterbyattributes", **given, BY=["age"], K=30)
    given["OUTPUT"] = f"{folder}/other"
    run_and_load("archclust:clusterbyattributes", **given, BY=["age"], K=2)
    return {**seen, "at last": tree(project)}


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
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    points = processing.run(model, {name: "memory:"}, context=context)[name]
    return [points.featureCount(), len(context.layersToLoadOnCompletion())]


def canceled(path, folder):
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(feedback.cancel, Qt.ConnectionType.DirectConnection)
    given = {"INPUT": path, "REPLICATES": 50_000, "OUTPUT": f"{folder}/canceled"}
    try:
        processing.run(TOOL, given, feedback=feedback)
    except QgsProcessingException as error:
        return str(error)
    return "finished"


def dialogs():
    """Of each tool: the page of its Help button, and the choices of its methods."""
    found = {}
    for tool in QgsApplication.processingRegistry().providerById("archclust").algorithms():
        method = tool.parameterDefinition("METHOD")
        page = Path(QUrl(tool.helpUrl()).toLocalFile()).read_text(encoding="utf-8")
        labels = [one.description() for one in tool.parameterDefinitions()]
        found[tool.name()] = [page, labels, method.options() if method else []]
    return found


def behind_a_proxy(port):
    settings = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1", "Port": port}
    for name, value in {**settings, "User": "a@b", "Password": "se:cret"}.items():
        QgsSettings().setValue(f"proxy/proxy{name}", value)
    QgsSettings().setValue("proxy/proxyEnabled", True)
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    try:
        processing.run("archclust:setuparchclust", {"DOWNLOAD": True})
    except QgsProcessingException as error:
        return str(error)
    return "finished"


def with_an_old_python():
    """Build, use and update the environment, with a stand-in for every program that is run."""
    from archclust_qgis import environment

    calls, feedback = [], QgsProcessingFeedback()

    def stand_in(words, *_):
        calls.append(words[1:])
        if words[1] == "venv":
            next(Path(word) for word in words if word.endswith("env") and word != "venv").mkdir(
                parents=True
            )

    environment.process.run, environment._fetch_uv = stand_in, lambda *_: "uv"
    environment.OLDEST_PYTHON = (3, 99)
    seen = {"question": environment.what_is_downloaded(), "first": environment.command(feedback)}
    seen["built"] = calls.copy()
    seen["is_kept"] = environment.command(feedback) == seen["first"] and calls == seen["built"]
    with next(Path(environment.__file__).parent.glob("*.whl")).open("ab") as wheel:
        wheel.write(b"a later version")
    seen["asks_again"], seen["renewed"] = environment.needs_consent(), environment.command(feedback)
    return seen


class InProject(QgsProcessingAlgorithm):
    def name(self):
        return "inproject"

    def displayName(self):
        return self.name()

    def createInstance(self):
        return InProject()

    def initAlgorithm(self, configuration=None):
        for name in ("SCENE", "INPUTS"):
            self.addParameter(QgsProcessingParameterString(name))
        self.addOutput(QgsProcessingOutputString("SEEN"))

    def processAlgorithm(self, parameters, context, feedback):
        scene, inputs = parameters["SCENE"], json.loads(parameters["INPUTS"])
        return {"SEEN": json.dumps(globals()[scene](**inputs))}
