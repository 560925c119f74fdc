"""A fit's table with its caption, and the files that it can become."""

from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from rrbayes.survey import display, latex

KINDS = {
    "coefficients": ("Coefficients", "A positive slope favours the higher categories."),
    "odds_ratios": ("Odds ratios", "How each term multiplies the odds of a higher true category."),
    "tests": (
        "Tests",
        "That all of a term's slopes are zero, with the other terms kept; and, where it is listed, that each "
        "slope is the same at every cut.",
    ),
    "prevalence": ("Prevalence", "The share of the population in a true category."),
    "differences": (
        "Differences in prevalence",
        "Between the subgroups as they are, with nothing held fixed.",
    ),
    "effects": (
        "Average marginal effects",
        "The change in a true category's probability: per unit of a number, or between two levels.",
    ),
    "groups": (
        "The groups",
        "Each group's intercept, from the lowest to the highest. None is named, as a group may be a person.",
    ),
    "check": (
        "Observed and fitted answers",
        "Counts overall, in bands from low to high fitted score, and in each device's arm. A residual beyond "
        "about 2.5 casts doubt on the model or the device.",
    ),
    "sensitivity": (
        "Sensitivity to the prior",
        "The terms and prevalences under other priors. A shift is the move in posterior standard "
        "deviations; beyond about 0.5 the prior matters.",
    ),
}
ENDINGS = (".csv", ".tex")


class Exhibit(NamedTuple):
    kind: str
    heading: str
    explanation: str
    table: pd.DataFrame
    drawn: pd.DataFrame | None = None
    """The rows to plot."""
    by: str | None = None

    @classmethod
    def of(
        cls, kind: str, table: pd.DataFrame, drawn: pd.DataFrame, by: str | None, remarks: list[str]
    ) -> Self:
        heading, explanation = KINDS[kind]
        heading += f", by {by}" * (by is not None)
        return cls(
            kind, heading, " ".join([explanation, *remarks]), table, None if kind == "tests" else drawn, by
        )

    @classmethod
    def of_correlation(cls, correlation: pd.Series) -> Self:
        explanation = (
            "The groups' share of the latent variance that the covariates leave. Prevalence and effects are "
            "averaged over groups."
        )
        return cls(
            "correlation", "Intraclass correlation", explanation, correlation.to_frame().T.rename_axis("term")
        )

    @staticmethod
    def named(kind: str, by: str | None) -> str:
        return kind + "_by" * (by is not None and kind == "prevalence")

    @property
    def name(self) -> str:
        """For a file."""
        return self.named(self.kind, self.by)

    @property
    def caption(self) -> str:
        return f"{self.heading}. {self.explanation}".strip()

    def links(self, record: list[str]) -> str:
        """Markup that downloads it."""
        return display.download_links(
            self.name, *(self.file(Path(self.name + end), record) for end in ENDINGS)
        )

    def file(self, path: Path, record: list[str]) -> str:
        """The contents for a file of that name."""
        if path.suffix.lower() not in ENDINGS:
            raise ValueError(
                f"path is {str(path)!r}, but must name a file that ends in {' or '.join(ENDINGS)}."
            )
        if path.suffix.lower() == ".csv":
            return display.as_csv(self.table)
        return latex.floating(display.written(self.table, digits=3), self.caption, record)
