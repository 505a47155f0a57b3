"""The error for a user's mistake, and the checks of a setting."""

from collections.abc import Mapping
from math import inf
from numbers import Integral, Real
from typing import TypeVar

from archclust.wording import suggestion

Entry = TypeVar("Entry")


class InputError(ValueError):
    """A mistake in the data or the settings. The message names the cause and the way out."""


def choose(table: Mapping[str, Entry], name: object, what: str) -> Entry:
    """Look a name up in one of the package's tables, or say which names there are."""
    if not isinstance(name, str) or name not in table:
        raise InputError(
            f"There is no {what} {name!r}.{suggestion(name, table)} "
            f"Choose from: {', '.join(table)}."
        )
    return table[name]


def whole_number(value: object, name: str, least: float, most: float = inf) -> int:
    """Check a setting that must be a whole number within limits."""
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    span = f"{least:,} or more" if most == inf else f"from {least:,} to {most:,}"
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
