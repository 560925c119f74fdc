"""What counts as no answer."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

from rrbayes.data.cells import Text, any_holds
from rrbayes.data.columns import label_key

USUAL = ("", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
"""In text and Excel files. Unlike pandas' list this lacks "None", which is an answer in many surveys."""
_NO_ANSWER = re.compile(
    r"\b(?:do(?:n.?t| not) know|dk|refus\w*|no (?:answer|response)|not (?:applicable|asked|answered|stated)"
    r"|inapplicable|prefer not|missing|skipped|no (?:sabe|contesta)|ns/nc"
    r"|ne sait pas|weiss nicht|keine angabe)\b"
)


def sounds_missing(label: Any) -> bool:
    """Such a label is never dropped unasked. It only keeps its code from passing for a measurement."""
    return bool(_NO_ANSWER.search(str(label).casefold()))


@dataclass(frozen=True)
class Missing:
    codes: frozenset[float | str]
    """As `label_key` gives them."""
    usual: tuple[str, ...]

    @classmethod
    def of(cls, missing: Any, not_missing: Any) -> Missing:
        kept = {str(label).strip() for label in _listed(not_missing)} - {""}
        usual = tuple(label for label in USUAL if label not in kept)
        return cls(frozenset(map(label_key, _listed(missing))), usual)

    def __contains__(self, value: Any) -> bool:
        return label_key(value) in self.codes

    def from_text(self, text: Text, has_nulls: bool = False) -> Text:
        """Trimmed cells, with nulls for no answer. Number codes wait until the column has its type.

        `has_nulls` says that the reader made nulls of the cells that are exactly one of the `usual`.
        """
        absent = list(self.usual) * (not has_nulls)
        if any(any_holds(text, space) for space in " \t\u00a0"):
            text, absent = pc.utf8_trim_whitespace(text), list(self.usual)
        if words := [code for code in self.codes if isinstance(code, str)]:
            distinct = pc.unique(text.filter(pc.invert(pc.match_substring_regex(text, r"^-?[\d.]*\d$"))))
            absent += [cell for cell in distinct.to_pylist() if label_key(cell) in words]
        return pc.if_else(pc.is_in(text, pa.array(absent, text.type)), None, text) if absent else text

    def from_column(self, column: pd.Series) -> pd.Series:
        if not self.codes:
            return column
        if column.dtype.kind in "iuf":
            return column.mask(column.isin([code for code in self.codes if isinstance(code, float)]))
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.cat.remove_categories([each for each in column.cat.categories if each in self])
        return column.mask(column.map(self.__contains__, na_action="ignore").eq(True))


def _listed(codes: Any) -> Iterable[Any]:
    return [codes] if isinstance(codes, str | int | float) else codes or ()
