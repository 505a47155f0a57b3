"""What the tools share: each parameter is an option of the command, under the same name."""

from __future__ import annotations

import json
import shlex
import sqlite3
import tempfile
from contextlib import closing
from html import escape
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputHtml,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from . import command, layers

Values = dict  # By parameter name.
DEFAULT = "default"
TABLE, SHAPES = QgsProcessing.SourceType.TypeVector, QgsProcessing.SourceType.TypeVectorAnyGeometry
_POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon
_ADVANCED = QgsProcessingParameterDefinition.Flag.FlagAdvanced
_OPTIONS = json.loads(Path(__file__).with_name("options.json").read_text(encoding="utf-8"))
_LAYERS = ("OUTLINES", "RADII", "MEMBERS", "CENTERS")
_FILES = ("clusters.gpkg", "members.csv")


class Tool(QgsProcessingAlgorithm):
    """A dialog for one subcommand. Parameters added after `advanced = True` are folded away."""

    title = ""
    explanation = ""
    advanced = False

    def name(self) -> str:
        return self.title.lower().replace(" ", "")

    def displayName(self) -> str:
        return self.title

    def shortHelpString(self) -> str:
        return self.explanation

    def createInstance(self) -> Tool:
        return type(self)()

    def add(self, *names: str, label: str = "", of: str = "INPUT", optional: bool = True) -> None:
        """Add a parameter for each option, as the package's table describes it.

        `of` is the layer whose fields are offered.
        """
        for name in names:
            option = _OPTIONS[name]
            choices = [f"{key}: {words}".rstrip(": ") for key, words in option["choices"].items()]
            parameter = _parameter(name, label or option["label"], of, optional)
            self.add_parameter(parameter, " ".join([option["help"], "; ".join(choices)]))

    def add_parameter(self, parameter: QgsProcessingParameterDefinition, tip: str = "") -> None:
        parameter.setHelp(escape(tip.strip()))
        if self.advanced:
            parameter.setFlags(parameter.flags() | _ADVANCED)
        self.addParameter(parameter)

    def add_input(self, label: str, sort: Any) -> None:
        self.add_parameter(QgsProcessingParameterFeatureSource("INPUT", label, [sort]))

    def add_extra(self) -> None:
        extra = QgsProcessingParameterString("EXTRA", "Further options", optional=True)
        self.add_parameter(extra, "Any other options of the command, such as: --starts 500")

    def call(
        self,
        start: list[str],
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        """Run the command: `start`, and then an argument for each parameter that is set."""
        with tempfile.TemporaryDirectory(prefix="archclust-") as scratch:
            values = {
                definition.name(): self._values(definition, parameters, context)
                for definition in self.parameterDefinitions()
                if not definition.isDestination()
            }
            for name in self._layer_names():
                source = self.parameterAsSource(parameters, name, context)
                if source is not None:
                    folder = Path(scratch, name.lower())
                    selected = getattr(parameters.get(name), "selectedFeaturesOnly", False)
                    values[name] = [layers.export(source, selected, folder, context, feedback)]
                elif name == "INPUT" or parameters.get(name):
                    raise QgsProcessingException(self.invalidSourceError(parameters, name))
            self.adjust(values)
            last = _split("".join(values.pop("EXTRA"))) + values.pop("INPUT")
            options = [_option(name, value) for name, given in values.items() for value in given]
            command.run([*start, *options, *last], feedback)

    def adjust(self, values: Values) -> None:
        """Change the values of parameters that are not simply an option."""

    def protect_inputs(
        self, targets: list[Path], parameters: Values, context: QgsProcessingContext
    ) -> None:
        """The command sees only copies of the layers, so their own files are guarded here."""
        for name in self._layer_names():
            given = parameters.get(name)
            given = getattr(given, "source", given)  # "Selected features only" wraps the layer.
            layer = self.parameterAsVectorLayer({name: given}, name, context) if given else None
            for target in targets:
                if layer is not None and layers.comes_from(layer, target):
                    raise QgsProcessingException(
                        f"{target} is an input, and an input is never replaced. "
                        "Choose another name."
                    )

    def _layer_names(self) -> list[str]:
        return [each.name() for each in self.parameterDefinitions() if each.type() == "source"]

    def _values(self, definition: Any, parameters: Values, context: QgsProcessingContext) -> list:
        name, sort = definition.name(), definition.type()
        if sort == "source":
            return []
        if sort == "field":
            return self.parameterAsFields(parameters, name, context)
        if sort == "boolean":
            return [True] if self.parameterAsBoolean(parameters, name, context) else []
        text = self.parameterAsString(parameters, name, context)
        if sort == "number" and text:
            number = self.parameterAsDouble(parameters, name, context)
            return [int(number) if number.is_integer() else number]
        return [text] if text and (sort, text) != ("enum", DEFAULT) else []


class ClusteringTool(Tool):
    """A dialog for `archclust run`."""

    def add_common(self) -> None:
        """The advanced parameters and the outputs that every clustering has."""
        self.advanced = True
        self.add("FUZZINESS", "EPS", "MIN_SIZE", "NULL", "REPLICATES", "NO_TEST", "SEED")
        self.add_extra()
        self.advanced = False
        self.add("OVERWRITE")
        self.addParameter(QgsProcessingParameterFolderDestination("OUTPUT", "Results folder"))
        for name in _LAYERS:
            self.addOutput(QgsProcessingOutputVectorLayer(name, name.capitalize()))
        self.addOutput(QgsProcessingOutputHtml("REPORT", "Report"))
        self.addOutput(QgsProcessingOutputNumber("CLUSTERS", "Number of clusters"))
        self.addOutput(QgsProcessingOutputNumber("P_VALUE", "p-value of the test"))
        self.addOutput(QgsProcessingOutputString("VERDICT", "Verdict of the test"))

    def processAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        folder = Path(self.parameterAsFileOutput(parameters, "OUTPUT", context)).absolute()
        self.protect_inputs([folder / name for name in _FILES], parameters, context)
        self.call(["run", "-o", str(folder)], parameters, context, feedback)
        summary = json.loads((folder / "result.json").read_text(encoding="utf-8"))
        test, report = summary["test"] or {}, folder / "report.html"
        _link(report, feedback)
        written = _written_layers(folder)
        layers.load_when_done(written, self.title, context)
        return {
            "OUTPUT": str(folder),
            "REPORT": str(report),
            "CLUSTERS": summary["k"],
            "P_VALUE": test.get("p_value"),
            "VERDICT": test.get("verdict", "untested"),
            **written,
        }


def _parameter(name: str, label: str, of: str, optional: bool) -> Any:
    """The widget for an option's form."""
    form, choices, least = (_OPTIONS[name][key] for key in ("form", "choices", "least"))
    if choices:
        return QgsProcessingParameterEnum(
            name, label, [DEFAULT, *choices], defaultValue=DEFAULT, usesStaticStrings=True
        )
    if form.startswith("column"):
        several = form == "columns"
        return QgsProcessingParameterField(
            name, label, None, of, allowMultiple=several, optional=optional
        )
    if form.startswith(("int", "float")):
        sorts = QgsProcessingParameterNumber.Type
        sort = sorts.Double if form == "float" else sorts.Integer
        return QgsProcessingParameterNumber(name, label, sort, None, True, least)
    if form.startswith("layer"):
        sort = _POLYGONS if name == "BOUNDARY" else TABLE
        return QgsProcessingParameterFeatureSource(name, label, [sort], optional=True)
    if form == "bool":
        return QgsProcessingParameterBoolean(name, label, False)
    return QgsProcessingParameterString(name, label, optional=True)


def _option(name: str, value: object) -> str:
    """One argument, so that a value that starts with a dash is not taken for an option."""
    if name == "K":
        return f"-k{value}"
    flag = "--" + name.lower().replace("_", "-")
    return flag if value is True else f"{flag}={value}"


def _split(text: str) -> list[str]:
    """Split at spaces outside quotes, and leave the backslashes of Windows paths alone."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""
    try:
        return list(words)
    except ValueError as error:
        raise QgsProcessingException(f"Further options: {error}.") from error


def _link(report: Path, feedback: QgsProcessingFeedback) -> None:
    plain = f"Report: {report.as_uri()}"
    if hasattr(feedback, "pushFormattedMessage"):  # From QGIS 3.36.
        link = f'<a href="{report.as_uri()}">{escape(str(report))}</a>'
        feedback.pushFormattedMessage(f"Report: {link}", plain)
    else:
        feedback.pushInfo(plain)


def _written_layers(folder: Path) -> dict[str, str]:
    package, table = (folder / name for name in _FILES)
    names = []
    if package.exists():
        with closing(sqlite3.connect(str(package))) as database:
            names = [name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")]
    found = {
        name: f"{package}|layername={name.lower()}" for name in _LAYERS if name.lower() in names
    }
    return found if "MEMBERS" in found else {"MEMBERS": str(table)}
