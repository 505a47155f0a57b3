"""What the analyses beside clustering have in common."""

from dataclasses import dataclass

import pandas as pd

from archclust.notes import Note, as_html, bulleted


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study:
    """An answer to one question.

    Attributes
    ----------
    findings, sentence
        What may be concluded: a `Note` for each statement, and all of them as one text.
    notes
        Every row left out, and every choice made for the user.
    """

    findings: tuple[Note, ...]
    notes: tuple[Note, ...]

    @property
    def sentence(self) -> str:
        return " ".join(self.findings)

    @property
    def overview(self) -> pd.DataFrame:
        """The numbers that are printed beneath the sentence."""
        raise NotImplementedError

    def __repr__(self) -> str:
        table = self.overview.to_string(max_rows=24, float_format="{:.4g}".format)
        return "\n".join([self.sentence, table, *bulleted(self.notes)])

    def _repr_html_(self) -> str:
        table = self.overview.to_html(max_rows=24, float_format="{:.4g}".format)
        return as_html([self.sentence], table, self.notes)
