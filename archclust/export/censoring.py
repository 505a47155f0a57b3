"""Taking locations out of text: cells, notes and settings."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from archclust.core import Floats
from archclust.data.spelling import as_text
from archclust.export.orientation import has_degrees
from archclust.export.revealing import location_columns
from archclust.export.written_places import HIDDEN, SUSPECT, without_places
from archclust.features.spatial.projection import Projection, anchors, longitudes_and_latitudes
from archclust.notes import Note, arranged
from archclust.result import Clustering


@dataclass(frozen=True, eq=False)
class Censor:
    """Takes coordinates out of text.

    Attributes
    ----------
    coordinates
        The layer's, unsigned and ascending.
    withheld
        The columns that give locations away. Notes may quote them, or name rows by them.
    """

    coordinates: Floats
    withheld: pd.DataFrame

    @classmethod
    def of(cls, result: Clustering) -> Self:
        """The censor for a result's places."""
        revealing = location_columns(result.table, result.projection)
        return cls.of_table(result.table, result.projection, revealing)

    @classmethod
    def of_table(
        cls,
        table: pd.DataFrame,
        projection: Projection | None,
        revealing: Mapping[Hashable, int | None],
    ) -> Self:
        """The censor for a table's places: in their own CRS, in degrees, and as typed."""
        columns = [name for name, axis in revealing.items() if axis != 2]
        unplaced = table if projection is None else table[table.geometry.isna().to_numpy()]
        typed = " ".join(as_text(cell) for cell in unplaced[columns].to_numpy(object).ravel())
        flat = np.array(re.findall(r"\d+(?:\.\d+)?", typed.replace(",", ".")), np.float64)
        withheld = pd.DataFrame(table[[name for name in columns if revealing[name] is None]])
        # The same places in another CRS.
        others = withheld.select_dtypes("number").to_numpy(np.float64, na_value=np.nan)
        flat = np.append(flat, others)
        if projection is not None:
            places = anchors(table.geometry)[:, :2]
            flat = np.append(flat, places)
            if has_degrees(projection.crs):
                flat = np.append(flat, longitudes_and_latitudes(places, table.crs))
        return cls(np.sort(np.abs(flat[np.isfinite(flat)])), withheld)

    def text(self, text: str) -> str:
        """The text without written places, and without numbers that match a coordinate."""
        return without_places(text, self.coordinates)

    def notes(self, notes: Iterable[Note]) -> tuple[Note, ...]:
        """The notes censored, and without their facts, which may hold coordinates too."""
        # The maps need the facts of "mirrored": a column's name and a direction.
        return tuple(
            one if one.code == "mirrored" else one.reworded(self._note(one))
            for one in arranged(notes)
        )

    def _note(self, text: str) -> str:
        for name in self.withheld.columns:  # the id in "row 3 (ID A7)"
            text = re.sub(rf"(?<=\d) \({re.escape(str(name))} [^()]*\)", "", text)
        cells = self.withheld.select_dtypes(exclude="number")
        for quoted in re.findall(r"'([^']*\d[^']*)'", text):
            if cells.isin([quoted]).any(axis=None):
                text = text.replace(f"'{quoted}'", f"'{HIDDEN}'")
        return self.text(text)

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with its text censored, cell by cell."""
        table = table.copy(deep=False)
        for position, dtype in enumerate(table.dtypes):
            if dtype.kind == "O" and dtype.name != "geometry":
                table.isetitem(position, self._column(table.iloc[:, position]))
        return table

    def _column(self, column: pd.Series) -> pd.Series:
        cells = column.astype("string")
        suspects = cells[cells.str.contains(SUSPECT, case=False, na=False)].unique()
        changed = {cell: new for cell in suspects if (new := self.text(cell)) != cell}
        return cells.map(changed).fillna(cells) if changed else column

    def levels(self, levels: tuple[Any, ...]) -> tuple[Any, ...]:
        """The names of categories. Those that are censored are numbered, to stay apart."""
        censored = [self.text(level) if isinstance(level, str) else level for level in levels]
        return tuple(
            level if new == level else f"{new} ({number})"
            for number, (level, new) in enumerate(zip(levels, censored, strict=True), 1)
        )

    def value(self, value: Any) -> Any:
        """Plain JSON values, censored. `missing_values` may name a coordinate."""
        if isinstance(value, Mapping):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, str):
            return self.text(value)
        is_place = isinstance(value, float) and value % 1 and abs(value) in self.coordinates
        return HIDDEN if is_place and self.text(str(value)) != str(value) else value

    def matches(self, numbers: pd.DataFrame) -> bool:
        """Whether all these numbers, missing ones aside, are coordinates."""
        values = np.abs(numbers.to_numpy(np.float64))
        return bool(np.isin(values[~np.isnan(values)], self.coordinates).all())
