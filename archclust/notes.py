"""Notes: what was chosen for the user or left out, as data that read as text.

Code calls `note(code, ...)` where it makes a choice, and the function that the user called gathers
them with `collecting()`. `wording/` has each code's level and words.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from html import escape
from typing import TYPE_CHECKING, Any

from archclust import wording

if TYPE_CHECKING:
    import pandas as pd


#: Where more columns than this have a note of one code, they share one note.
MOST_ALIKE = 3
_ATTRIBUTE = "archclust_notes"


class DataWarning(UserWarning):
    """Some rows were left out or found no match, or a file could not hold the table as it is."""


class Level(IntEnum):
    """How much a note matters."""

    ROUTINE = 0
    INFO = 1
    WARNING = 2


_LEVELS = {"WARNINGS": Level.WARNING, "ROUTINE": Level.ROUTINE}
_TEMPLATES = {
    code: (_LEVELS.get(table, Level.INFO), template)
    for stage in wording.STAGES
    for table in ("WARNINGS", "CHOICES", "ROUTINE", "FINDINGS")
    for code, template in getattr(stage, table, {}).items()
}
_collector: ContextVar[list["Note"] | None] = ContextVar("notes", default=None)


@dataclass(frozen=True, eq=False)
class NamedRows:
    """Rows by their positions from 0, which print as a message names them."""

    positions: Any
    text: str

    def __len__(self) -> int:
        return len(self.positions)

    def __str__(self) -> str:
        return self.text


class Note(str):
    """One note or finding. It is its own text, and also has what it was worded from.

    Attributes
    ----------
    code
        What it is about, such as "left_out". Test this, since the words may change.
    level
        `Level.WARNING` where rows were left out or the result may mislead, else `Level.INFO`.
    facts
        The names and numbers in it.
    """

    code = ""
    level = Level.INFO
    facts: Mapping[str, Any] = {}

    @classmethod
    def of(cls, code: str, /, **facts: Any) -> "Note":
        """The note of this code, worded."""
        level, template = _TEMPLATES[code]
        made = cls(wording.Wording().format(template, **facts))
        made.code, made.level, made.facts = code, level, facts
        return made

    @property
    def rows(self) -> list[int]:
        """The rows that it is about, as positions from 0 in the table of the step that made it."""
        return self.facts["rows"].positions.tolist() if "rows" in self.facts else []

    def reworded(self, text: str) -> "Note":
        """The same note in other words, and without its facts."""
        other = Note(text)
        other.code, other.level = self.code, self.level
        return other

    def __deepcopy__(self, memo: Any) -> "Note":  # pandas copies a table's attrs at every step.
        return self


def note(code: str, /, **facts: Any) -> None:
    """Give a note to the innermost `collecting()` of this thread, if there is one."""
    if (notes := _collector.get()) is not None:
        notes.append(Note.of(code, **facts))


@contextmanager
def collecting(*, pass_on: bool = False) -> Iterator[list[Note]]:
    """Gather the block's notes. With `pass_on` they also go outward, unless the block fails."""
    notes: list[Note] = []
    token = _collector.set(notes)
    try:
        yield notes
    finally:
        _collector.reset(token)
    if pass_on and (outer := _collector.get()) is not None:
        outer += notes


def arranged(notes: Iterable[str], least: Level = Level.INFO) -> tuple[Note, ...]:
    """Notes as they are shown everywhere: each once, many alike as one, the grave ones first."""
    distinct = [one if isinstance(one, Note) else Note(one) for one in dict.fromkeys(notes)]
    alike: dict[object, list[Note]] = defaultdict(list)
    for one in distinct:
        alike[(one.code, one.facts.get("how")) if "column" in one.facts else one].append(one)
    shown = []
    for first, *others in alike.values():
        if len(others) < MOST_ALIKE:
            shown += [first, *others]
        else:
            columns = [repr(one.facts["column"]) for one in others]
            shown.append(first.reworded(f"{first} Likewise for {wording.listed(columns)}."))
            shown[-1].facts = {"notes": (first, *others)}
    return tuple(sorted((one for one in shown if one.level >= least), key=lambda one: -one.level))


def bulleted(notes: Iterable[str]) -> list[str]:
    """The lines of printed notes."""
    return [f"- {one}" for one in notes]


def as_html(paragraphs: Iterable[str], table: str, notes: Iterable[str]) -> str:
    """A result in a notebook. The classes keep MathJax from reading a cell's dollar signs."""
    opening = "".join(f"<p>{escape(text)}</p>" for text in paragraphs)
    items = "".join(f"<li>{escape(text)}</li>" for text in notes)
    return f'<div class="tex2jax_ignore mathjax_ignore">{opening}{table}<ul>{items}</ul></div>'


def carried(table: Any) -> tuple[Note, ...]:
    """The notes of reading, joining and counting that came with a table."""
    return arranged(getattr(table, "attrs", {}).get(_ATTRIBUTE, ()), Level.ROUTINE)


def carried_note(table: Any, code: str) -> Note | None:
    """The note of this code that came with a table, if there is one."""
    return next((one for one in table.attrs.get(_ATTRIBUTE, ()) if one.code == code), None)


def carrying(table: "pd.DataFrame", notes: Iterable[Note]) -> "pd.DataFrame":
    """The table with these notes, so that a result made from it can tell them."""
    table.attrs[_ATTRIBUTE] = arranged(notes, Level.ROUTINE)
    return table


def warn(notes: Iterable[Note], least: Level = Level.WARNING) -> None:
    """Raise the grave notes as warnings, at the line that called the public function."""
    for one in arranged(notes, least):
        warnings.warn(str(one), DataWarning, stacklevel=3)
