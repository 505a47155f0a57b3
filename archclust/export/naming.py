"""Column names that a format can hold, each different from the others."""

from collections.abc import Iterable
from itertools import count

from archclust.errors import listed


def free_names(
    wanted: Iterable[object],
    reserved: Iterable[str] = (),
    *,
    most_bytes: int | None = None,
    match_case: bool = False,
) -> list[str]:
    """Keep each name that is free and short enough. Cut the others, and number them from 2."""
    key = str if match_case else str.casefold
    names = [str(name) for name in wanted]
    taken = {key(name) for name in reserved}
    changed = []
    for position, name in enumerate(names):
        if not name or key(name) in taken or _cut(name, "", most_bytes) != name:
            changed.append(position)
        else:
            taken.add(key(name))
    for position in changed:
        endings = (f"_{number}" if number > 1 else "" for number in count(1))
        options = (
            _cut(names[position].strip() or "column", ending, most_bytes) for ending in endings
        )
        names[position] = next(option for option in options if key(option) not in taken)
        taken.add(key(names[position]))
    return names


def _cut(name: str, ending: str, most_bytes: int | None) -> str:
    if most_bytes is None:
        return name + ending
    return name.encode()[: most_bytes - len(ending)].decode(errors="ignore").rstrip() + ending


def renaming_notes(before: Iterable[str], after: Iterable[str], reason: str) -> list[str]:
    """One note that lists every changed name, or none."""
    pairs = zip(before, after, strict=True)
    changes = [f"{old!r} as {new!r}" for old, new in pairs if old != new]
    return [f"{reason}: wrote {listed(changes, len(changes))}."] if changes else []
