"""From the words on the command line to tables and Python keywords."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from archclust import options
from archclust.data.assemblages import count_assemblages
from archclust.data.columns import geometry_name
from archclust.data.coordinates.locating import coordinate_columns
from archclust.data.coordinates.plausibility import LocationError
from archclust.data.joins import join, join_with_polygons
from archclust.data.readers.reading import read_file
from archclust.data.selecting import selected
from archclust.data.spelling import folded
from archclust.errors import InputError
from archclust.evaluation.criteria.radiocarbon import Radiocarbon

Given = dict[str, Any]

_COORDINATES = ("x", "y", "z", "crs")
#: Set by a program that runs the command, as QGIS does, to what its user asked for.
CALL_VARIABLE = "ARCHCLUST_CALL"


class Input(NamedTuple):
    """The table, joined and counted as asked; the options as values; and rows in no count."""

    table: pd.DataFrame

    given: Given
    uncounted: pd.DataFrame | None = None


def pick(given: Mapping[str, Any], *groups: Iterable[str]) -> Given:
    """Those of the options in these groups that were given."""
    return {name: given[name] for group in groups for name in group if name in given}


def input_paths(given: Given) -> list[Path]:
    """Every file that the command reads."""
    return _paths({name: value for name, value in given.items() if name != "output"})


def _paths(given: Given) -> list[Path]:
    values = [
        item for value in given.values() for item in (value if isinstance(value, list) else [value])
    ]
    return [value for value in values if isinstance(value, Path)]


def drawing_options(given: Given) -> Given:
    """The keywords of the figures."""
    keywords = pick(given, options.DRAWING)
    if "axes" in keywords:
        keywords["axes"] = [int(number(axis, "axes")) for axis in keywords["axes"]]
    keywords["north_arrow"] = not keywords.pop("no_north_arrow", False)
    return keywords


def criteria(given: Given) -> list[Any]:
    """All that the clusters are to be compared with."""
    how = pick(given, ("curve", "reservoir", "reservoir_error"))
    if "radiocarbon" not in given and not how:
        return given.get("compare", [])
    if len(given.get("radiocarbon", [])) != 2:
        raise InputError(
            "--radiocarbon takes two columns, AGE,ERROR, and a curve or offset needs it."
        )
    for name, text in how.items():
        if name != "curve" and re.fullmatch(r"[-+]?\d*\.?\d+", text):
            how[name] = float(text)
    return [*given.get("compare", []), Radiocarbon(*given["radiocarbon"], **how)]


def split(values: Iterable[str], whole: Iterable[Any] = ()) -> list[str]:
    """Split each value at commas, unless it is one of the names in `whole`."""
    names = set(map(folded, whole))
    parts = [[value] if folded(value) in names else value.split(",") for value in values]
    return [part.strip() for group in parts for part in group if part.strip()]


def number(text: str, option: str) -> float:
    """A number within an option's value."""
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--{option} needs a number, not {text!r}.") from None


def _pairs(values: Iterable[str], option: str) -> dict[str, list[str]]:
    pairs = [value.partition("=") for value in values]
    if wrong := [name for name, sign, _ in pairs if not sign]:
        raise InputError(f"--{option} takes COLUMN=VALUE, not {wrong[0]!r}.")
    return {name: split([value]) for name, _, value in pairs}


def _ks(text: str) -> range | list[int] | int:
    if span := re.fullmatch(r"(\d+)(?:-|:|\.\.)(\d+)", text):
        return range(int(span[1]), int(span[2]) + 1)
    if not re.fullmatch(r"\d+(,\d+)*", text):
        raise InputError(f"--ks takes a range such as 1-15, or a list, not {text!r}.")
    return [int(k) for k in text.split(",")] if "," in text else int(text)


def _line(text: str) -> Path | list[tuple[float, float]]:
    if Path(text).exists():
        return Path(text)
    numbers = [number(part, "section-line") for part in split([text])]
    if len(numbers) < 4 or len(numbers) % 2:
        raise InputError(f"--section-line takes x,y,x,y or a file, not {text!r}.")
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _value(name: str, text: Any, table: pd.DataFrame) -> Any:
    """An option's words as its Python value, by its form."""
    form = options.OPTIONS[name].form if name in options.OPTIONS else None
    if name == "radii":
        return [number(part, name) for part in split(text)]
    if form is options.COLUMNS or (form is options.NAMES and name != "missing_values"):
        return split(text, table)
    if form in (options.LEVELS, options.VALUES) or (
        form is options.STEPS and any("=" in step for step in text)
    ):
        return _pairs(text, name)
    if form is options.STEPS:
        return split(text)
    if form is options.WEIGHTS:
        return {key: number("".join(own), name) for key, own in _pairs(split(text), name).items()}
    if form is options.LINE:
        return _line(text)
    if form is options.COUNT and re.fullmatch(r"-?\d+", text):
        return int(text)
    return _ks(text) if form is options.COUNTS else text


def with_values(given: Given, table: pd.DataFrame) -> Given:
    """The options as Python would be given them."""
    given = {name: _value(name, text, table) for name, text in given.items()}
    if "z" in given and "geometry" in map(folded, given.get("by", ["geometry"])):
        given["use_z"] = True
    if "boundary" in given and CALL_VARIABLE in os.environ:  # The report must not name a copy.
        given["boundary"] = read_file(given["boundary"])
    return given


def with_missing_values(given: Given) -> Given:
    """The options, with each of `missing_values` both whole and split at its commas."""
    cells = given.get("missing_values", [])
    return (
        given | {"missing_values": list(dict.fromkeys([*split(cells), *cells]))} if cells else given
    )


def read_input(given: Given) -> Input:
    """Read INPUT, join it to its sites and count its assemblages, as far as the options ask."""
    given = with_missing_values(given)
    if "sites" in given:
        table = _joined(given)
    elif alone := pick(given, ("on", "sites_layer")):
        raise InputError(f"--{next(iter(alone)).replace('_', '-')} needs --sites.")
    else:
        table = _read(given, "input", **pick(given, options.READING))
    if "where" in given:
        table = selected(table, _pairs(given["where"], "where"))
    if "unit" not in given:
        return Input(table, with_values(given, table))
    if "category" not in given:
        raise InputError("Counting assemblages needs both --unit and --category.")
    counted = pick(given, ("unit", "category", "count", "missing_values"))
    table, columns, uncounted = count_assemblages(table, **counted)
    by = split(given.get("by", []), table)
    if set(map(folded, by)) <= {"geometry"}:
        by = [*map(str, columns), *by]
    given = {"kind": "counts", **given, "by": by}
    given = {name: value for name, value in given.items() if name not in ("category", "count")}
    return Input(table, with_values(given, table), uncounted)


def _read(given: Given, name: str, **keywords: Any) -> pd.DataFrame:
    """Read a file. Faulty coordinates stop the command only if it clusters by location."""
    by = split(given.get("by", [] if "unit" in given else ["geometry"]))
    tolerated = None if "geometry" in map(folded, by) else LocationError
    return read_file(given[name], tolerated=tolerated, **keywords)


def _joined(given: Given) -> pd.DataFrame:
    """Coordinate options describe the input if they fit it, and otherwise the sites."""
    coordinates = pick(given, _COORDINATES)
    own = pick(given, options.READING.keys() - _COORDINATES)
    of_sites = pick(given, ("encoding", "missing_values", "summary_rows", "as_typed"))
    of_sites["layer"] = given.get("sites_layer")
    rows = read_file(given["input"], tolerated=LocationError, **own)
    named = [folded(name) for name in pick(given, "xy").values()]
    columns = set(map(folded, rows))
    if columns.issuperset(named) if named else _has_coordinates(rows):
        if coordinates or geometry_name(rows) is None:
            rows = _read(given, "input", **own, **coordinates)
    else:
        of_sites |= coordinates
    sites = _read(given, "sites", **of_sites)
    on = given.get("on")
    if on and folded(on) not in columns and len(pair := re.split("[=,]", on)) == 2:
        on = tuple(pair)
    if on is None and "unit" in given and folded(given["unit"]) not in columns:
        return join_with_polygons(rows, sites)  # The polygons are the units.
    return join(rows, sites, on=on)


def _has_coordinates(table: pd.DataFrame) -> bool:
    return geometry_name(table) is not None or bool(coordinate_columns(table))


def typed_command(given: Given) -> str:
    """The command as it was typed, with absolute paths cut to their names."""
    if call := os.environ.get(CALL_VARIABLE):
        return call
    paths = [path for path in _paths(given) if path.is_absolute()]
    words = []
    for word in sys.argv[1:]:
        flag, value = re.fullmatch(r"(--[\w-]+=|-o(?=.)|)(.*)", word, re.DOTALL).groups()  # type: ignore[union-attr]
        words.append(flag + Path(value).name if Path(value) in paths else word)
    return shlex.join(["archclust", *words])
