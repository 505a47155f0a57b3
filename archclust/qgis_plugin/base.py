"""What the tools share: each parameter is an option of the command, under the same name."""

from __future__ import annotations

import tempfile
import time
from html import escape
from pathlib import Path
from typing import Any

import qgis.utils
from processing.core.ProcessingResults import resultsList
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterString,
    QgsProcessingUtils,
)
from qgis.PyQt.QtCore import QThread
from qgis.PyQt.QtWidgets import QMessageBox

from . import environment, layers, process, project
from .parameters import (
    DEFAULT,
    EXTRA_LABEL,
    OPTIONS,
    argument,
    in_dialog_words,
    parameter,
    short_name,
    split,
)

Values = dict  # By parameter name.
SET_UP = "Set up archclust"
_ADVANCED = QgsProcessingParameterDefinition.Flag.FlagAdvanced


class Dialog(QgsProcessingAlgorithm):
    """An entry of the toolbox. Parameters added after `advanced = True` are folded away."""

    title = ""
    section = ""
    explanation = ""
    advanced = False

    def name(self) -> str:
        return "".join(filter(str.isalpha, self.title.lower()))

    def displayName(self) -> str:
        return self.title

    def group(self) -> str:
        return self.section

    def groupId(self) -> str:
        return self.section.lower().replace(" ", "")

    def shortHelpString(self) -> str:
        return self.explanation

    def helpUrl(self) -> str:
        """A page on the tool and each of its fields, which needs no network."""
        parts = ['<meta charset="utf-8"><body style="font: 1em/1.5 sans-serif; max-width: 44em">']
        parts.append(f"<title>{escape(self.title)}</title><h1>{escape(self.title)}</h1>")
        parts += [f"<p>{escape(text)}</p>" for text in self.shortHelpString().splitlines()]
        for one in self.parameterDefinitions():
            parts.append(f"<h3>{escape(one.description())}</h3><p>{one.help()} ({one.name()})</p>")
        page = Path(QgsProcessingUtils.tempFolder(), f"archclust_{self.name()}.html")
        page.write_text("\n".join(["<!doctype html>", *parts]), encoding="utf-8")
        return page.as_uri()

    def createInstance(self) -> Dialog:
        return type(self)()

    def add_parameter(self, definition: QgsProcessingParameterDefinition, tip: str = "") -> None:
        definition.setHelp(escape(tip))
        if self.advanced:
            definition.setFlags(definition.flags() | _ADVANCED)
        self.addParameter(definition)


class Tool(Dialog):
    """A dialog for one subcommand.

    Attributes
    ----------
    subcommand, has_report
        What it runs, and whether that takes a title and a source for its report.
    not_offered
        The choices, of any option, that do not apply.
    """

    subcommand = ""
    has_report = True
    not_offered: tuple[str, ...] = ()
    released: project.Released | None = None
    report: tuple[str, str | None] = ("", None)

    def add(
        self, *names: str, label: str = "", tip: str = "", of: str = "INPUT", optional: bool = True
    ) -> None:
        """Add a parameter for each option. `of` is the layer whose fields are offered."""
        for name in names:
            label_of_name = label or OPTIONS[name]["label"]
            definition = parameter(name, label_of_name, of, optional, self.not_offered)
            self.add_parameter(definition, tip or OPTIONS[name]["help"])

    def add_input(self, label: str, sort: Any) -> None:
        tip = "As QGIS has it: with its filter, joins and unsaved edits, or only what is selected."
        self.add_parameter(QgsProcessingParameterFeatureSource("INPUT", label, [sort]), tip)

    def add_output(self, destination: QgsProcessingParameterDefinition) -> None:
        """End the dialog."""
        self.advanced = True
        self.add("WHERE")
        extra = QgsProcessingParameterString("EXTRA", EXTRA_LABEL, optional=True)
        self.add_parameter(extra, "Any other options of the command, such as: --threads 2")
        self.advanced = False
        self.add("OVERWRITE")
        self.add_parameter(destination, "A temporary one is deleted when QGIS closes.")

    def files(self, output: Path) -> list[Path]:
        """The files that a run writes and that QGIS may have open."""
        return [output]

    def adjust(self, values: Values, parameters: Values, context: QgsProcessingContext) -> None:
        """Change the values of parameters that are not simply an option."""

    def results(self, output: Path) -> tuple[Values, Values]:
        """The values of the outputs, and the layers to load, from the bottom up."""
        return {}, {}

    def prepareAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        is_main = QThread.currentThread() == QgsApplication.instance().thread()
        if environment.needs_consent():
            _ask_consent(is_main)
        self.output = Path(self.parameterAsFileOutput(parameters, "OUTPUT", context)).absolute()
        files = self.files(self.output)
        # The command sees only copies of the layers, so their own files are guarded here.
        for layer in self._layers(parameters, context):
            if layers.comes_from(layer, files):
                raise QgsProcessingException(
                    f"{layers.file_of(layer)} is an input, and an input is never replaced. "
                    "Choose another name."
                )
        overwrite = self.parameterAsBoolean(parameters, "OVERWRITE", context)
        if is_main and context.project() and overwrite:
            self.released = project.Released(context.project(), files)
        return True

    def processAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        is_done = False
        try:
            with tempfile.TemporaryDirectory(prefix="archclust-") as scratch:
                self._call(Path(scratch), parameters, context, feedback)
            is_done = True
        finally:
            if self.released is not None:
                self.released.finished.emit(is_done)
        values, to_load = self.results(self.output)
        source = self.parameterAsSource(parameters, "INPUT", context).sourceName()
        if "REPORT" in values:
            _link(Path(values["REPORT"]), feedback)
        if not context.expressionContext().hasVariable("model_name"):  # A model says what to load.
            project.load_when_done(to_load, source, self.title, context)
            self.report = (f"{source}: {self.title}", values.get("REPORT"))
        return {"OUTPUT": str(self.output), **values}

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        """List the report in the Results Viewer. As an HTML output it would break batch mode."""
        name, path = self.report
        if path and qgis.utils.iface is not None:
            resultsList.addResult(self.provider().icon(), name, time.localtime(), path)
        return {}

    def _call(
        self,
        scratch: Path,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        """Run the command, with an argument for each parameter that is set."""
        command = environment.command(feedback)
        feedback.setProgressText("Running archclust")
        fields = [one for one in self.parameterDefinitions() if not one.isDestination()]
        labels = {one.name(): one.description() for one in fields}
        values = {one.name(): self._values(one, parameters, context) for one in fields}
        shown = {name: "; ".join(map(str, given)) for name, given in values.items()}
        for name in self._names("source"):
            source = self.parameterAsSource(parameters, name, context)
            if source is not None:
                selected = getattr(parameters.get(name), "selectedFeaturesOnly", False)
                values[name] = [layers.export(source, selected, scratch / name, context, feedback)]
                layer = self._layer(name, parameters, context)
                shown[name] = layers.described(layer, source, selected, bool(values.get("MASK")))
            elif name == "INPUT" or parameters.get(name):
                raise QgsProcessingException(self.invalidSourceError(parameters, name))
        for name in self._names("multilayer"):
            given = self.parameterAsLayerList(parameters, name, context)
            shown[name] = "; ".join(layer.name() for layer in given)
            values[name] = [
                layers.export_backdrop(layer, scratch / name / str(number), context, feedback)
                for number, layer in enumerate(given)
            ]
        if self.has_report:
            title = self.parameterAsSource(parameters, "INPUT", context).sourceName()
            values["TITLE"], values["SOURCE"] = values.get("TITLE") or [title], [shown["INPUT"]]
        self.adjust(values, parameters, context)
        last = split("".join(values.pop("EXTRA"))) + values.pop("INPUT")
        options = [argument(name, value) for name, given in values.items() for value in given]
        call = [f"{labels[name]}: {words}" for name, words in shown.items() if words]
        call.insert(0, f"In QGIS, Processing Toolbox > archclust > {self.title}")

        def reworded(message: str) -> str:
            for copy in scratch.rglob("*.gpkg"):
                message = message.replace(str(copy), copy.stem).replace(copy.name, copy.stem)
            return in_dialog_words(message, labels)

        try:
            process.run(
                [command, self.subcommand, "-o", str(self.output), *options, *last],
                {**process.own_variables(), "ARCHCLUST_CALL": "\n".join(call)},
                feedback,
                reworded,
            )
        except process.FailureError as error:
            raise QgsProcessingException(reworded(str(error))) from None

    def _names(self, sort: str) -> list[str]:
        return [each.name() for each in self.parameterDefinitions() if each.type() == sort]

    def _layer(self, name: str, parameters: Values, context: QgsProcessingContext) -> Any:
        given: Any = parameters.get(name)
        if hasattr(given, "selectedFeaturesOnly"):
            given = given.source
        return self.parameterAsVectorLayer({name: given}, name, context) if given else None

    def _layers(self, parameters: Values, context: QgsProcessingContext) -> list[Any]:
        found = [self._layer(name, parameters, context) for name in self._names("source")]
        for name in self._names("multilayer"):
            found += self.parameterAsLayerList(parameters, name, context)
        return [layer for layer in found if layer is not None]

    def _values(self, definition: Any, parameters: Values, context: QgsProcessingContext) -> list:
        name, sort = definition.name(), definition.type()
        if sort in ("source", "multilayer"):
            return []
        if sort == "field":
            # QGIS before 3.32 has only the second.
            read = getattr(self, "parameterAsStrings", None) or self.parameterAsFields
            return read(parameters, name, context)
        if sort == "boolean":
            return [True] if self.parameterAsBoolean(parameters, name, context) else []
        text = self.parameterAsString(parameters, name, context)
        if sort == "number" and text:
            number = self.parameterAsDouble(parameters, name, context)
            return [int(number) if number.is_integer() else number]
        if sort == "enum":
            return [] if short_name(text) in ("", DEFAULT) else [short_name(text)]
        return [text] if text else []


def _ask_consent(can_ask: bool) -> None:
    text = environment.what_is_downloaded()
    if not can_ask or qgis.utils.iface is None:
        raise QgsProcessingException(
            f"Run the tool “{SET_UP}” (archclust:setuparchclust) first. {text}"
        )
    window = QgsApplication.activeWindow()
    answer = QMessageBox.question(window, SET_UP, f"{text}\n\nDownload them now?")
    if answer != QMessageBox.StandardButton.Yes:
        raise QgsProcessingException(
            "Nothing was downloaded. To use an archclust that you have, give its path under "
            f"{environment.SETTING_PLACE}."
        )


def _link(report: Path, feedback: QgsProcessingFeedback) -> None:
    plain = f"Report: {report.as_uri()}"
    if hasattr(feedback, "pushFormattedMessage"):  # From QGIS 3.36.
        link = f'<a href="{report.as_uri()}">{escape(str(report))}</a>'
        feedback.pushFormattedMessage(f"Report: {link}", plain)
    else:
        feedback.pushInfo(plain)
