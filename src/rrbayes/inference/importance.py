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
HARMLESS_WEIGHT = 0.005
"""Pareto k ignores scale, so it counts only if some point holds more of the mass than this."""
GOOD_END_ERROR = 0.12
"""The standard error sought for an interval's end, in units of the posterior's spread."""
MAX_END_ERROR = 0.25
"""A fit that spends its budget fails beyond this: half the error that the accuracy standard allows."""
MAX_TRIMMED_ERROR = 0.075
"""Beyond this a far tail rules the trimmed mean. More draws barely help, so it is flagged instead."""
FIRST_WIDENING = 1.3
SEARCH_WIDENING = 3.0
"""Applied after each round, for as long as no point has had any density."""
SCOUTS_SHARE = 0.1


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
    scouts: Mixture | None = None,
) -> Sample:
    """Sample `target`, starting from a guess at its centre and at a square root of its covariance.

    The intervals of the `watched` terms must be precise for the sampler to stop. `scouts` get a share
    of every round: they cover places that may hold mass, but that adaptation would never reach.
    """
    dimension = len(centre)
    scale = root @ root.T * (1 + (FIRST_WIDENING**2 - 1) * min(1, 4 / dimension))
    proposal = Mixture(np.ones(1), centre[None], np.linalg.cholesky(scale)[None])
    pool = _Pool(target)
    for number, size in enumerate(rounds, start=1):
        pool.add(proposal if scouts is None else proposal.joined(scouts, SCOUTS_SHARE), size, rng)
        if not pool.mass.size:
            proposal = proposal._replace(roots=proposal.roots * SEARCH_WIDENING)
            continue
        log_weights = pool.log_density - np.log(pool.mass)
        weights = _normalize(log_weights)
        effective = weighted.effective_size(weights)
        last = number == len(rounds)
        if last or (number >= USUAL_ROUNDS and effective >= MIN_EFFECTIVE_SIZE):
            statistics = weighted.describe(pool.values[watched], weights)
            k, end_error = weighted.pareto_k(weights), float(statistics["end_error"].max(initial=0))
            sound = effective >= MIN_EFFECTIVE_SIZE and (
                k <= MAX_PARETO_K or weights.max() <= HARMLESS_WEIGHT
            )
            if last or (sound and end_error <= GOOD_END_ERROR):
                break
        if len(weights) > 8 * dimension:  # fewer points cannot shape a proposal
            proposal = _next_proposal(pool.points, log_weights, weights, number, rng)
    if not pool.mass.size:
        raise ValueError(
            f"The posterior density is zero at all {sum(rounds):,} points tried: the prior rules out every "
            "value that the data allow. Use the default priors, or rescale the data."
        )
    diagnostics = {
        "draws": sum(rounds[:number]),
        "ess": effective,
        "pareto_k": k,
        "end_error": end_error,
        "far_tail": bool(statistics["trimmed_error"].max(initial=0) > MAX_TRIMMED_ERROR),
        "extra_effort": number > USUAL_ROUNDS,
        "failed": not (sound and end_error <= MAX_END_ERROR),
    }
    return Sample(pool.points, pool.values, weights, statistics, diagnostics)


class _Pool:
    """Every point so far that has a density, and the `mass` that all the proposals together put there."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.proposals: list[Mixture] = []
        self.points = self.values = self.log_density = self.mass = np.empty(0)

    def add(self, proposal: Mixture, size: int, rng: np.random.Generator) -> None:
        points, counted = proposal.draw(size, rng)
        self.proposals.append(counted)
        with np.errstate(all="ignore"):  # far-flung points overflow, and get no weight
            log_density, values = self.target(points)
        mass = sum(mixture.densities(points).sum(axis=0) for mixture in self.proposals)
        inside = np.isfinite(log_density)
        parts = [np.compress(inside, part, axis=-1) for part in (points, values, log_density, mass)]
        if self.mass.size:
            self.mass += counted.densities(self.points).sum(axis=0)
            earlier = (self.points, self.values, self.log_density, self.mass)
            parts = [np.concatenate(pair, axis=-1) for pair in zip(earlier, parts, strict=True)]
        self.points, self.values, self.log_density, self.mass = parts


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
