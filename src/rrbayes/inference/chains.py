"""Many short Markov chains side by side, for posteriors that no proposal covers in one go.

They need only the density of many points at once, as importance sampling does. Most steps are
Crank-Nicolson ones about a Student-t fitted to the chains, which stay efficient in many dimensions. The
rest are the model's own jumps between modes. A chain that stays in a mode of its own shows in the
variance between chains, from which all the errors are estimated.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from rrbayes.inference import checks, weighted
from rrbayes.inference.importance import Goal, Sample, Target, errors
from rrbayes.inference.progress import track

type Jump = Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]
"""Moves each point at random, as likely forth as back, and gives the log Jacobian."""

CHAINS = 256
BLOCKS = (12, 12, 24, 48, 96, 192, 384, 768)
"""Steps between adaptations. The last two blocks are kept."""
OVERTIME = (1536, 3072, 6144)
"""Further blocks, all kept, for chains that would pass by the end of them."""
KEPT_PER_BLOCK, MAX_THINNING = 48, 16
ACCEPTANCE = 0.3
STEPS_PER_JUMP = 3
DEGREES = np.array([4, 7, 12, 25, 60, 200])


class Reference(NamedTuple):
    centre: np.ndarray
    root: np.ndarray
    inverse: np.ndarray
    df: float

    @classmethod
    def fitted(cls, points: np.ndarray, independent: float, guess: np.ndarray) -> Reference:
        """In many dimensions the points cannot fix a covariance, so it leans on the root `guess`."""
        dimension, centre = len(points), points.mean(axis=1, keepdims=True)
        standard = np.linalg.solve(guess, points - centre)
        covariance, lean = standard @ standard.T / standard.shape[1], 4 * dimension
        covariance = (independent * covariance + lean * np.diag(covariance.diagonal())) / (independent + lean)
        root = np.linalg.cholesky(covariance + 1e-6 * np.eye(dimension))
        squares = ((np.linalg.inv(root) @ standard) ** 2).sum(axis=0)
        df = DEGREES[:, None]
        fit = special.gammaln((df + dimension) / 2) - special.gammaln(df / 2) - dimension / 2 * np.log(df - 2)
        best = DEGREES[(fit - (df + dimension) / 2 * np.log1p(squares / (df - 2))).mean(axis=1).argmax()]
        root = guess @ root * np.sqrt(1 - 2 / best)
        return cls(centre, root, np.linalg.inv(root), best)

    def step(
        self, points: np.ndarray, size: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """A move that leaves this distribution unchanged, and the log ratio that corrects for it."""
        standard, power = self.inverse @ (points - self.centre), (self.df + len(points)) / 2
        before = self.df + (standard**2).sum(axis=0)
        sizes = np.minimum(size * np.exp(0.5 * rng.standard_normal(len(before))), 1)
        noise = np.sqrt(before / (2 * rng.standard_gamma(power, len(before)))) * rng.standard_normal(
            points.shape
        )
        moved = np.sqrt(1 - sizes**2) * standard + sizes * noise
        return self.centre + self.root @ moved, power * np.log((self.df + (moved**2).sum(axis=0)) / before)


def sample(
    target: Target,
    starts: np.ndarray,
    guess: np.ndarray,
    rng: np.random.Generator,
    goal: Goal,
    jump: Jump | None = None,
) -> Sample:
    """One chain from each column of `starts`. `guess` is a rough square root of the covariance."""
    points, size, blocks, spent = starts.copy(), 0.5, [], 0
    log_density, values = target(points)
    reference = Reference.fitted(points, 0, guess)
    planned = BLOCKS + BLOCKS[-1:] * goal.extra_blocks
    for number, steps in enumerate(planned + OVERTIME):
        kept, spent = [], spent + CHAINS * steps
        for step in track(range(steps), "Running chains"):
            jumping = jump is not None and step % STEPS_PER_JUMP == 1
            with np.errstate(all="ignore"):  # far-flung points overflow, and are refused
                moved, log_ratio = (
                    jump(points, rng) if jump and jumping else reference.step(points, size, rng)
                )
                new_density, new_values = target(moved)
                accepted = (
                    np.log(rng.random(len(log_ratio))) < new_density - log_density + log_ratio
                ) & np.isfinite(new_density)
            points, values = np.where(accepted, moved, points), np.where(accepted, new_values, values)
            log_density = np.where(accepted, new_density, log_density)
            if not jumping:
                size = min(size * np.exp((accepted.mean() - ACCEPTANCE) * 12 / steps), 3)
            if step % np.clip(steps // KEPT_PER_BLOCK, 1, MAX_THINNING) == 0:
                kept.append((points, values))
        blocks.append([np.stack(part, axis=1) for part in zip(*kept, strict=True)])
        blocks = blocks[-2 - max(0, number + 1 - len(BLOCKS)) :]
        history, draws = (np.concatenate(part, axis=1) for part in zip(*blocks, strict=True))
        if number >= 3:
            drawn = _judged(history, draws, goal, spent)
            if not drawn.diagnostics["failed"] and goal.is_met(drawn.statistics, drawn.diagnostics["ess"]):
                break
            # Errors shrink with the root of the length.
            needed = checks.shortfall(drawn.diagnostics) ** 2 * spent / CHAINS
            if number + 1 >= len(planned) and not spent / CHAINS < needed < 3 * sum(planned + OVERTIME):
                break
        independent = np.median(_effective_sizes(history))
        reference = Reference.fitted(history[:, ::2].reshape(len(points), -1), independent, guess)
    return drawn


def _effective_sizes(draws: np.ndarray) -> np.ndarray:
    """Of each row of draws by step and chain."""
    between = draws.mean(axis=1).var(axis=1, ddof=1)
    size = draws[0].size
    return np.minimum(draws.shape[2] * draws.var(axis=(1, 2)) / between.clip(1e-300), size) + size * (
        between == 0
    )


def _judged(points: np.ndarray, draws: np.ndarray, goal: Goal, steps: int) -> Sample:
    values = draws.reshape(len(draws), -1)
    weights = np.full(values.shape[1], 1 / values.shape[1])
    statistics = weighted.describe(values, weights)
    centre, spread = (statistics[name][:, None, None] for name in ("median", "spread"))
    moving = statistics["spread"] > 0
    standard = weighted.in_spreads(draws - centre, spread)[moving]
    bulk = standard.clip(-2, 2)
    tails = [
        (draws < statistics["lower"][:, None, None])[moving],
        (draws > statistics["upper"][:, None, None])[moving],
    ]
    # The errors that `describe` gives are those of independent draws.
    for name, sizes in (
        ("end_error", np.minimum(*map(_effective_sizes, tails))),
        ("mean_error", _effective_sizes(standard)),
    ):
        statistics[name][moving] *= np.sqrt(len(weights) / sizes.clip(1))
    half = bulk.shape[1] // 2
    drift = bulk[:, :half].mean(axis=1) - bulk[:, half:].mean(axis=1)
    effective = float(_effective_sizes(bulk).min())
    diagnostics = {
        "draws": steps,
        "chains": draws.shape[2],
        "ess": effective,
        "drift": float(np.abs(drift.mean(axis=1)).max()),
        **errors(statistics, goal),
        "extra_effort": True,
    }
    diagnostics["failed"] = checks.any_failed(diagnostics)
    return Sample(points.reshape(len(points), -1), values, weights, statistics, diagnostics)
