"""The error for a user's mistake, and the phrases that messages share."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from itertools import islice
from math import inf
from numbers import Integral, Real
from typing import TypeVar

Entry = TypeVar("Entry")


class InputError(ValueError):
    """A mistake in the data or the settings. The message names the cause and the way out."""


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


def choose(table: Mapping[str, Entry], name: object, what: str) -> Entry:
    """Look a name up in one of the package's tables, or say which names there are."""
    if not isinstance(name, str) or name not in table:
        raise InputError(
            f"There is no {what} {name!r}.{suggestion(name, table)} "
            f"Choose from: {', '.join(table)}."
        )
    return table[name]


def whole_number(value: object, name: str, least: int, most: int | None = None) -> int:
    """Check a setting that must be a whole number within limits."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    span = f"{least:,} or more" if most is None else f"from {least:,} to {most:,}"
    raise InputError(f"{name} must be a whole number, {span}, not {value!r}.")


def real_number(
    value: object, name: str, *, above: float = -inf, least: float = -inf, most: float = inf
) -> None:
    """Check a setting that, where it is given, must be a finite number within limits."""
    if value is None:
        return
    if isinstance(value, Real) and above < float(value) < inf and least <= float(value) <= most:
        return
    span = f"above {above:g}" if above > least else f"of {least:g} or more"
    span = span if most == inf else f"from {least:g} to {most:g}"
    raise InputError(f"{name} must be a number {span}, not {value!r}.")
