"""Every note and finding in words, by its code, and the phrases that all messages share.

Each stage has a module of templates: `WARNINGS` where rows were left out or the result may mislead,
`CHOICES` made for the user, `ROUTINE` ones that only `archclust inspect` shows, and the `FINDINGS`
of a verdict.

A template's fields are the note's facts. A list is named as in "a, b and c", and a number after
the colon says how many of it to name. `{rows:# row}` counts, with the plural after a slash where
it is irregular. `{p:p}` is a p-value.
"""

from collections.abc import Collection, Iterable, Sized
from difflib import get_close_matches
from itertools import islice
from string import Formatter
from typing import Any

from archclust.wording import clustering, comparing, exporting, preparing, reading, studies

#: The p-value at or below which every test claims a finding.
SIGNIFICANCE = 0.05


STAGES = (reading, preparing, clustering, comparing, studies, exporting)


def listed(items: Collection[object], most: int = 8) -> str:
    """Name the first items and count the rest: "3, 7 and 9", or "3, 7 and 12 more"."""
    names = [str(item) for item in islice(items, most)]
    if len(items) > most:
        names.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Count in words: "1 row", "2,000 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggestion(name: object, choices: Iterable[object]) -> str:
    """Offer the choice that is spelled most like `name`, as a sentence, or nothing."""
    spellings = {str(choice).casefold(): choice for choice in choices}
    close = get_close_matches(str(name).casefold(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def p_text(p_value: float) -> str:
    """Two digits, and three where two would hide which side of the level it is on.

    Examples
    --------
    >>> p_text(0.3216), p_text(0.0504), p_text(0.0002)
    ('p = 0.32', 'p = 0.0504', 'p < 0.001')
    """
    digits = 3 if 0.9 * SIGNIFICANCE < p_value < 1.1 * SIGNIFICANCE else 2
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{digits}g}"


def strength(effect: float) -> str:
    """A word for an effect on the scale of a correlation, by Cohen's (1988) conventions."""
    words = {0.5: "strong", 0.3: "moderate", 0.1: "weak"}
    return next((word for least, word in words.items() if effect >= least), "very weak")


class Wording(Formatter):
    """Fills in a template."""

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if conversion == "r" and isinstance(value, list):
            return [repr(item) for item in value]
        return super().convert_field(value, conversion)

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("#"):
            count, nouns = len(value) if isinstance(value, Sized) else value, format_spec[2:]
            return counted(count, *nouns.split("/")) if nouns else f"{count:,}"
        if isinstance(value, list):
            return listed(value, int(format_spec or 8))
        return p_text(value) if format_spec == "p" else format(value, format_spec)
