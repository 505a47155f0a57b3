"""The kinds of notes, and the warning for rows that a function could not use."""

import warnings
from collections.abc import Iterable


class DataWarning(UserWarning):
    """Some rows were left out or found no match. The message names them."""


class Notice(str):
    """A note that matters enough to be a warning where notes are not shown."""


class Routine(str):
    """A note that reports no real guess, which only `archclust inspect` shows."""


class Unplaced(str):
    """The note on rows without a location, which an analysis of location words for itself."""


def warn(notes: Iterable[str]) -> None:
    """Raise each `Notice` as a warning, at the line that called the public function."""
    for note in notes:
        if isinstance(note, Notice):
            warnings.warn(str(note), DataWarning, stacklevel=3)
