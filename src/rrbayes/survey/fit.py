"""A fitted ordinal model, and the questions that it can answer."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from rrbayes.data.design import check_table
from rrbayes.inference.estimates import Maximum
from rrbayes.ordinal import methods, posterior
from rrbayes.ordinal.target import Prior
from rrbayes.survey import criticism, effects, notes, probabilities, sensitivity
from rrbayes.survey.answers import Answers
from rrbayes.survey.arguments import Engine, check_choice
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

    answers: Answers
    prior: Prior
    seed: int
    """For the random steps after the fit, so that asking twice gives one answer."""

    @classmethod
    def of(cls, title: str, answers: Answers, prior: Prior, engine: Engine, remarks: list[str]) -> Self:
        """`remarks` are the notes so far."""
        data, kept, rng = answers.responses, answers.design.kept, np.random.default_rng(engine.seed)
        terms = prior.reporting.names(data.layout, answers.design.names)
        name, uses = Counter(terms).most_common(1)[0]
        if uses > 1:
            raise ValueError(f"The covariate {name!r} has the name of the model's own term: rename it.")
        estimates, method = methods.estimate(data, prior, engine.method, rng, engine.draws, engine.centred)
        remarks = remarks + notes.on_data(answers)
        if method != engine.method:
            remarks.append("NUTS was used, as the fast engine ended with too few effective draws.")
        if isinstance(estimates, Maximum):
            estimates.log_likelihood += answers.log_orderings
            remarks += notes.on_maximum(estimates, terms)
        else:
            remarks += notes.on_posterior(estimates, terms, prior, data)
        used, seed = int(kept.sum()), int(rng.integers(2**63))
        return cls(title, method, terms, estimates, used, len(kept) - used, remarks, answers, prior, seed)

    @property
    def levels(self) -> list[Any]:
        """The outcome's categories, from the lowest to the highest."""
        return self.answers.levels

    @property
    def groups(self) -> int:
        """How many there are, or 0 for a model without."""
        return len(self.answers.grouping.labels) if self.answers.grouping else 0

    def prevalence(self) -> pd.DataFrame:
        """The share of each true category in the population that the respondents were drawn from."""
        return self._prevalence.copy()

    def predict(self, new: pd.DataFrame) -> pd.DataFrame:
        """The probability of each true category for each row of `new`; NaN where a covariate is missing."""
        check_table(new)
        x, complete = self.answers.design.of_new(new)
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
        data = self.answers.responses
        finite = (
            self.estimates.parameters.finite
            if isinstance(self.estimates, Maximum)
            else data.layout.filled(True)
        )
        labels, table = effects.average(self._samples(), self.answers.design, data.split(finite).slopes)
        return _table(table, pd.MultiIndex.from_product([labels, self.levels], names=["change", "category"]))

    def check(self) -> pd.DataFrame:
        """Observed and fitted counts of each answer: overall, and in groups from low to high fitted score.

        `residual` is their difference in standard deviations. Beyond about 2.5, doubt the model or device.
        """
        return criticism.check(self._uncertainty, self.answers)

    def loo(self) -> Any:
        """ArviZ's leave-one-respondent-out cross-validation, for `arviz.compare`."""
        self._posterior("loo()")
        return criticism.loo(self._uncertainty, self.answers.responses, self.answers.design.outcome)

    def sensitivity(self) -> pd.DataFrame:
        """Terms and prevalences under other priors. `shift` is the move from this fit, in posterior sds."""
        own, rng = self._posterior("sensitivity()"), np.random.default_rng(self.seed)
        names = [*self.terms, *(f"prevalence of {level}" for level in self.levels)]
        return sensitivity.table(own, names, self.answers.responses, self.prior, rng)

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
        data = self.answers.responses
        facts = {"Device": str(self.answers.device), "Levels": " < ".join(map(str, self.levels))}
        if self.method != "ml":
            facts["Prior"] = self.prior.describe(data)
        facts |= super().facts()
        if (data.weights != 1).any():
            facts["Rows"] += f" ({data.weights.sum():,.0f} respondents)"
        facts["Rows"] += f"; {self.groups:,} groups" * (self.groups > 0)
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
                drawn = posterior.sample(self.answers.responses, self.prior, rng, wanted)
                if not drawn.diagnostics["failed"]:
                    yield Uncertainty.of(drawn, self.answers.responses)

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        return Uncertainty.of(self.estimates, self.answers.responses)

    @cached_property
    def _prevalence(self) -> pd.DataFrame:
        table = probabilities.prevalence(self._uncertainty, np.random.default_rng(self.seed))
        return _table(table, pd.Index(self.levels, name="category"))


def _table(values: np.ndarray, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values.reshape(-1, 4), index, ["estimate", "sd", "lower", "upper"])
