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
SIDES = {"x", "y", "n", "s", "e", "w", "north", "south", "east", "west"}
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
GLUED_PAIR = re.compile(r"(lat)(long?|lng)|(long?|lng)(lat)|(x)(y)|(y)(x)")
SMALL_UNITS = {"mm", "cm"}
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
            if family == "degrees" and SMALL_UNITS.intersection(words(label)):
                return None  # "Long (mm)" is a length.
            if family in ("degrees", "grid"):  # "Latitude (N)" pairs with "Longitude (E)"
                rest = [part for part in rest if part not in SIDES]
            elif not (word in "xy" and position == 0) and not all(map(QUALIFIER.fullmatch, rest)):
                return None
            return Axis(family, AXES[word][1], tuple(rest))
    return None


def named_order(label: Hashable) -> Axis | None:
    """The axis that comes first in a name that has both, as "lat, lon" and "XY" do."""
    parts: list[str] = []
    for word in words(label):
        glued = GLUED_PAIR.fullmatch(word)
        parts += filter(None, glued.groups()) if glued else [word]
    axes = [AXES[word] for word in parts if word in AXES]
    if NOT_A_PLACE.union(SMALL_UNITS).intersection(parts):
        return None
    for family, *_ in FAMILIES:
        if (own := [axis for name, axis in axes if name == family]) in ([0, 1], [1, 0]):
            return Axis(family, own[0], ())
    return None


def usual_pairs(labels: Iterable[Hashable]) -> list[Pair]:
    """Every pair of names that usually means a location, each with its height if there is one."""
    labels = list(labels)
    axes = [(label, axis) for label in labels if (axis := named_axis(label))]
    parts = {part for label, _ in axes for part in angle_parts(labels, label)}
    axes = [(label, axis) for label, axis in axes if label not in parts]
    return [
        Pair(x, y, height_name(labels, first.rest))
        for x, first in axes
        for y, second in axes
        if first.axis == 0
        and second == first._replace(axis=1)
        and not _mere_letters(labels, x, y)
        and not _other_case(labels, x, y)
        and labels.count(x) == labels.count(y) == 1
    ]


def angle_parts(labels: Iterable[Hashable], degrees: Hashable) -> list[Any]:
    """The columns of minutes, and then seconds, that go with "lat_deg" or "LatD"."""
    axis = named_axis(degrees)
    if axis is None or axis.family != "degrees":
        return []
    stem = [word for word in words(degrees) if word not in ("d", "deg", "degree", "degrees")]
    endings = {w[-1]: label for label in labels if (w := words(label)) and w[:-1] == stem}
    parts = []
    for names in (("m", "min", "mins", "minutes"), ("s", "sec", "secs", "seconds")):
        if "max" in endings or not (found := [endings[name] for name in names if name in endings]):
            break
        parts.append(found[0])
    return parts


def height_name(labels: Iterable[Hashable], rest: tuple[str, ...] = ()) -> Any | None:
    """The column of heights that goes with a pair; "z" is preferred to "elevation"."""
    found: list[tuple[bool, bool, int, Any]] = []
    for label in labels:
        parts = _name_words(label)
        others = tuple(word for word in parts if word not in HEIGHTS)
        if len(others) < len(parts) and others in (rest, ()):
            found.append((others != rest, "z" not in parts, len(found), label))
    return min(found)[-1] if found else None


def _other_case(labels: list[Hashable], x: Hashable, y: Hashable) -> bool:
    """Whether X is paired with y though there is an x, or x with Y though there is a y."""
    return (x, y) in (("X", "y"), ("x", "Y")) and bool(
        {str(x).swapcase(), str(y).swapcase()}.intersection(labels)
    )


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
