"""A fit's respondents, divided by the values of one column."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from rrbayes.data import columns
from rrbayes.data.design import column_of
from rrbayes.survey.answers import Answers
from rrbayes.survey.hypotheses import spans

MAX_SUBGROUPS = 100


@dataclass(frozen=True)
class Subgroups:
    answers: Answers
    labels: pd.Index
    """Named after the column."""
    codes: np.ndarray
    """Each row's place among the labels, or -1."""

    @classmethod
    def of(cls, answers: Answers, name: str) -> Self:
        if name in answers.design.formula.outcome.columns:
            raise ValueError(
                f"by is {name!r}, which is the outcome: name a column that divides the respondents."
            )
        column = column_of(answers.table, name).iloc[answers.positions]
        known, codes = ~columns.is_missing(column), np.full(len(column), -1)
        cls.checked(pd.Index(column[known].unique(), name=name), spellings=10)
        values = pd.Categorical(columns.covariate(column[known], True, [])).remove_unused_categories()
        codes[known] = values.codes
        return cls(answers, cls.checked(values.categories.rename(name)), codes)

    @staticmethod
    def checked(labels: pd.Index, spellings: int = 1) -> pd.Index:
        if not 2 <= len(labels) <= MAX_SUBGROUPS * spellings:
            raise ValueError(
                f"by is {labels.name!r}, whose values number {len(labels):,} in the rows used, but must "
                f"number from 2 to {MAX_SUBGROUPS}. Put a number in bands first."
            )
        return labels

    @property
    def are_modelled(self) -> bool:
        if self.labels.name in self.answers.design.formula.covariates:
            return True
        indicators = self.codes[:, None] == np.arange(len(self.labels))
        return spans(self.answers.responses, indicators * 1.0)

    def widened(self) -> Any:
        """The same model's fit, with these subgroups as a factor."""
        term = f"C({columns.spelt(self.labels.name)})"
        try:
            return self.answers.widened(term)
        except ValueError as error:
            raise ValueError(
                f"by is {self.labels.name!r}, which the model lacks, and adding {term} to it failed. {error}"
            ) from None

    def counts(self, label: Any) -> np.ndarray:
        return self.answers.responses.weights * (self.codes == self.labels.get_loc(label))

    def base(self, wanted: Any) -> Any:
        found = [
            each
            for each in self.labels
            if wanted is None or columns.label_key(each) == columns.label_key(wanted)
        ]
        if not found:
            raise ValueError(f"base is {wanted!r:.60}, but must be one of {self.labels.tolist()!r:.200}.")
        return found[0]
