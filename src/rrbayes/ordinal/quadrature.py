"""The likelihood in float64, with derivatives, and the random intercepts integrated out.

Write a group's intercept as sigma * z, with z standard normal. At each quadrature node the model is then
a logistic regression on x and z, whose last coefficient is sigma. Louis's identity turns that regression's
score and information into the integral's: the mean score, and the mean information less the score's
variance. Sigma's sign makes no difference, so zero variance is a stationary point and not a boundary.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from rrbayes.inference.compiled import compiled, inlined
from rrbayes.inference.newton import Derivatives

EDGE_CURVATURE = 1.5
"""Added to a group's information when spacing nodes: even a group of all ones has an edge to resolve."""
TRAPEZOID_STEP = 0.7
NEGLIGIBLE = 36.0
"""Nodes whose log integrand is this far below its peak are left out."""


@dataclass(frozen=True)
class Groups:
    """One data set, as the likelihood sees it: each distinct group once, as binomial rows."""

    x: np.ndarray
    successes: np.ndarray
    trials: np.ndarray
    starts: np.ndarray
    """Group g has the rows from `starts[g]` up to `starts[g + 1]`."""
    copies: np.ndarray
    """How many of the original groups each stands for."""

    @classmethod
    def of(cls, x: np.ndarray, successes: np.ndarray, trials: np.ndarray, groups: np.ndarray) -> "Groups":
        """From rows in any order. `x` includes the intercept's column, and `groups` are integer codes."""
        table = np.vstack([groups, np.transpose(x), successes, trials], dtype=float)
        table = table.take(np.lexsort(table[-3::-1]), axis=1)
        firsts = _run_starts(table[:-2])
        rows = table.T[firsts, 1:]
        rows[:, -2:] = np.add.reduceat(table[-2:], firsts, axis=1).T
        edges = [*_run_starts(table[:1, firsts]).tolist(), len(rows)]
        alike: dict[bytes, list[np.ndarray]] = {}
        for first, end in pairwise(edges):
            alike.setdefault(rows[first:end].tobytes(), []).append(rows[first:end])
        rows = np.concatenate([same[0] for same in alike.values()])
        starts = np.cumsum([0] + [len(same[0]) for same in alike.values()])
        copies = np.array([len(same) for same in alike.values()], dtype=float)
        return cls(rows[:, :-2].copy(), rows[:, -2].copy(), rows[:, -1].copy(), starts, copies)

    @cached_property
    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """Each distinct group's successes and trials."""
        firsts = self.starts[:-1]
        return np.add.reduceat(self.successes, firsts), np.add.reduceat(self.trials, firsts)

    @cached_property
    def information(self) -> np.ndarray:
        """About the most that each group's log likelihood can curve, by its intercept, near its peak."""
        successes, trials = self.totals
        return successes * (trials - successes) / trials

    @cached_property
    def empirical_log_odds(self) -> tuple[np.ndarray, np.ndarray]:
        """Each group's, and the shares with which to average its rows' modelled log odds to match."""
        y, n, sizes, firsts = self.successes, self.trials, np.diff(self.starts), self.starts[:-1]
        successes, trials = self.totals
        # Rows with both outcomes can each give their log odds, which is more precise than pooling them.
        information = y * (n - y) / n
        by_row = np.repeat(np.add.reduceat(information, firsts) > 0.5 * self.information + 1, sizes)
        shares = np.where(by_row, information, n)
        shares /= np.repeat(np.add.reduceat(shares, firsts), sizes)
        y, n = np.where(by_row, (y, n), np.repeat((successes, trials), sizes, axis=1))
        return np.add.reduceat(shares * np.log((y + 0.5) / (n - y + 0.5)), firsts), shares

    @cached_property
    def resolution(self) -> float:
        """The standard error of a typical group's own log odds. A much smaller sigma looks like zero."""
        return math.sqrt(self.copies.sum() / (self.copies @ (self.information + 0.5)))

    def log_likelihood(self, point: np.ndarray) -> Derivatives:
        """At the coefficients followed by sigma, by a trapezoid rule that adds nodes as sigma grows."""
        return _log_likelihood(
            self.x, self.successes, self.trials, self.starts, self.copies, self.information, point
        )


def _run_starts(keys: np.ndarray) -> np.ndarray:
    """The columns that differ from the one before."""
    new = np.ones(keys.shape[1], dtype=bool)
    new[1:] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return np.flatnonzero(new)


@inlined
def _binomial(eta: float, successes: float, trials: float) -> tuple[float, float, float, float]:
    """The log likelihood in two parts, linear - trials * log1p(odds); its slope; and minus its curvature."""
    odds = math.exp(-abs(eta))
    rarer = odds / (1 + odds)
    excess, expected = (successes - trials, -trials * rarer) if eta > 0 else (successes, trials * rarer)
    return excess * eta, odds, excess - expected, trials * rarer * (1 - rarer)


@compiled
def _mode(eta: np.ndarray, successes: np.ndarray, trials: np.ndarray, sigma: float) -> tuple[float, float]:
    """Where one group's integrand peaks in z, and its curvature. Newton's steps, or else bisection."""
    z, low, high, last = 0.0, -np.inf, np.inf, np.inf
    for _ in range(200):
        slope, curvature = -z, 1.0
        for row in range(len(eta)):
            _, _, residual, variance = _binomial(eta[row] + sigma * z, successes[row], trials[row])
            slope += sigma * residual
            curvature += sigma * sigma * variance
        step = slope / curvature
        if not step * slope > 1e-9:
            break
        # The curvature is at least 1 everywhere, so the mode is within `slope` of here.
        low, high = (z, min(high, z + slope)) if slope > 0 else (max(low, z + slope), z)
        if abs(step) > 0.9 * last or not low <= z + step <= high:
            step = (low + high) / 2 - z
        z, last = z + step, abs(step)
    return z, curvature


@compiled
def _log_likelihood(
    x: np.ndarray,
    successes: np.ndarray,
    trials: np.ndarray,
    starts: np.ndarray,
    copies: np.ndarray,
    information: np.ndarray,
    point: np.ndarray,
) -> Derivatives:
    p, sigma = x.shape[1], point[-1]
    total, gradient, hessian = 0.0, np.zeros(p + 1), np.zeros((p + 1, p + 1))
    eta, chance, log_chance = np.zeros(len(x)), np.zeros(len(x)), np.zeros(len(x))
    variances, variance_moments = np.zeros(len(x)), np.zeros((len(x), 3))
    score, scores, products = np.zeros(p + 1), np.zeros(p + 1), np.zeros((p + 1, p + 1))
    for group in range(len(copies)):
        first, end = starts[group], starts[group + 1]
        for row in range(first, end):
            for i in range(p):
                eta[row] += x[row, i] * point[i]
        mode, curvature = _mode(eta[first:end], successes[first:end], trials[first:end], sigma)
        peak, mass = -0.5 * mode * mode, 0.0
        for row in range(first, end):
            eta[row] += sigma * mode
            linear, odds, _, _ = _binomial(eta[row], successes[row], trials[row])
            chance[row] = (1 if eta[row] > 0 else odds) / (1 + odds)
            log_chance[row] = linear - trials[row] * math.log1p(odds)
            peak += log_chance[row]
        steepest = max(curvature, 1 + sigma * sigma * (information[group] + EDGE_CURVATURE))
        scale = TRAPEZOID_STEP / math.sqrt(steepest)
        for side in range(-1, 2, 2):
            for k in range(2**62):
                offset = side * scale * (k + 0.5)
                z, shift = mode + offset, sigma * offset
                drop, growth = offset * (mode + offset / 2), math.expm1(shift)
                for i in range(p + 1):
                    score[i] = 0
                for row in range(first, end):
                    y, n = successes[row], trials[row]
                    if abs(shift) < 1:  # as a difference, since many trials make both terms huge
                        moved = chance[row] * (1 + growth) / (1 + chance[row] * growth)
                        residual, variances[row] = y - n * moved, n * moved * (1 - moved)
                        drop += n * math.log1p(chance[row] * growth) - y * shift
                    else:
                        linear, odds, residual, variances[row] = _binomial(eta[row] + shift, y, n)
                        drop += log_chance[row] - linear + n * math.log1p(odds)
                    for i in range(p):
                        score[i] += residual * x[row, i]
                    score[p] += residual * z
                weight = math.exp(-drop)
                mass += weight
                for row in range(first, end):
                    variance_moments[row, 0] += weight * variances[row]
                    variance_moments[row, 1] += weight * variances[row] * z
                    variance_moments[row, 2] += weight * variances[row] * z * z
                for i in range(p + 1):
                    scores[i] += weight * score[i]
                    for j in range(i + 1):
                        products[i, j] += weight * score[i] * score[j]
                if not drop < NEGLIGIBLE:
                    break
        total += copies[group] * (peak + math.log(mass * scale / math.sqrt(2 * math.pi)))
        for row in range(first, end):
            for i in range(p):
                products[p, i] -= variance_moments[row, 1] * x[row, i]
                for j in range(i + 1):
                    products[i, j] -= variance_moments[row, 0] * x[row, i] * x[row, j]
            products[p, p] -= variance_moments[row, 2]
        for i in range(p, -1, -1):
            gradient[i] += copies[group] * scores[i] / mass
            for j in range(i + 1):
                hessian[i, j] += copies[group] * (products[i, j] - scores[i] * scores[j] / mass) / mass
                hessian[j, i], products[i, j] = hessian[i, j], 0
            scores[i] = 0
    return total, gradient, hessian
