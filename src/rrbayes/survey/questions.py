"""What a paper asks of a fit's terms: tests, contrasts, odds ratios, and comparisons with other fits."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.data.groups import Grouping
from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.ordinal.scales import Anchored
from rrbayes.survey import hypotheses, loo, sensitivity
from rrbayes.survey.fitted import Fitted
from rrbayes.survey.summary import COLUMNS, evidence


class Questions(Fitted):
    def test(self, *terms: str) -> pd.Series:
        """Whether all the slopes of these terms are zero: `statistic`, `df` and `p_value`.

        Name a term of the formula, such as "region", or one slope. For "ml" it is Wald's chi-square test,
        or under a sampling design his F test, with `df_denominator`; on a boundary, the likelihood ratio.
        For a Bayesian fit, `p_value` is the posterior's mass further from its mean than zero is.
        """
        columns = self._columns("test", terms)
        places = np.arange(len(self.terms))[self._slopes][columns]
        return hypotheses.joint(self.estimates, places, self.answers.responses, columns)

    def likelihood_ratio(self, other: Questions) -> pd.Series:
        """Test two "ml" fits to the same answers, of which one has some of the other's terms."""
        if not isinstance(other, Questions):
            raise ValueError(f"other is {other!r:.60}, but must be a fit.")
        smaller, larger = sorted((self, other), key=lambda fit: fit.answers.responses.layout.size)
        tops = [
            fit._maximum("likelihood_ratio()").log_likelihood
            + max(fit.diagnostics.get("boundary_gain", 0), 0)
            for fit in (larger, smaller)
        ]
        return hypotheses.likelihood_ratio(larger.answers, smaller.answers, tops[0] - tops[1])

    def test_parallel_slopes(self, *terms: str) -> pd.Series:
        """Test one slope for all cuts against a slope for each: in these terms, or else in all of them.

        It is a likelihood-ratio test whatever the fit's method, or Wald's F under a sampling design.
        """
        data = self.answers.responses
        columns = self._columns("test_parallel_slopes", terms) if terms else list(range(data.covariates))
        return hypotheses.parallel_slopes(data, columns)

    def contrast(self, contrast: str | dict[str, float]) -> pd.Series:
        """A sum of terms, such as "a - b" or {"a": 1, "b": -1}, described as a row of `table()` is."""
        unit = np.eye(len(self.terms))
        named = dict(zip(self._short, unit * self._signs, strict=True)) | dict(
            zip(self.terms, unit, strict=True)
        )
        found = _combined(self.estimates, hypotheses.combination(contrast, named))
        columns = found.profiled if isinstance(found, Maximum) else found.summary()
        row = {name: columns[name] for name in COLUMNS} | evidence(found, columns)
        return pd.Series({name: value.item() for name, value in row.items()}, name=str(contrast))

    def covariance(self) -> pd.DataFrame:
        """Of the terms of `summary()`. It is NaN wherever their sd is."""
        found, known = self.estimates, np.isfinite(self.columns()["sd"])
        with np.errstate(all="ignore"):
            if isinstance(found, Maximum):
                matrix = found.root @ found.root.T
            else:
                matrix = np.cov(found.draws, aweights=found.weights, ddof=0)
        index = pd.Index(self.terms, name="term")
        return pd.DataFrame(np.where(np.outer(known, known), matrix, np.nan), index, index)

    @property
    def has_odds_ratios(self) -> bool:
        return self._in_logits and bool(self.answers.design.names)

    def odds_ratios(self) -> pd.DataFrame:
        """How each slope multiplies the odds of a higher true category, within any one group."""
        if not self._in_logits:
            raise ValueError("odds_ratios() needs a fit with link='logit', and without anchors.")
        table = self.summary()[["estimate", "lower", "upper", *self._evidence]].iloc[self._slopes]
        with np.errstate(over="ignore"):
            return table.assign(**{name: np.exp(table[name]) for name in ("estimate", "lower", "upper")})

    def loo(self, *, groups: pd.Series | None = None) -> Any:
        """ArviZ's cross-validation, for `arviz.compare`. It leaves out each group, or else each respondent.

        To compare a model without groups to one with them, give it the data's column of `groups`.
        """
        self._posterior("loo()")
        self._without_design("loo()")
        design, grouping = self.answers.design, self.answers.grouping
        if groups is not None:
            if grouping:
                raise ValueError(
                    f"This fit leaves out its own groups, {grouping.labels.name!r}: omit groups."
                )
            grouping = Grouping.of_used_rows(groups, design)
        if grouping is None:
            return loo.by_respondent(self._uncertainty, design.outcome)
        return loo.by_group(self._uncertainty, design.outcome, grouping.codes)

    def sensitivity(self) -> pd.DataFrame:
        """Terms and prevalences under other priors. `shift` is the move from this fit, in posterior sds."""
        own, rng = self._posterior("sensitivity()"), np.random.default_rng(self.seed)
        names = [*self.terms, *(f"prevalence of {level}" for level in self.levels)]
        return sensitivity.table(own, names, self.answers.responses, self.prior, rng)

    def _columns(self, wanted: str, terms: tuple[Any, ...]) -> list[int]:
        names = [name for each in terms for name in (each if isinstance(each, list | tuple) else [each])]
        if not names or not all(isinstance(name, str) for name in names):
            raise ValueError(f"{wanted}() takes the names of one or more terms, not {terms!r:.60}.")
        return sorted({place for name in names for place in self._terms.places(name)})

    @property
    def _in_logits(self) -> bool:
        return self.answers.responses.link.is_logit and not isinstance(self.prior.reporting, Anchored)


def _combined(estimates: Posterior | Maximum, weights: np.ndarray) -> Posterior | Maximum:
    used = np.flatnonzero(weights)
    row = weights[None, used]
    if isinstance(estimates, Posterior):
        moments = estimates.finite_moments[used].min(keepdims=True)
        return Posterior(row @ estimates.draws[used], estimates.weights, moments, {})
    point, root, region = row @ estimates.point[used], row @ estimates.root[used], estimates.region
    combined = region and replace(region, terms=lambda points: row @ region.terms(points)[used])
    finite = estimates.finite[used].all(keepdims=True)
    return Maximum(point, root, finite, estimates.log_likelihood, {}, region=combined, df=estimates.df)
