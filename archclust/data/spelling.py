"""When two names or cells count as the same text."""

import re
import unicodedata
from datetime import datetime, time

import numpy as np

INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
# All but raised and lowered digits, which tell an upper molar from a lower.
ON_THE_LINE = re.compile("[^¹²³\u2070-\u209f]+")
WORD = re.compile(r"[^\W\d_¹²³\u2070-\u209f]{3}|^(no|ja)$", re.IGNORECASE)
LONGEST_CODE = 5


def as_text(value: object) -> str:
    """Spell a cell as a spreadsheet shows it, so that 12, 12.0 and "12" are alike."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def folded(value: object) -> str:
    """Reduce a name or cell to what is left without case, stray spaces and Unicode form."""
    text = as_text(value)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(INVISIBLE)
    return " ".join(text.casefold().split())


def category_key(value: object) -> str:
    """What the spellings of one category share: "Flint" and "flint. " do, M1, m1 and M¹ do not."""
    text = as_text(value)
    if not text.isascii():
        text = ON_THE_LINE.sub(lambda part: unicodedata.normalize("NFKC", part[0]), text)
        text = text.translate(INVISIBLE)
    text = " ".join(text.split())
    if text.endswith(".") and text[-2:-1].isalpha():
        text = text[:-1]
    if not WORD.search(text):
        return text
    return " ".join(
        part if len(part) <= LONGEST_CODE and any(map(str.isdigit, part)) else part.casefold()
        for part in text.split()
    )


def words(name: object) -> list[str]:
    """Split a column name into bare words: "Côte_Z (m)" gives cote, z and m."""
    parts = unicodedata.normalize("NFKD", str(name))
    bare = "".join(letter for letter in parts if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare).casefold())


def natural_order(text: str) -> list[str | int]:
    """A sort key that puts "Layer 2" before "Layer 10"."""
    parts = re.split(r"([0-9]{1,18})", folded(text))
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]
