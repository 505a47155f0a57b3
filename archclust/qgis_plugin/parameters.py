"""The fields of a dialog, made from the package's table of options, and their values as options."""

from __future__ import annotations

import json
import re
import shlex
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingException,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

OPTIONS = json.loads(Path(__file__).with_name("options.json").read_text(encoding="utf-8"))
TABLE, SHAPES = QgsProcessing.SourceType.TypeVector, QgsProcessing.SourceType.TypeVectorAnyGeometry
DEFAULT = "default"
EXTRA_LABEL = "Further options"
#: The choices to offer where the command takes any text.
_OFFERED = {
    "FIGURES": {"pdf": "PDF", "png": "PNG", "svg": "SVG"},
    "CURVE": {
        "intcal20": "Northern hemisphere",
        "shcal20": "Southern hemisphere",
        "marine20": "Marine",
    },
}
#: An option as a message names it: --min-size, min_size=5, method="ward", or "give k".
_MENTION = re.compile(
    r"--(?P<flag>[a-z][a-z-]+)\b|(?<![\w'])(?P<keyword>[a-z_]+)=(?P<value>\"[^\"]*\"|[\w.]*\w)"
    r"|(?P<verb>\b[Gg]ive )(?P<bare>[a-z_]+)\b(?!=)"
)


class Choice(QgsProcessingParameterEnum):
    """A list of full names, such as "Single linkage [single]". Scripts may give the short one."""

    def __init__(self, name: str, label: str, choices: dict[str, str]) -> None:
        names = [
            f"{words[:1].upper()}{words[1:]} [{key}]" if words else key
            for key, words in choices.items()
        ]
        first = f"No [{DEFAULT}]" if name == "FIGURES" else DEFAULT
        super().__init__(name, label, [first, *names], defaultValue=first, usesStaticStrings=True)

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        # The command checks a short name, and its message lists those that it knows.
        return isinstance(value, str) or super().checkValueIsAcceptable(value, context)


def short_name(choice: str) -> str:
    return re.sub(r".*\[(\w+)\]$", r"\1", choice)


def parameter(name: str, label: str, of: str, optional: bool, without: tuple[str, ...]) -> Any:
    """The widget for an option's form. `of` names the layer whose fields it offers."""
    form, least = OPTIONS[name]["form"], OPTIONS[name]["least"]
    if choices := _OFFERED.get(name, OPTIONS[name]["choices"]):
        return Choice(name, label, {key: choices[key] for key in choices if key not in without})
    if form.startswith("column"):
        several = form == "columns"
        return QgsProcessingParameterField(
            name, label, None, of, allowMultiple=several, optional=optional
        )
    if form.startswith(("int", "float")) and name != "KS":
        sorts = QgsProcessingParameterNumber.Type
        sort = sorts.Double if form == "float" else sorts.Integer
        return QgsProcessingParameterNumber(name, label, sort, None, True, least)
    if form.startswith("layers"):
        sort = QgsProcessing.SourceType.TypeMapLayer
        return QgsProcessingParameterMultipleLayers(name, label, sort, optional=True)
    if form.startswith(("layer", "table")):
        sort = QgsProcessing.SourceType.TypeVectorPolygon if name == "BOUNDARY" else TABLE
        return QgsProcessingParameterFeatureSource(name, label, [sort], optional=True)
    if form == "bool":
        return QgsProcessingParameterBoolean(name, label, False)
    return QgsProcessingParameterString(name, label, optional=True)


def argument(name: str, value: object) -> str:
    """One argument, so that a value that starts with a dash is not taken for an option."""
    flag = "--" + name.lower().replace("_", "-")
    return flag if value is True else f"{flag}={value}"


def split(text: str) -> list[str]:
    """Split at spaces outside quotes, and leave the backslashes of Windows paths alone."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""
    try:
        return list(words)
    except ValueError as error:
        raise QgsProcessingException(f"{EXTRA_LABEL}: {error}.") from error


def in_dialog_words(message: str, labels: dict[str, str]) -> str:
    """A message of the command, with the dialog's fields in the place of keywords and flags."""

    def reworded(mention: re.Match[str]) -> str:
        word = mention["flag"] or mention["keyword"] or mention["bare"]
        name, value = word.upper().replace("-", "_"), mention["value"]
        if name not in OPTIONS or (name not in labels and mention["bare"] in ("by", "on")):
            return mention[0]
        if name not in labels:
            given = argument(name, True if value in (None, "True") else value)
            return f"{mention['verb'] or ''}{given} (under “{EXTRA_LABEL}”)"
        label = "“{}”".format(re.sub(r" \(.*\)$", "", labels[name]))
        if value in ("True", "False"):
            return f"the tick box {label}" + (" cleared" if value == "False" else "")
        return f"{mention['verb'] or ''}{label}" + (" = " + value.strip('"') if value else "")

    return _MENTION.sub(reworded, re.sub(r" \(--[\w-]+ on the command line\)", "", message))
