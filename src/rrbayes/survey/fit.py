"""A fitted ordinal model, and the questions that it can answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.data.design import Design, check_table
from rrbayes.inference.estimates import Maximum
from rrbayes.ordinal import posterior, scales
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.priors import Prior
from rrbayes.survey import criticism, effects, probabilities, sensitivity
from rrbayes.survey.arguments import check_choice
from rrbayes.survey.summary import Fit
from rrbayes.survey.uncertainty import Uncertainty

FIRST_POINTS, FINER_POINTS = 4000, (12_000, 60_000)
FIRST_WORK, FINER_WORK = 1e7, 3e9
"""Points times rows: a moment, and some seconds."""


@dataclass(repr=False, eq=False)
class OrdinalFit(Fit):
    """Tables of probabilities and effects have the columns estimate, sd, lower and upper (95%).

    Their Bayesian estimates are posterior means, which add up over the categories as medians do not.
    """

    levels: list[Any]
    device: Device
    prior: Prior
    design: Design
    responses: Responses
    answers: np.ndarray
    seed: int
    """For the random steps after the fit, so that asking twice gives one answer."""

    @property
    def can_predict(self) -> bool:
        """False only if maximum likelihood found no finite estimate on the anchored scale."""
        anchored = self.prior.anchors is not None
        return not (anchored and isinstance(self.estimates, Maximum) and not self.estimates.finite.any())

    def prevalence(self) -> pd.DataFrame:
        """The share of each true category in the population that the respondents were drawn from."""
        return self._prevalence.copy()

    def predict(self, new: pd.DataFrame) -> pd.DataFrame:
        """The probability of each true category for each row of `new`; NaN where a covariate is missing."""
        check_table(new)
        x, complete = self.design.of_new(new)
        table = np.full((len(new), len(self.levels), 4), np.nan)
        if complete.any():
            table[complete] = probabilities.predict(self._uncertainty, x)
        index = pd.MultiIndex.from_product(
            [new.index.to_flat_index(), self.levels], names=["row", "category"]
        )
        return _table(table, index)

    def marginal_effects(self) -> pd.DataFrame:
        """How each covariate changes the probability of each true category, averaged over respondents.

        A number's effect is per unit, through all its terms. A factor's is the change from its base level.
        """
        finite = (
            self.estimates.finite if isinstance(self.estimates, Maximum) else np.ones(len(self.terms), bool)
        )
        slopes = scales.slopes_among_terms(self.responses.covariates, self.prior.anchors)
        labels, table = effects.average(self._samples(), self.design, finite[slopes])
        return _table(table, pd.MultiIndex.from_product([labels, self.levels], names=["change", "category"]))

    def check(self) -> pd.DataFrame:
        """Observed and fitted counts of each answer: overall, and in groups from low to high fitted score.

        `residual` is their difference in standard deviations. Beyond about 2.5, doubt the model or device.
        """
        return criticism.check(self._uncertainty, self.responses, self.device, self.answers, self.levels)

    def loo(self) -> Any:
        """ArviZ's leave-one-respondent-out cross-validation, for `arviz.compare`."""
        self._posterior("loo()")
        return criticism.loo(self._uncertainty, self.responses, self.design.outcome)

    def sensitivity(self) -> pd.DataFrame:
        """Terms and prevalences under other priors. `shift` is the move from this fit, in posterior sds."""
        own, rng = self._posterior("sensitivity()"), np.random.default_rng(self.seed)
        names = [*self.terms, *(f"prevalence of {level}" for level in self.levels)]
        return sensitivity.table(own, names, self.responses, self.prior, rng)

    def plot(self, kind: str = "coefficients", ax: Any = None) -> Any:
        """Draw the "coefficients", "prevalence", "effects", "check" or "sensitivity". Returns the axes."""
        from rrbayes.survey import plots

        tables = {
            "coefficients": self.summary,
            "prevalence": self.prevalence,
            "effects": self.marginal_effects,
            "check": self.check,
            "sensitivity": self.sensitivity,
        }
        check_choice("kind", kind, tables)
        return plots.draw(tables[kind](), kind, ax)

    def facts(self) -> dict[str, str]:
        facts = {"Device": str(self.device), "Levels": " < ".join(map(str, self.levels))}
        if self.method != "ml":
            facts["Prior"] = self.prior.describe(self.responses)
        facts |= super().facts()
        if (self.responses.weights != 1).any():
            facts["Rows"] += f" ({self.responses.weights.sum():,.0f} respondents)"
        return facts

    def _samples(self) -> Iterator[Uncertainty]:
        """Larger and larger samples of the posterior, while importance sampling gives them cheaply."""
        figures, rng = self.diagnostics, np.random.default_rng(self.seed)
        held = self._uncertainty.cuts.shape[1]
        if held > 1.5 * FIRST_POINTS and held * self.rows_used > FIRST_WORK:
            yield self._uncertainty.resampled(FIRST_POINTS)
        yield self._uncertainty
        if "pareto_k" not in figures or figures["failed"]:
            return
        for points in FINER_POINTS:
            if figures["draws"] < points / 2 and points * self.rows_used <= FINER_WORK:
                wanted = int(points * figures["ess"] / figures["draws"])
                drawn = posterior.sample(self.responses, self.prior, rng, wanted)
                if not drawn.diagnostics["failed"]:
                    yield Uncertainty.of(drawn, self.responses, self.prior.anchors)

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        if not self.can_predict:
            raise ValueError("The anchored scale has no finite estimate here: fit again without anchors.")
        return Uncertainty.of(self.estimates, self.responses, self.prior.anchors)

    @cached_property
    def _prevalence(self) -> pd.DataFrame:
        table = probabilities.prevalence(self._uncertainty, np.random.default_rng(self.seed))
        return _table(table, pd.Index(self.levels, name="category"))


def _table(values: np.ndarray, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values.reshape(-1, 4), index, ["estimate", "sd", "lower", "upper"])
