"""Finding the column names among the first rows of a sheet or text file."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from archclust.data.columns import names_codes
from archclust.data.numerals import NOT_MEASURED, UNDETECTED, as_number, is_numeral
from archclust.data.readers.summary_rows import LABEL
from archclust.data.spelling import INVISIBLE, folded
from archclust.errors import InputError, whole_number
from archclust.notes import note

Row = list[str]

UNIT = re.compile(
    r"(in )?([μmckd]?m ?\^?[23]?|[μmk]?g(r|rams?)?|[μm]?g/k?g|ml|l|ha|ft|pp[mb]|"
    r"(wt|weight|at|mol|vol)?\.? ?%|‰|°|deg(rees?)?|n|#|counts?|pcs|years?|yrs?|ka|(cal )?b[pc]|"
    r"ad|(milli|centi)?met(er|re)s?|masl|m asl|units?:?)"
)
# What else a row of units may hold: anything in brackets, and a dash for "no unit".
UNIT_LIKE = re.compile(rf"{UNIT.pattern}|[(\[].*[)\]]|[-–—]")


class Header(NamedTuple):
    """The column names ("" where there is none), and the first row of data, counted from 0."""

    names: list[str]
    start: int


def find_header(rows: list[Row], header: int | None, keep_units: bool) -> Header:
    """Pick the names out of the first rows, past titles, group names and units.

    `header` is the row of the names, counted from 1, or 0 if there is none.
    """
    if header is not None and whole_number(header, "header", 0, len(rows)) == 0:
        return Header([""] * max(map(len, rows)), 0)
    width = max(map(len, rows))
    cells = [[folded(cell) for cell in row] + [""] * (width - len(row)) for row in rows]
    numeric = _number_columns(cells)
    at = _guess_row(cells, numeric) if header is None else header - 1
    if not any(cells[at]):
        raise InputError(f"Row {at + 1} is empty. Give the row of the column names as header.")
    names = [" ".join(name.translate(INVISIBLE).split()) for name in rows[at]]
    if at and any(cells[at - 1][1:]):
        names = _with_group_names(names, rows[at - 1])
    if header is None and any(map(any, cells[:at])):
        note("header_row", row=at + 1)
    start = next((row for row in range(at + 1, len(rows)) if any(cells[row])), len(rows))
    if start == len(rows):
        return Header(names, start)
    if header is None and _names_numbered_types(cells, at, start):
        raise _two_rows_of_names(at, start)
    is_units = _is_units(cells[start], numeric) and not _is_find(cells, start)
    if not keep_units and (is_units or _are_dashes_for_units(cells[start:])):
        note("units_row", row=start + 1, units=[*dict.fromkeys(filter(str.strip, rows[start]))])
        start += 1
    return Header(names, start)


def _body(cells: list[Row]) -> list[Row]:
    """Some rows that lie well below any titles."""
    filled = [row for row in cells if any(row)]
    return filled[len(filled) // 3 + 1 :][-40:]


def _number_columns(cells: list[Row]) -> list[int]:
    """The columns in which most cells are numbers."""
    body = _body(cells)
    columns = [[c for c in column if c not in NOT_MEASURED] for column in zip(*body, strict=True)]
    return [
        at for at, column in enumerate(columns) if 2 * sum(map(is_numeral, column)) > len(column)
    ]


def _is_name(cell: str) -> bool:
    return (
        cell not in NOT_MEASURED
        and not UNDETECTED.fullmatch(cell)
        and (cell[0].isalpha() or sum(letter.isalpha() for letter in cell) > 2)
    )


def _is_units(row: Row, numeric: list[int]) -> bool:
    """Whether a row has no number, but units where the numbers belong. Dashes prove nothing."""
    said = [row[column] for column in numeric if row[column] not in NOT_MEASURED]
    bare = [cell.strip("()[]") for cell in said]
    if not bare or any(map(is_numeral, bare)):
        return False
    known = sum(bool(UNIT.fullmatch(cell)) for cell in bare)
    if all(UNIT_LIKE.fullmatch(row[at]) for at in set(range(len(row))) - set(numeric) if row[at]):
        return 2 * sum(bool(UNIT_LIKE.fullmatch(cell)) for cell in said) >= len(said)
    return 2 * known > len(bare) > 1


def _are_dashes_for_units(cells: list[Row]) -> bool:
    """Whether the first row has only dashes, and lacks the id that every other row has."""
    ids = [row[0] for row in cells if any(row)]
    return len(set(ids)) == len(ids) > 3 and not ids[0] and set(cells[0]) <= {"", "-", "–", "—"}


def _names_numbered_types(cells: list[Row], at: int, start: int) -> bool:
    """Whether the first row of numbers opens with a heading, as "context, 37, 11" does."""
    word, ids = cells[start][0], [row[0] for row in cells[start + 1 :] if row[0]]
    if not word.replace(" ", "").isalpha() or word in ids or LABEL.search(word):
        return False
    numbered = len(ids) > 2 and all(any(map(str.isdigit, cell)) for cell in ids[:-1])
    signs = (not cells[at][0]) + names_codes(word) + numbered
    return signs > 1 and any(map(is_numeral, cells[start]))


def _two_rows_of_names(upper: int, lower: int) -> InputError:
    return InputError(
        f"Rows {upper + 1} and {lower + 1} both look like column names. Give header={lower + 1} "
        f"to use the lower, or header={upper + 1} if the lower is data."
    )


def _is_find(cells: list[Row], at: int) -> bool:
    """Whether a row of words is like the finds below: it shares a word, or its id's form."""
    row = cells[at]
    below = [other for other in cells[at + 1 :] if any(other) and other != row]
    finds = [other for other in below if any(map(is_numeral, other))]
    said = [(column, cell) for column, cell in enumerate(row) if _is_name(cell)]
    if any(other[column] == cell for other in finds for column, cell in said):
        return True
    forms = {re.sub(r"\d+", "0", other[0]) for other in [row, *below[:3]]}
    return len(forms) == 1 and "0" in forms.pop()


def _guess_row(cells: list[Row], numeric: list[int]) -> int:
    filled = [sum(map(bool, row)) for row in cells]
    usual = median([sum(map(bool, row)) for row in _body(cells)] or [max(filled)])
    candidates: list[int] = []
    for at, row in enumerate(cells):
        names = [row[column] for column in numeric if _is_name(row[column])]
        numbers = sum(is_numeral(row[column]) for column in numeric)
        if numbers > len(names) and filled[at] >= usual:
            break
        if candidates and _is_find(cells, at):
            break
        named = 2 * len(names) > len(numeric) and len(set(names)) >= min(2, len(numeric))
        units = candidates and _is_units(row, numeric)
        units = units and all(cells[candidates[-1]][column] for column in numeric if row[column])
        if named and filled[at] >= min(2, usual) and not units:
            candidates.append(at)
    if candidates:
        return _best_candidate(cells, candidates, len(numeric))
    distinct = [len(set(row) - {""}) for row in cells]
    widest = max(distinct)
    at = next(at for at, count in enumerate(distinct) if count > 0.6 * widest or count > usual)
    if _is_data(cells, at, numeric):
        raise InputError(
            f"Row {at + 1} looks like data, not column names. Give header=0 if the table has no "
            f"names (they become column_1, column_2 and so on), or header={at + 1} if these are."
        )
    return at


def _best_candidate(cells: list[Row], candidates: list[int], number_columns: int) -> int:
    """Of several rows with words above the numbers, the one that names the columns."""
    best = candidates[0]
    for at in candidates[1:]:
        upper, lower = ({cell for cell in cells[row] if cell} for row in (best, at))
        used = sum(bool(a or b) for a, b in zip(cells[best], cells[at], strict=True))
        if len(lower) > len(upper) + (not cells[best][0]) or (
            len(upper) < used and number_columns > 1
        ):
            best = at
        elif number_columns > 1 and len(lower) == len(upper) and lower != upper:
            if any(cells[at - 1]):
                raise _two_rows_of_names(best, at)
            best = at
    return best


def _is_data(cells: list[Row], at: int, numeric: list[int]) -> bool:
    """Whether a row of numbers is a find, and not numbered types, years or a matrix's ids."""
    row = cells[at]
    labels = [row[column] for column in numeric if row[column] not in NOT_MEASURED]
    if not labels or not all(map(is_numeral, labels)):
        return False
    first_column = [other[0] for other in cells[at + 1 :] if other[0]]
    if names_codes(row[0]) and row[0].replace(" ", "").isalpha() and row[0] not in first_column:
        return False
    if len(first_column) > 1 and any(row[i : i + 2] == first_column[:2] for i in (0, 1)):
        return False
    values = [as_number(label, ".") for label in labels]
    steps = {later - earlier for earlier, later in pairwise(values)}
    whole = all(value.is_integer() for value in values)
    rising = min(steps, default=0) > 0
    corner = not any(letter.isdigit() for letter in row[0]) and row[0] not in first_column
    return not (
        steps == {1} or (corner and (not row[0] or (rising and (whole or len(values) > 5))))
    )


def _with_group_names(names: list[str], groups: Row) -> list[str]:
    """Complete empty and repeated names from the row above: "Blade Length", "Stem Length"."""
    counts, group, complete = Counter(map(folded, names)), "", []
    for name, above in zip(names, groups + [""] * len(names), strict=False):
        group = " ".join(above.split()) or group
        if not name:
            complete.append(" ".join(above.split()))
        else:
            complete.append(f"{group} {name}".strip() if counts[folded(name)] > 1 else name)
    return complete
