"""Adaptive multiple importance sampling.

Each round draws quasi-random points from a mixture fitted to the weighted points so far. Every point
is kept, and is weighted against the sum of all the rounds' proposals, so a wide early round guards
the tails of a narrow later one. Rounds go on, with more points and more components, until the
diagnostics pass or the budget is spent.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from rrbayes.inference import checks, weighted
from rrbayes.inference.checks import MIN_EFFECTIVE_SIZE
from rrbayes.inference.mixture import Mixture, fit_mixture

ROUNDS = (1024, 2048, 2048, 4096, 4096, 8192, 8192, 16384, 16384, 32768, 32768)
STUDY_ROUNDS = (512, 1536, 1024, *ROUNDS)
"""A study's fits watch fewer terms, and mostly stop sooner."""
USUAL_ROUNDS = 2
USUAL_DRAWS = sum(ROUNDS[:USUAL_ROUNDS])
GOOD_END_ERROR = 0.12
"""The standard error sought for an interval's end, in units of the posterior's spread."""
GOOD_MEAN_ERROR = 0.035
GOOD_TRIMMED_ERROR, FAR_TAIL_DRAWS = 0.05, 65536
"""A study's estimate is a trimmed mean, whose far tail it follows for up to so many draws."""
GOOD_WEIGHT = 0.005
"""A draw with more may be the one sign of a narrow mode, which a study does not search for."""
FIRST_WIDENING = 1.3
SEARCH_WIDENING = 3.0
"""Applied after each round, for as long as no point has had any density."""
SCOUTS_SHARE = 0.1
PATIENCE, POOR_YIELD = 8, 1 / 100
"""After so many rounds, with fewer effective draws per point than this, chains do better."""
OVERTIME, FAIR_YIELD = (65536,) * 5, 1 / 20
"""Further rounds for a user's fit that has yet to pass, while the yield is at least this."""

type Statistics = dict[str, np.ndarray]


@dataclass(frozen=True)
class Goal:
    """What a user's fit needs of all its terms, beyond the precise intervals that a study does."""

    has_variance: np.ndarray
    effective: int = MIN_EFFECTIVE_SIZE

    @property
    def extra_blocks(self) -> int:
        """How often a sampler may repeat its last and longest round."""
        return (self.effective - 1) // (4 * MIN_EFFECTIVE_SIZE)

    def is_met(self, statistics: Statistics, effective: float) -> bool:
        return effective >= self.effective and not _imprecise(statistics, self, effective).any()


class Target(Protocol):
    def __call__(self, points: np.ndarray, /) -> tuple[np.ndarray, np.ndarray]:
        """The log density of each column, up to a constant, and the values of the terms to report."""


class Sample(NamedTuple):
    points: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    statistics: Statistics
    """`weighted.describe` of the watched rows of `values`."""
    diagnostics: dict[str, float]


type Search = Callable[[Sample, Pool], tuple[float, Mixture | None]]
"""Gives the share of the mass that the proposals have missed, and scouts for it."""


def sample(
    target: Target,
    centre: np.ndarray,
    root: np.ndarray,
    rng: np.random.Generator,
    watched: slice | list[int] = slice(None),
    rounds: tuple[int, ...] = ROUNDS,
    scouts: Mixture | None = None,
    goal: Goal | None = None,
    search: Search | None = None,
) -> Sample:
    """Sample `target`, starting from a guess at its centre and at a square root of its covariance.

    The intervals of the `watched` terms must be precise for the sampler to stop. `scouts` get a share
    of every round: they cover places that may hold mass, but that adaptation would never reach.
    """
    dimension = len(centre)
    scale = root @ root.T * (1 + (FIRST_WIDENING**2 - 1) * min(1, 4 / dimension))
    proposal = Mixture(np.ones(1), centre[None], np.linalg.cholesky(scale)[None])
    pool = Pool(target)
    rounds += rounds[-1:] * (goal.extra_blocks if goal else 0)
    planned = len(rounds)
    rounds += OVERTIME if goal else ()
    for number, size in enumerate(rounds, start=1):
        pool.add(proposal if scouts is None else proposal.joined(scouts, SCOUTS_SHARE), size, rng)
        if not pool.mass.size:
            proposal = proposal._replace(roots=proposal.roots * SEARCH_WIDENING)
            continue
        log_weights, spent = pool.log_density - np.log(pool.mass), sum(rounds[:number])
        weights = _normalize(log_weights)
        effective = weighted.effective_size(weights)
        poor = number >= PATIENCE and effective < (POOR_YIELD if number < planned else FAIR_YIELD) * spent
        last = number == len(rounds) or bool(goal and poor)
        # Until there are draws enough to shape a proposal well, leaning towards the tails would only blur it.
        telling = last or effective >= min(3 * dimension**2, MIN_EFFECTIVE_SIZE)
        statistics = weighted.describe(pool.values[watched], weights) if telling else {}
        if last or (number >= USUAL_ROUNDS and effective >= MIN_EFFECTIVE_SIZE):
            drawn = _diagnosed(pool.points, pool.values, weights, statistics, spent, goal)
            figures = drawn.diagnostics
            met = goal.is_met(drawn.statistics, effective) if goal else _suits_a_study(figures)
            if search and (last or met or number == USUAL_ROUNDS or number >= planned):
                figures["unseen"], found = search(drawn, pool)
                scouts = found.joined(scouts, 0.4) if found and scouts else found or scouts
            figures |= {"extra_effort": spent > USUAL_DRAWS, "failed": checks.any_failed(figures)}
            precise = met or (goal and number >= planned)
            if last or (precise and not figures["failed"]):
                return drawn
        if statistics and (rows := _imprecise(statistics, goal, effective)).any():
            log_weights = log_weights + _log_emphasis(pool.values[watched], statistics, rows)
            weights = _normalize(log_weights)
        if len(weights) > 8 * dimension:  # fewer points cannot shape a proposal
            proposal = _next_proposal(pool.points, log_weights, weights, number, rng)
    raise ValueError(
        f"The posterior density is zero at all {sum(rounds):,} points tried: the prior rules out every "
        "value that the data allow. Use the default priors, or rescale the data."
    )


def reweighted(values: np.ndarray, log_weights: np.ndarray, watched: slice, spent: int) -> Sample | None:
    """A study's draws for a neighbouring target, or None unless they are as good as its own would be."""
    weights = _normalize(log_weights)
    drawn = _diagnosed(np.empty(0), values, weights, weighted.describe(values[watched], weights), spent, None)
    figures = drawn.diagnostics
    figures |= {"extra_effort": spent > USUAL_DRAWS, "failed": checks.any_failed(figures)}
    return drawn if _suits_a_study(figures) and not figures["failed"] else None


def _suits_a_study(figures: dict[str, float]) -> bool:
    has_mean = figures["trimmed_error"] <= GOOD_TRIMMED_ERROR or figures["draws"] >= FAR_TAIL_DRAWS
    return has_mean and figures["end_error"] <= GOOD_END_ERROR and figures["largest_weight"] <= GOOD_WEIGHT


def _imprecise(statistics: Statistics, goal: Goal | None, effective: float) -> np.ndarray:
    """Mark the terms whose errors are too large, or will be once the draws have the least effective size."""
    shrinking = min(1, effective / MIN_EFFECTIVE_SIZE) ** 0.5
    ends = shrinking * statistics["end_error"] > GOOD_END_ERROR
    if goal:
        return ends | (goal.has_variance & (shrinking * statistics["mean_error"] > GOOD_MEAN_ERROR))
    return ends | (shrinking * statistics["trimmed_error"] > GOOD_TRIMMED_ERROR)


def _log_emphasis(values: np.ndarray, statistics: Statistics, rows: np.ndarray) -> np.ndarray:
    """What an interval's end or a mean lacks is draws in its tail, so the next proposal leans there."""
    distance = np.abs(values[rows] - statistics["median"][rows, None]) / statistics["spread"][rows, None]
    farthest = np.minimum(distance.max(axis=0), 100)
    return np.log1p(np.minimum(farthest, 10) ** 2 + farthest / 2)


def _diagnosed(
    points: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    statistics: Statistics,
    spent: int,
    goal: Goal | None,
) -> Sample:
    diagnostics = {
        "draws": spent,
        "ess": weighted.effective_size(weights),
        "pareto_k": weighted.pareto_k(weights),
        "largest_weight": float(weights.max()),
        **errors(statistics, goal),
    }
    return Sample(points, values, weights, statistics, diagnostics)


def errors(statistics: Statistics, goal: Goal | None) -> dict[str, float]:
    """The largest Monte Carlo errors among the terms."""
    found = {name: float(statistics[name].max(initial=0)) for name in ("end_error", "trimmed_error")}
    if goal:
        found["mean_error"] = float(statistics["mean_error"].max(initial=0, where=goal.has_variance))
    return found | {"far_tail": found["trimmed_error"] > checks.MAX_TRIMMED_ERROR}


def tempered(log_weights: np.ndarray, needed: float) -> np.ndarray:
    """Weights flattened until they have the `needed` effective size, or a quarter of their number."""
    weights, power = _normalize(log_weights), 1.0
    while weighted.effective_size(weights) < min(needed, len(weights) / 4):
        power *= 0.75
        weights = _normalize(power * log_weights)
    return weights


class Pool:
    """Every point so far that has a density, and the `mass` that all the proposals together put there."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.proposals: Mixture | None = None
        self.points = self.values = self.log_density = self.mass = np.empty(0)

    def mass_at(self, points: np.ndarray) -> np.ndarray:
        assert self.proposals
        return self.proposals.density(points)

    @property
    def log_total(self) -> float:
        """The log integral of the target, in the units of `Mixture.densities`."""
        peak = self.log_density.max()
        return float(peak + np.log((np.exp(self.log_density - peak) / self.mass).sum()))

    def add(self, proposal: Mixture, size: int, rng: np.random.Generator) -> None:
        points, counted = proposal.draw(size, rng)
        self.proposals = self.proposals.plus(counted) if self.proposals else counted
        with np.errstate(all="ignore"):  # far-flung points overflow, and get no weight
            log_density, values = self.target(points)
        parts, inside = [points, values, log_density, self.mass_at(points)], np.isfinite(log_density)
        if not inside.all():
            kept = inside.nonzero()[0]
            parts = [part.take(kept, axis=-1) for part in parts]
        if self.mass.size:
            self.mass += counted.density(self.points)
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
    # A few dominant points cannot shape a proposal, so aim part of the way there.
    weights = weights if effective >= 12 * dimension else tempered(log_weights, 12 * dimension)
    components = int(np.clip(effective / (dimension * (dimension + 3)), 1, min(1 + 2 * number, 10)))
    size = min(max(512, int(16 * len(weights) ** 0.5), 2 * dimension**2), 16384)
    chosen = weighted.resample(weights, size, rng.random())
    return fit_mixture(points.take(chosen, axis=1), components, rng, steps=min(1 + number, 4))
