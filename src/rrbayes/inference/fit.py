"""A fitted model, as its user sees it."""

import html
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rrbayes.inference import weighted
from rrbayes.inference.estimates import Maximum, Posterior

METHODS = {"bayes": "importance sampling", "nuts": "NUTS", "ml": "maximum likelihood"}
PRIOR_DECIDES = 0.5
MAX_RESAMPLED = 4000
_DIAGNOSTICS = {
    "draws": "{:,.0f} draws",
    "ess": "effective size {:,.0f}",
    "pareto_k": "Pareto k {:.2f}",
    "r_hat": "R-hat {:.3f}",
    "divergences": "{:,.0f} divergences",
}


@dataclass(repr=False, eq=False)
class Fit:
    """What every fit offers. Print one to see its estimates, diagnostics and notes."""

    title: str
    method: str
    terms: list[str]
    estimates: Posterior | Maximum
    rows_used: int
    rows_dropped: int
    notes: list[str]
    """What to know before trusting the estimates."""

    def summary(self) -> pd.DataFrame:
        """Each term's estimate (the posterior median, or the maximum), sd and 95% interval.

        A number that does not exist, such as an infinite estimate or a Cauchy mean, is NaN.
        """
        return pd.DataFrame(self.estimates.summary(), pd.Index(self.terms, name="term"))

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
        return 2 * (maximum.parameters - maximum.log_likelihood)

    def to_arviz(self) -> Any:
        """The posterior as an ArviZ DataTree, with one variable per term that is not fixed.

        Importance draws are resampled into one chain, no longer than their effective size.
        """
        import arviz as az

        posterior = self._posterior("to_arviz()")
        if posterior.trace is None:
            size = int(np.clip(weighted.effective_size(posterior.weights), 100, MAX_RESAMPLED))
            chosen = np.random.default_rng(0).permutation(weighted.resample(posterior.weights, size))
            draws = posterior.draws[:, None, chosen]
        else:
            draws = posterior.draws.reshape(len(self.terms), posterior.trace.posterior.sizes["chain"], -1)
        # A DataTree reads a slash as a path, and keeps two names for its own dimensions.
        names = [term.replace("/", "÷") + "_" * (term in ("chain", "draw")) for term in self.terms]
        tree = az.from_dict({"posterior": {n: d for n, d in zip(names, draws, strict=True) if np.ptp(d) > 0}})
        if posterior.trace is not None:
            tree["sample_stats"] = posterior.trace["sample_stats"].to_dataset()
        return tree

    def facts(self) -> dict[str, str]:
        """The lines above the table of estimates."""
        checks = self.diagnostics
        measures = [form.format(checks[name]) for name, form in _DIAGNOSTICS.items() if name in checks]
        if isinstance(self.estimates, Maximum):
            measures = [f"log-likelihood {self.log_likelihood:.3f}", f"AIC {self.aic:.3f}"]
        return {
            "Method": METHODS[self.method],
            "Rows": f"{self.rows_used:,} used, {self.rows_dropped:,} dropped",
            "Diagnostics": f"{'FAILED' if checks.get('failed') else 'passed'} ({', '.join(measures)})",
        }

    def __repr__(self) -> str:
        facts = [f"{name + ':':<13}{value}" for name, value in self.facts().items()]
        notes = [textwrap.fill(f"Note: {note}", 100, subsequent_indent="  ") for note in self.notes]
        return "\n\n".join(["\n".join([self.title, *facts]), as_text(self._shown()), *notes])

    def _repr_html_(self) -> str:
        facts = "<br>".join(f"<b>{name}:</b> {html.escape(value)}" for name, value in self.facts().items())
        notes = "".join(f"<p><b>Note:</b> {html.escape(note)}</p>" for note in self.notes)
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
            f"<p><b>{html.escape(self.title)}</b><br>{facts}</p>"
            f"{as_html(self._shown())}{notes}</div>"
        )

    def _shown(self) -> pd.DataFrame:
        return self.summary()[["estimate", "sd", "lower", "upper"]]

    def _posterior(self, wanted: str) -> Posterior:
        if not isinstance(self.estimates, Posterior):
            raise ValueError(f"{wanted} needs a Bayesian fit, but method is 'ml'. Fit with method='bayes'.")
        return self.estimates

    def _maximum(self, wanted: str) -> Maximum:
        if not isinstance(self.estimates, Maximum):
            raise ValueError(f"{wanted} needs method='ml', but this fit's method is {self.method!r}.")
        return self.estimates


def as_text(table: pd.DataFrame) -> str:
    """A table for a terminal, without the control characters that a label could hold."""
    text = _headed(table).to_string(float_format=_digits, index_names=False)
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def as_html(table: pd.DataFrame) -> str:
    return _headed(table).to_html(float_format=_digits, index_names=False, border=0, escape=True)


def prior_notes(terms: Sequence[str], posterior: Posterior, log_prior: np.ndarray) -> list[str]:
    """Say for which terms the prior, not the data, decides the answer."""
    influence = posterior.prior_influence(log_prior)
    decided = [term for term, pull in zip(terms, influence, strict=True) if pull > PRIOR_DECIDES]
    if not decided:
        return []
    return [f"The prior, not the data, decides much of the answer for {', '.join(decided)}."]


def check_choice(name: str, value: Any, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, options))}.")


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f"seed is {seed!r}, but must be a whole number from 0 up, or None.") from None


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns={"lower": "2.5%", "upper": "97.5%"})


def _digits(value: float) -> str:
    return f"{value:.4f}" if value == 0 or 5e-4 <= abs(value) < 1e6 else f"{value:.2e}"
