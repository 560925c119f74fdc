"""The likelihood in float64, with derivatives, accurate far into the tails.

A respondent's true category k has probability F(cut[k] - eta) - F(cut[k-1] - eta). The answer given
has probability `chances[k]` if the truth is k, so its probability is the sum over k of their products.
Rearranged, it is the chance for the category that eta falls in, plus or minus one tail of F for each
cut at which the chance changes. That form never subtracts two numbers close to 1.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import special

from rrbayes.inference.basis import Basis
from rrbayes.inference.compiled import compiled, inlined
from rrbayes.inference.newton import Derivatives

type Link = Literal["probit", "logit"]

NOISE_SD = {"probit": 1.0, "logit": math.pi / math.sqrt(3)}
CDF = {"probit": special.ndtr, "logit": special.expit}
QUANTILE = {"probit": special.ndtri, "logit": special.logit}
FAR_TAIL = 25.0


@dataclass(frozen=True)
class Responses:
    """One data set, as the likelihood sees it."""

    x: np.ndarray
    chances: np.ndarray
    """For each row, the probability of its answer under each true category."""
    weights: np.ndarray
    link: Link = "probit"

    @property
    def categories(self) -> int:
        return self.chances.shape[1]

    @property
    def covariates(self) -> int:
        return self.x.shape[1]

    @cached_property
    def basis(self) -> Basis:
        return Basis.of(self.x, self.weights)

    @cached_property
    def whitened(self) -> np.ndarray:
        return self.basis.whiten(self.x)

    @cached_property
    def floor(self) -> float:
        """No answer is less likely than this, whatever the parameters."""
        return float(self.chances.min())

    @cached_property
    def rough_shares(self) -> np.ndarray:
        """The true categories' shares after a few steps of EM, kept above zero. For starting points."""
        shares = np.full(self.categories, 1 / self.categories)
        for _ in range(3):
            shares = shares * ((self.weights / (self.chances @ shares)) @ self.chances) + 0.5
            shares /= shares.sum()
        return shares

    @cached_property
    def middle_cut(self) -> int:
        """The index of the cut that splits the respondents most evenly."""
        return int(np.abs(self.rough_shares.cumsum()[:-1] - 0.5).argmin())

    def log_likelihood(self, slopes: np.ndarray, cuts: np.ndarray, derivatives: bool = False) -> Derivatives:
        """For slopes of the whitened covariates. Derivatives are by the slopes, then the cuts."""
        slopes, cuts = np.ascontiguousarray(slopes), np.ascontiguousarray(cuts)
        logit = self.link == "logit"
        return _log_likelihood(self.whitened, self.chances, self.weights, slopes, cuts, logit, derivatives)


def category_probabilities(eta: np.ndarray, cuts: np.ndarray, link: Link = "probit") -> np.ndarray:
    """True-category probabilities along a new last axis. `cuts` runs along its own last axis."""
    return np.diff(CDF[link](cuts - eta[..., None]), prepend=0, append=1)


def latent_widening(slopes: np.ndarray, link: str) -> np.ndarray:
    """For each column of whitened slopes: the latent variable's standard deviation over its error's."""
    return np.sqrt(1 + (slopes**2).sum(axis=0) / NOISE_SD[link] ** 2)


def density(z: np.ndarray, link: str) -> np.ndarray:
    """Of the latent error."""
    if link == "probit":
        return np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)
    odds = np.exp(-np.abs(z))
    return odds / (1 + odds) ** 2


@inlined
def _tail(distance: float, log_unit: float, logit: bool) -> tuple[float, float, float]:
    """F(-distance) and the density there, in units of exp(log_unit), and the log density's rate of decay."""
    if logit:
        odds = math.exp(-distance)
        tail = (math.exp(-distance - log_unit) if log_unit else odds) / (1 + odds)
        return tail, tail / (1 + odds), (1 - odds) / (1 + odds)
    density = math.exp(-0.5 * distance * distance - log_unit) / math.sqrt(2 * math.pi)
    if distance < FAR_TAIL:
        return 0.5 * math.erfc(distance / math.sqrt(2)), density, distance
    u = 1 / (distance * distance)
    return density / distance * (1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u)))), density, distance


@compiled
def _log_likelihood(
    x: np.ndarray,
    chances: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    cuts: np.ndarray,
    logit: bool,
    derivatives: bool,
) -> Derivatives:
    p, size = len(slopes), len(slopes) + len(cuts)
    total, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
    active, first, second = np.empty(len(cuts), np.int64), np.empty(len(cuts)), np.empty(len(cuts))
    for row in range(len(x)):
        eta = 0.0
        for i in range(p):
            eta += x[row, i] * slopes[i]
        count, nearest, base = 0, np.inf, chances[row, 0]
        for j in range(len(cuts)):
            if chances[row, j] != chances[row, j + 1]:
                active[count] = j
                count += 1
                nearest = min(nearest, abs(cuts[j] - eta))
                if cuts[j] < eta:
                    base = chances[row, j + 1]
        log_unit = 0.0
        if base == 0 and nearest > FAR_TAIL:  # the probability itself would underflow
            log_unit = -nearest if logit else -0.5 * nearest * nearest
        probability = base
        for a in range(count):
            j = active[a]
            change, side = chances[row, j] - chances[row, j + 1], 1.0 if cuts[j] < eta else -1.0
            tail, density, decay = _tail(abs(cuts[j] - eta), log_unit, logit)
            probability += side * change * tail
            first[a], second[a] = change * density, side * decay
        if not probability > 0:
            return -np.inf, gradient, hessian
        weight = weights[row]
        total += weight * (math.log(probability) + log_unit)
        if not derivatives:
            continue
        first_sum = second_sum = 0.0
        for a in range(count):
            first[a] /= probability
            second[a] *= first[a]
            first_sum += first[a]
            second_sum += second[a]
        for i in range(p):
            gradient[i] -= weight * first_sum * x[row, i]
            factor = weight * (second_sum - first_sum * first_sum) * x[row, i]
            for k in range(i + 1):
                hessian[i, k] += factor * x[row, k]
        for a in range(count):
            j = p + active[a]
            gradient[j] += weight * first[a]
            hessian[j, j] += weight * second[a]
            for b in range(a + 1):
                hessian[j, p + active[b]] -= weight * first[a] * first[b]
            for i in range(p):
                hessian[j, i] += weight * (first[a] * first_sum - second[a]) * x[row, i]
    for i in range(size):
        for k in range(i):
            hessian[k, i] = hessian[i, k]
    return total, gradient, hessian
