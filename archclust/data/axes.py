"""The usual names of coordinate columns."""

import re
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from archclust.data.spelling import words

# Names that pair up: (family, words for x, words for y).
FAMILIES = [
    (
        "degrees",
        "lon long lng longitude longitud longitudine longdd londd ddlon ddlong langengrad "
        "经度 經度 経度",
        "lat latitude latitud latitudine latdd ddlat breitengrad 纬度 緯度",
    ),
    (
        "grid",
        "easting eastings rechtswert ostwert utme",
        "northing northings hochwert nordwert utmn",
    ),
    ("compass", "east e este est ost leste west", "north n norte nord south"),
    ("letters", "x", "y"),
]
AXES = {
    word: (family, axis)
    for family, *lists in FAMILIES
    for axis, names in enumerate(lists)
    for word in names.split()
}
HEIGHTS = {"z", "elevation", "elev", "altitude", "alt", "altitud", "masl"}
UNITS = {"m", "cm", "mm", "ft", "metres", "meters", "feet", "asl", "in"}
UNITS |= {"dd", "deg", "degrees", "decimal", "dec"}
# "size_x" and "East wall" are no coordinates: short names may have only these beside them.
QUALIFIER = re.compile(
    r"co(o?r?d|ordinates?|ordenadas?|ordonnees?)s?|coor|koord(inate)?|"
    r"utm|wgs|etrs|epsg|nad|ed|gda|mga|lambert|lamb|l|lv|ch|rd|gk|bng|osgb|os|ngr|itm|sweref|jtsk|"
    r"gps|gis|geo|grid|map|local|site|find|point|pt|pos|position|loc|location|centroid|cent(er|re)|"
    r"proj|zone|abs|global|[ns]|\d+"
)
NOT_A_PLACE = {"err", "error", "sd", "std", "accuracy", "precision", "uncertainty", "size", "dim"}
NOT_A_PLACE |= {"min", "max", "minutes", "sec", "seconds", "length", "width", "range", "offset"}
GLUED = re.compile(r"([xyz])(coord\w*|koord\w*|utm|pos)|(coord|koord|utm|pos|point)([xyz])")
ELEMENTS = {"rb", "sr", "zr", "nb", "ba", "zn", "th", "fe", "mn", "ti", "ce", "la"}


class Pair(NamedTuple):
    """Columns that hold the coordinates of one point."""

    x: Any
    y: Any
    z: Any = None


class Axis(NamedTuple):
    """What a name says: its family, 0 for x or 1 for y, and the words that its partner shares."""

    family: str
    axis: int
    rest: tuple[str, ...]


def _name_words(label: Hashable) -> list[str]:
    parts: list[str] = []
    for word in words(label):
        glued = GLUED.fullmatch(word)
        parts += filter(None, glued.groups()) if glued else [word]
    return [word for word in parts if word not in UNITS]


def named_axis(label: Hashable) -> Axis | None:
    """The axis that a column name stands for, if any."""
    parts = _name_words(label)
    if NOT_A_PLACE.intersection(parts):
        return None
    for family in ("degrees", "grid", "letters", "compass"):
        for position, word in enumerate(parts):
            if AXES.get(word, ("",))[0] != family:
                continue
            rest = parts[:position] + parts[position + 1 :]
            if family in ("degrees", "grid"):  # "Latitude (N)" pairs with "Longitude (E)"
                rest = [part for part in rest if part not in {"x", "y", "n", "s", "e", "w"}]
            elif not (word in "xy" and position == 0) and not all(map(QUALIFIER.fullmatch, rest)):
                return None
            return Axis(family, AXES[word][1], tuple(rest))
    return None


def usual_pairs(labels: Iterable[Hashable]) -> list[Pair]:
    """Every pair of names that usually means a location, each with its height if there is one."""
    labels = list(labels)
    axes = [(label, axis) for label in labels if (axis := named_axis(label))]
    return [
        Pair(x, y, height_name(labels, first.rest))
        for x, first in axes
        for y, second in axes
        if first.axis == 0
        and second == first._replace(axis=1)
        and not _mere_letters(labels, x, y)
        and labels.count(x) == labels.count(y) == 1
    ]


def height_name(labels: Iterable[Hashable], rest: tuple[str, ...] = ()) -> Any | None:
    """The column of heights that goes with a pair; "z" is preferred to "elevation"."""
    found: list[tuple[bool, bool, int, Any]] = []
    for label in labels:
        parts = _name_words(label)
        others = tuple(word for word in parts if word not in HEIGHTS)
        if len(others) < len(parts) and others in (rest, ()):
            found.append((others != rest, "z" not in parts, len(found), label))
    return min(found)[-1] if found else None


def _mere_letters(labels: list[Hashable], x: Hashable, y: Hashable) -> bool:
    """Whether X and Y are types in a lettered series, or Y is yttrium and X a row number."""
    if len(str(x).strip()) > 1:
        return False
    names = {str(label).strip().casefold() for label in labels}
    lettered = names >= ({"v", "w"} if str(x).strip() in "xX" else {"d", "f", "m"})
    apart = abs(labels.index(x) - labels.index(y)) > 1
    return lettered or (apart and len(names & ELEMENTS) >= 2)


def named_crs(x: Hashable, y: Hashable) -> str | None:
    """The CRS that the names imply: WGS 84 for longitude and latitude, or "x_epsg2154"."""
    if code := re.search(r"epsg\D?(\d{4,5})", str(x), re.IGNORECASE):
        return f"EPSG:{code[1]}"
    first, second = named_axis(x), named_axis(y)
    return "EPSG:4326" if first and second and first.family == second.family == "degrees" else None
