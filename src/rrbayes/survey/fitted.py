"""A model fitted to a survey: what it rests on, and what a reader must be told of it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from rrbayes.data.terms import Terms
from rrbayes.inference import streams
from rrbayes.inference.estimates import Maximum
from rrbayes.ordinal import methods
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.target import Prior
from rrbayes.survey import arms, criticism, evasion, notes
from rrbayes.survey.answers import Answers
from rrbayes.survey.arguments import Engine
from rrbayes.survey.summary import Fit
from rrbayes.survey.uncertainty import Uncertainty


@dataclass(repr=False, eq=False)
class Fitted(Fit):
    answers: Answers
    prior: Prior
    seed: int
    """For the random steps after the fit, so that asking twice gives one answer."""

    @classmethod
    def of(cls, title: str, answers: Answers, prior: Prior, engine: Engine, remarks: list[str]) -> Self:
        """`remarks` are the notes so far."""
        data, kept, rng = answers.responses, answers.design.kept, streams.seeded(engine.seed)
        terms = prior.reporting.names(data.layout, answers.design.names)
        name, uses = Counter(terms).most_common(1)[0]
        if uses > 1:
            raise ValueError(f"The covariate {name!r} has the name of the model's own term: rename it.")
        estimates, method = methods.estimate(data, prior, engine.method, rng, engine.draws, engine.centred)
        if method != engine.method:
            remarks = [*remarks, "NUTS was used, as the fast engine ended with too few effective draws."]
        used, seed = int(kept.sum()), int(rng.integers(2**63))
        dropped = len(kept) - used - answers.outside
        if isinstance(estimates, Maximum):
            estimates.log_likelihood += answers.log_orderings
        return cls(title, method, terms, estimates, used, dropped, remarks, answers, prior, seed)

    @property
    def levels(self) -> list[Any]:
        """The outcome's categories, from the lowest to the highest."""
        return self.answers.levels

    @property
    def groups(self) -> int:
        """How many there are, or 0 for a model without."""
        return len(self.answers.grouping.labels) if self.answers.grouping else 0

    @cached_property
    def notes(self) -> list[str]:
        """What to know before trusting the estimates."""
        on_evasion = evasion.notes(self.answers) if self.answers.evaders else []
        data, found = self.answers.responses, self.estimates
        if isinstance(found, Maximum):
            on_fit = notes.on_maximum(found, self._short, data)
        else:
            on_fit = notes.on_posterior(found, self._short, self.prior, data)
        on_data = notes.on_data(self.answers, self._terms.short)
        every = [self.misfit, *self.remarks, *on_data, *on_fit, *notes.on_design(data), *on_evasion]
        return [note for note in every if note]

    @cached_property
    def misfit(self) -> str | None:
        """The first of the notes, if the answers in some arm are far from what the model expects."""
        return criticism.misfit(self._check, self.answers)

    def check(self) -> pd.DataFrame:
        """Observed and fitted counts of each answer: overall, in bands of the fitted score, and in each arm.

        `residual` is their difference in standard deviations. Beyond about 2.5, doubt the model or device.
        """
        return self._check.copy()

    def facts(self) -> dict[str, str]:
        answers, data = self.answers, self.answers.responses
        facts = {"Device": arms.record(answers.device), "Levels": " < ".join(map(str, self.levels))}
        if answers.evaders:
            facts["Evasion"] = f"a share of {answers.evaders} answers {self.levels[0]!r} regardless"
        if data.clusters:
            facts["Sampling"] = self._design
        if self.method != "ml":
            facts["Prior"] = self.prior.describe(data)
        facts |= super().facts()
        if data.clusters and self.method == "ml":
            facts["Method"] = "weighted maximum likelihood, with sandwich standard errors"
        elif data.clusters:
            facts["Method"] += ": a pseudo-posterior, with its spread corrected to the design's"
        elif (data.weights != 1).any():
            facts["Rows"] += f" ({data.weights.sum():,.0f} respondents)"
        facts["Rows"] += f"; {self.groups:,} groups" * (self.groups > 0)
        if answers.outside:
            facts["Rows"] += f"; {answers.outside:,} outside the subset {answers.subset or ''}".rstrip()
        return facts

    @property
    def _design(self) -> str:
        sampling, clusters = self.answers.sampling, self.answers.responses.clusters
        assert sampling and clusters
        units, strata = clusters.used
        counts = [f"{units:,} clusters"] * bool(sampling.clusters) + [f"{strata:,} strata"] * (strata > 1)
        counts.append("a census" if clusters.df == np.inf else f"{clusters.df:,} degrees of freedom")
        return f"{sampling}\n{', '.join(counts)}"

    def _height(self) -> str:
        return "no likelihood or AIC under a sampling design" if self.answers.sampling else super()._height()

    def _maximum(self, wanted: str) -> Maximum:
        self._without_design(wanted)
        return super()._maximum(wanted)

    def _without_design(self, wanted: str) -> None:
        if self.answers.sampling:
            raise ValueError(
                f"{wanted} and sampling cannot be combined: a weighted sum over dependent answers is not a "
                "likelihood. To compare two models, test() the terms that one of them lacks."
            )

    @cached_property
    def _evidence(self) -> dict[str, np.ndarray]:
        """Zero is no hypothesis for a term that cannot be negative, or for an ordinal model's cut."""
        layout = self.prior.reporting.layout(self.answers.responses.layout)
        signed = layout.filled(True, cuts=len(self.levels) == 2, sigma=False, group_sd=False, evasion=False)
        return {name: np.where(signed, column, np.nan) for name, column in super()._evidence.items()}

    @cached_property
    def _terms(self) -> Terms:
        return Terms(self.answers.design)

    @property
    def _slopes(self) -> slice:
        return self.prior.reporting.layout(self.answers.responses.layout)["slopes"]

    @cached_property
    def _signs(self) -> np.ndarray:
        """A binary model's one cut is shown as its intercept."""
        layout = self.prior.reporting.layout(self.answers.responses.layout)
        return layout.filled(1.0, cuts=-1.0 if len(self.levels) == 2 else 1.0)

    @cached_property
    def _short(self) -> list[str]:
        """The terms' names on a page."""
        names = self.prior.reporting.names(self.answers.responses.layout, self._terms.short)
        names = ["Intercept" if sign < 0 else name for name, sign in zip(names, self._signs, strict=True)]
        return names if len(set(names)) == len(names) else self.terms

    @cached_property
    def _check(self) -> pd.DataFrame:
        return criticism.check(self._uncertainty, self.answers)

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        return Uncertainty.of(self.estimates, self.answers.responses)

    @property
    def _finite(self) -> Blocks:
        data, estimates = self.answers.responses, self.estimates
        return data.split(
            estimates.parameters.finite if isinstance(estimates, Maximum) else data.layout.filled(True)
        )
