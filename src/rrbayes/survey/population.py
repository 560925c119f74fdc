"""What a fit says of the population: prevalence, effects and the groups."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from rrbayes.data.design import check_table
from rrbayes.data.groups import Grouping
from rrbayes.inference import weighted
from rrbayes.inference.estimates import Maximum
from rrbayes.inference.progress import track
from rrbayes.ordinal import ml, posterior
from rrbayes.survey import effects, group_effects, probabilities
from rrbayes.survey.fitted import Fitted
from rrbayes.survey.subgroups import Subgroups
from rrbayes.survey.summary import COLUMNS
from rrbayes.survey.uncertainty import Uncertainty

FIRST_POINTS, FINER_POINTS = 4000, (12_000, 60_000)
FIRST_WORK, FINER_WORK = 1e7, 3e8
"""Points times rows: a moment, and about a second."""
MANY_GROUPS = 25
"""From here on, large-sample theory says that a profile would lengthen such an interval by under 4%."""
TERMS = 10
"""So many double the cost of a point."""
NODES = 20
"""About how many times dearer groups make a point."""
PROFILED = 12
"""With more parameters than this, a subgroup's profile interval takes too long."""


class Population(Fitted):
    def prevalence(self, *, group: Any = None, by: str | None = None) -> pd.DataFrame:
        """The share of each true category in the population that the respondents were drawn from.

        A model with groups averages over all the groups there could be, unless one `group` is named.

        `by` names a column, and gives the shares among those with each of its values. If the model lacks
        that column, it is fitted again with it as a factor: otherwise the subgroups could hardly differ.
        """
        if by is None:
            return self._prevalence.copy() if group is None else self._shares(self._within(group))
        if group is not None:
            raise ValueError("group and by cannot be combined: give one of them.")
        if self.is_grouped_by(by):
            labels = Subgroups.checked(self._grouping("by").labels)
            return pd.concat({label: self.prevalence(group=label) for label in labels}, names=[by])
        fit, subgroups = self._by(by)
        each = (replace(fit._profiling, counts=subgroups.counts(label)) for label in subgroups.labels)
        tables = [fit._shares(next(each)) for _ in track(list(subgroups.labels), "Averaging")]
        return pd.concat(tables, keys=subgroups.labels)

    def differences(self, by: str, base: Any = None) -> pd.DataFrame:
        """Each subgroup's `prevalence(by=by)` minus that of the `base`, which is the first unless named.

        They describe the subgroups as they are. To hold other covariates fixed, see `marginal_effects`.
        """
        if self.is_grouped_by(by):
            raise ValueError(
                f"differences() and the model's own groups, {by!r}, cannot be combined: see group_effects()."
            )
        fit, subgroups = self._by(by)
        base = subgroups.base(base)
        others = [label for label in subgroups.labels if label != base]
        tables = [
            probabilities.difference(fit._averaged, subgroups.counts(label), subgroups.counts(base))
            for label in track(others, "Averaging")
        ]
        names = [f"{label} vs {base}" for label in others]
        index = pd.MultiIndex.from_product([names, self.levels], names=[by, "category"])
        return pd.DataFrame(np.vstack(tables), index, [*COLUMNS, *self._evidence])

    def predict(self, new: pd.DataFrame, *, group: Any = None) -> pd.DataFrame:
        """The probability of each true category for each row of `new`; NaN where a covariate is missing.

        It is averaged over groups, whatever groups `new` holds, unless one `group` is named.
        """
        check_table(new)
        uncertainty = self._averaged if group is None else self._within(group)
        x, complete = self.answers.design.of_new(new)
        table = np.full((len(new), len(self.levels), 4), np.nan)
        if complete.any():
            table[complete] = probabilities.predict(uncertainty, x)
        index = pd.MultiIndex.from_product(
            [new.index.to_flat_index(), self.levels], names=["row", "category"]
        )
        return _table(table, index)

    def marginal_effects(self, *, group: Any = None) -> pd.DataFrame:
        """How each covariate changes the probability of each true category, averaged over respondents.

        A number's effect is per unit, through all its terms. A factor's is the change from its base level.
        Naming a `group` gives the effects on its respondents.
        """
        samples = self._samples() if group is None else iter([self._within(group)])
        labels, table = effects.average(samples, self.answers.design, self._finite.slopes)
        return _table(table, pd.MultiIndex.from_product([labels, self.levels], names=["change", "category"]))

    def group_effects(self) -> pd.DataFrame:
        """Each group's intercept: its posterior mean or, for "ml", its conditional mode.

        A positive one favours the higher categories. The unit is that of a fit without anchors.
        """
        return self._group_effects.copy()

    def intraclass_correlation(self) -> pd.Series:
        """The groups' share of the latent variance that the covariates leave, with its sd and interval."""
        self._grouping("intraclass_correlation()")
        figures = group_effects.intraclass_correlation(self._uncertainty)
        figures[0] *= 1 if self._finite.group_sd.all() else np.nan
        return pd.Series(figures, COLUMNS, name="intraclass correlation")

    def is_grouped_by(self, name: str) -> bool:
        return self.answers.grouping is not None and name == self.answers.grouping.labels.name

    def _by(self, name: str) -> tuple[Self, Subgroups]:
        """A fit that lets the subgroups differ, and its rows' places in them."""
        if not isinstance(name, str):
            raise ValueError(f"by is {name!r:.60}, but must be one column's name.")
        if name not in self._subgroups:
            subgroups, fit = Subgroups.of(self.answers, name), self
            if not subgroups.are_modelled:
                fit = subgroups.widened()
                subgroups = Subgroups.of(fit.answers, name)
            self._subgroups[name] = fit, subgroups
        return self._subgroups[name]

    @cached_property
    def _subgroups(self) -> dict[str, tuple[Self, Subgroups]]:
        return {}

    @cached_property
    def _profiling(self) -> Uncertainty:
        """A subgroup's prevalence is often near zero, where Wald's interval is poor on any scale."""
        data, found = self.answers.responses, self.estimates
        if not isinstance(found, Maximum) or data.clusters or self.groups or data.layout.size > PROFILED:
            return self._averaged
        return replace(
            self._averaged, profiler=ml.region(data, found.searched, np.empty((data.layout.size, 0)))
        )

    def _samples(self) -> Iterator[Uncertainty]:
        """Larger and larger samples of the posterior, while importance sampling gives them cheaply."""
        figures, rng = self.diagnostics, np.random.default_rng(self.seed)
        held = self._uncertainty.sets
        if held > 1.5 * FIRST_POINTS and held * self.rows_used > FIRST_WORK:
            yield self._uncertainty.resampled(FIRST_POINTS)
        yield self._averaged
        if "pareto_k" not in figures or figures["failed"]:
            return
        cost = self.rows_used * (1 + len(self.terms) / TERMS) * (NODES if self.groups else 1)
        for points in FINER_POINTS:
            if figures["draws"] < points / 2 and points * cost <= FINER_WORK:
                wanted = int(points * figures["ess"] / figures["draws"])
                drawn = posterior.sample(self.answers.responses, self.prior, rng, wanted)
                if not drawn.diagnostics["failed"]:
                    yield Uncertainty.of(drawn, self.answers.responses)

    @cached_property
    def _averaged(self) -> Uncertainty:
        """For averages over groups. If these are many, a zero variance hardly bears on them: no profile."""
        data, figures = self.answers.responses, self.diagnostics
        if (
            data.groups is None
            or not figures.get("zero_variance")
            or figures["failed"]
            or figures["tied_cuts"]
        ):
            return self._uncertainty
        sizes = np.bincount(data.groups, data.weights)
        many = weighted.effective_size(sizes / sizes.sum()) >= MANY_GROUPS
        return replace(self._uncertainty, region=None) if many else self._uncertainty

    @cached_property
    def _prevalence(self) -> pd.DataFrame:
        return self._shares(self._averaged)

    @cached_property
    def _group_effects(self) -> pd.DataFrame:
        labels = self._grouping("group_effects()", finite=True).labels
        return _table(group_effects.table(self._uncertainty, np.random.default_rng(self.seed)), labels)

    def _shares(self, uncertainty: Uncertainty) -> pd.DataFrame:
        table = probabilities.prevalence(uncertainty, np.random.default_rng(self.seed))
        return _table(table, pd.Index(self.levels, name="category"))

    def _within(self, label: Any) -> Uncertainty:
        group = self._grouping(f"group={label!r}", finite=True).place_of(label)
        return group_effects.within(self._uncertainty, group, np.random.default_rng(self.seed))

    def _grouping(self, wanted: str, finite: bool = False) -> Grouping:
        if self.answers.grouping is None:
            raise ValueError(f"{wanted} needs a model with groups: add (1 | column) to the formula.")
        if finite and not self._finite.group_sd.all():
            raise ValueError(
                f"{wanted} needs a finite estimate of {self.terms[-1]}: fit with method='bayes'."
            )
        return self.answers.grouping


def _table(values: np.ndarray, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values.reshape(-1, len(COLUMNS)), index, COLUMNS)
