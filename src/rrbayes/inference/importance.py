"""Adaptive multiple importance sampling.

Each round draws quasi-random points from a mixture fitted to the weighted points so far. Every point
is kept, and is weighted against the sum of all the rounds' proposals, so a wide early round guards
the tails of a narrow later one. Rounds go on, with more points and more components, until the
diagnostics pass or the budget is spent.
"""

from typing import NamedTuple, Protocol

import numpy as np

from rrbayes.inference import weighted
from rrbayes.inference.mixture import Mixture, fit_mixture

ROUNDS = (1024, 2048, 2048, 4096, 4096, 8192, 8192, 16384, 16384, 32768, 32768)
USUAL_ROUNDS = 2
MIN_EFFECTIVE_SIZE = 1000
MAX_PARETO_K = 0.7
MAX_END_ERROR = 0.12
"""The standard error allowed to an interval's end, in units of the posterior's spread."""
FIRST_WIDENING = 1.3


class Target(Protocol):
    def __call__(self, points: np.ndarray, /) -> tuple[np.ndarray, np.ndarray]:
        """The log density of each column, up to a constant, and the values of the terms to report."""


class Sample(NamedTuple):
    points: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    statistics: dict[str, np.ndarray]
    """`weighted.describe` of the watched rows of `values`."""
    diagnostics: dict[str, float]


def sample(
    target: Target,
    centre: np.ndarray,
    root: np.ndarray,
    rng: np.random.Generator,
    watched: slice | list[int] = slice(None),
    rounds: tuple[int, ...] = ROUNDS,
) -> Sample:
    """Sample `target`, starting from a guess at its centre and at a square root of its covariance.

    The intervals of the `watched` terms must be precise for the sampler to stop.
    """
    dimension = len(centre)
    scale = root @ root.T * (1 + (FIRST_WIDENING**2 - 1) * min(1, 4 / dimension))
    proposal = Mixture(np.ones(1), centre[None], np.linalg.cholesky(scale)[None])
    used: list[Mixture] = []
    for number, size in enumerate(rounds, start=1):
        new, counted = proposal.draw(size, rng)
        used.append(counted)
        with np.errstate(all="ignore"):  # far-flung points overflow, and get no weight
            new_density, new_values = target(new)
        new_mass = sum(mixture.densities(new).sum(axis=0) for mixture in used)
        inside = np.isfinite(new_density)
        fresh = [np.compress(inside, part, axis=-1) for part in (new, new_values, new_density, new_mass)]
        if number == 1:
            points, values, log_density, mass = fresh
        else:
            mass += counted.densities(points).sum(axis=0)
            points, values, log_density, mass = (
                np.concatenate(pair, axis=-1)
                for pair in zip((points, values, log_density, mass), fresh, strict=True)
            )
        log_weights = log_density - np.log(mass)
        weights = _normalize(log_weights)
        effective = weighted.effective_size(weights)
        last = number == len(rounds)
        if last or (number >= USUAL_ROUNDS and effective >= MIN_EFFECTIVE_SIZE):
            statistics = weighted.describe(values[watched], weights)
            k, end_error = weighted.pareto_k(weights), float(statistics["end_error"].max())
            passed = effective >= MIN_EFFECTIVE_SIZE and k <= MAX_PARETO_K and end_error <= MAX_END_ERROR
            if passed or last:
                break
        proposal = _next_proposal(points, log_weights, weights, number, rng)
    diagnostics = {
        "draws": sum(rounds[:number]),
        "ess": effective,
        "pareto_k": k,
        "end_error": end_error,
        "extra_effort": number > USUAL_ROUNDS,
        "failed": not passed,
    }
    return Sample(points, values, weights, statistics, diagnostics)


def _normalize(log_weights: np.ndarray) -> np.ndarray:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _next_proposal(
    points: np.ndarray, log_weights: np.ndarray, weights: np.ndarray, number: int, rng: np.random.Generator
) -> Mixture:
    dimension = len(points)
    effective = weighted.effective_size(weights)
    needed, power = min(12 * dimension, len(weights) / 4), 1.0
    # Tempering: a few dominant points cannot shape a proposal, so aim part of the way there.
    while weighted.effective_size(weights) < needed:
        power *= 0.75
        weights = _normalize(power * log_weights)
    components = int(np.clip(effective / (dimension * (dimension + 3)), 1, min(1 + 2 * number, 10)))
    chosen = weighted.resample(weights, min(max(512 * number, 2 * dimension**2), 16384), rng.random())
    return fit_mixture(points.take(chosen, axis=1), components, rng)
