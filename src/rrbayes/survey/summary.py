"""A fitted model, as its user sees it."""

import html
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.inference import checks, weighted
from rrbayes.inference.estimates import Maximum, Posterior
from rrbayes.ordinal.methods import METHODS
from rrbayes.survey.display import NOT_MATHS, as_html, as_text, printable, wrapped

COLUMNS = ["estimate", "sd", "lower", "upper"]
MAX_RESAMPLED = 4000


@dataclass(repr=False, eq=False)
class Fit:
    """What every fit offers. Print one to see its estimates, diagnostics and notes."""

    title: str
    method: str
    terms: list[str]
    estimates: Posterior | Maximum
    rows_used: int
    rows_dropped: int
    remarks: list[str]
    """The notes that fitting itself brought up."""

    @cached_property
    def notes(self) -> list[str]:
        """What to know before trusting the estimates."""
        return self.remarks

    @property
    def misfit(self) -> str | None:
        """The first of the notes, if the answers are far from what the model expects."""
        return None

    def summary(self) -> pd.DataFrame:
        """Each term's estimate (the posterior median, or the maximum), sd and 95% interval.

        A number that does not exist, such as an infinite estimate or a Cauchy mean, is NaN. A term of a
        maximum on a boundary has a profile interval, which may be infinite, and no sd. The last column is
        `p_value`, of Wald's test of zero, or `p_positive`, the posterior probability of a positive sign.
        """
        return pd.DataFrame(self.columns() | self._evidence, pd.Index(self.terms, name="term"))

    def columns(self) -> dict[str, np.ndarray]:
        """Those of `summary`, without the cost of a table."""
        return self.estimates.profiled if isinstance(self.estimates, Maximum) else self.estimates.summary()

    @property
    def diagnostics(self) -> dict[str, float]:
        """The engine's checks. `failed` is true if any of them did."""
        return self.estimates.diagnostics

    @property
    def log_likelihood(self) -> float:
        """At the maximum. Only for method "ml"."""
        return self._maximum("log_likelihood").log_likelihood

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Only for method "ml"."""
        maximum = self._maximum("aic")
        return 2 * (len(maximum.parameters.point) - maximum.log_likelihood)

    def to_arviz(self) -> Any:
        """The posterior as an ArviZ DataTree, with one variable per term that is not fixed.

        Importance draws are resampled into one chain, no longer than their effective size.
        """
        return as_arviz(self._posterior("to_arviz()"), self.terms)

    def geweke(self) -> pd.DataFrame:
        """Geweke's z for each term and chain: the mean of the first 10% of draws against the last 50%."""
        if not isinstance(self.estimates, Posterior) or self.estimates.trace is None:
            raise ValueError(f"geweke() needs chains, but method is {self.method!r}. Fit with method='nuts'.")
        from rrbayes.inference import nuts

        scores = nuts.geweke(self.estimates.by_chain)
        return pd.DataFrame(scores, pd.Index(self.terms, name="term")).rename_axis(columns="chain")

    def facts(self) -> dict[str, str]:
        """The lines above the table of estimates."""
        figures, method = self.diagnostics, METHODS[self.method]
        if isinstance(self.estimates, Maximum):
            cause = "no finite maximum; " * bool(figures["failed"])
            lines = [f"({cause}{self._height()})"]
        else:
            if self.method == "bayes" and "chains" in figures:
                method = f"{figures['chains']} short Markov chains, as importance sampling fell short"
            lines = [f"({figures['draws']:,.0f} draws; errors are in posterior sds)"]
            lines += [
                f"{c.name} {c.value}{'' if c.passed else ' FAILED'} ({c.limit})" for c in checks.of(figures)
            ]
            if "far_tail" in figures:
                tail = "a far tail, so prefer the median" if figures["far_tail"] else "no far tail"
                lines.append(f"error of a trimmed mean {figures['trimmed_error']:.3f} ({tail})")
        verdict = "FAILED" if figures.get("failed") else "MISFIT" if self.misfit else "passed"
        return {
            "Method": method,
            "Rows": f"{self.rows_used:,} used, {self.rows_dropped:,} dropped",
            "Diagnostics": f"{verdict} " + "\n".join(lines),
        }

    def __repr__(self) -> str:
        facts = [
            f"{name + ':':<13}{value}".replace("\n", "\n" + " " * 13) for name, value in self.facts().items()
        ]
        notes = [wrapped(f"Note: {note}") for note in self.notes]
        first = int(self.misfit is not None)
        parts = [*notes[:first], "\n".join([self.title, *facts]), as_text(self._shown()), *notes[first:]]
        return printable("\n\n".join(parts))

    def _repr_html_(self) -> str:
        facts = "<br>".join(f"<b>{name}:</b> {html.escape(value)}" for name, value in self.facts().items())
        facts = facts.replace("\n", "<br>&emsp;")
        notes = [f"<p><b>Note:</b> {html.escape(note)}</p>" for note in self.notes]
        first = int(self.misfit is not None)
        return (
            f'<div class="{NOT_MATHS}" style="overflow-x:auto">'
            f"{''.join(notes[:first])}<p><b>{html.escape(self.title)}</b><br>{facts}</p>"
            f"{as_html(self._shown())}{''.join(notes[first:])}</div>"
        )

    def _shown(self) -> pd.DataFrame:
        return self.summary()[[*COLUMNS, *self._evidence]]

    def _height(self) -> str:
        return f"log-likelihood {self.log_likelihood:.3f}, AIC {self.aic:.3f}"

    @property
    def _evidence(self) -> dict[str, np.ndarray]:
        return evidence(self.estimates, self.columns())

    def _posterior(self, wanted: str) -> Posterior:
        if not isinstance(self.estimates, Posterior):
            raise ValueError(f"{wanted} needs a Bayesian fit, but method is 'ml'. Fit with method='bayes'.")
        return self.estimates

    def _maximum(self, wanted: str) -> Maximum:
        if not isinstance(self.estimates, Maximum):
            raise ValueError(f"{wanted} needs method='ml', but this fit's method is {self.method!r}.")
        return self.estimates


def evidence(estimates: Posterior | Maximum, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """One column on whether each term differs from zero, given those that describe it."""
    if isinstance(estimates, Maximum):
        return {"p_value": weighted.p_value(columns["estimate"], columns["sd"], estimates.df)}
    return {"p_positive": ((estimates.draws > 0) @ estimates.weights).clip(0, 1)}


def as_arviz(posterior: Posterior, terms: list[str]) -> Any:
    import arviz as az

    if posterior.trace is None:
        size, rng = int(np.clip(posterior.diagnostics["ess"], 1, MAX_RESAMPLED)), np.random.default_rng(0)
        order = rng.permutation(len(posterior.weights))
        chosen = order[weighted.resample(posterior.weights[order], size)]
        draws = posterior.draws[:, None, chosen]
    else:
        draws = posterior.by_chain
    # A DataTree reads a slash as a path, and keeps two names for its own dimensions.
    names = [term.replace("/", "÷") + "_" * (term in ("chain", "draw")) for term in terms]
    moving = np.ptp(posterior.draws, axis=1) > 0
    tree = az.from_dict({"posterior": dict(compress(zip(names, draws, strict=True), moving))})
    if posterior.trace is not None:
        tree["sample_stats"] = posterior.trace["sample_stats"].to_dataset()
    return tree
