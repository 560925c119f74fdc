"""The mass of a region too rough for one proposal, by moving particles there in small steps."""

from collections.abc import Callable

import numpy as np
from scipy import special

from rrbayes.inference import weighted
from rrbayes.inference.chains import ACCEPTANCE, Reference
from rrbayes.inference.mixture import Mixture

type Density = Callable[[np.ndarray], np.ndarray]

LOOKS = ((512, 0, 2.2), (128, 4, 1.5), (256, 20, 0.45), (512, 60, 0.1))
"""Particles, moves at each stage, and how far the log mass may then fall short, per dimension of many."""
MANY = 16
"""In fewer dimensions than this, a look falls short by less in each."""
AMPLE, AGREEMENT = 3.0, 1.0
"""A log mass needs no closer look if it is so far above `least`, or so near the last look's."""
ENOUGH_DRAWS = 10
"""With this effective size, single draws show the mass well enough."""
WIDENING = 1.6
MAX_STAGES = 100
NONE = -1e9
"""Stands for the log of zero, so that tempering it is defined."""


def log_mass(
    log_density: Density, start: Mixture, least: float, rng: np.random.Generator
) -> tuple[float, np.ndarray]:
    """The log integral of a density, in the units of `Mixture.densities`, and draws from it.

    `start` is one rough component. The result is rough too if, by a generous margin, it is below `least`.
    """
    start, dimension = start._replace(roots=start.roots * WIDENING), start.centres.shape[1]

    def at(points: np.ndarray) -> np.ndarray:
        """The log density of `start`, and the log ratio of the target to it."""
        base = np.log(start.density(points))
        return np.array([base, np.fmax(log_density(points) - base, NONE)])

    total = -np.inf
    for particles, moves, shortfall in LOOKS:
        hopeless, before = least - shortfall * dimension * min(1, (dimension + 4) / (MANY + 4)), total
        points = start.draw(particles, rng)[0]
        if moves:
            total, points = _anneal(at, points, start.roots[0], hopeless, moves, rng)
            settled = abs(total - before) < AGREEMENT or total > least + AMPLE
        else:
            ratios = at(points)[1]
            weights = np.exp(ratios - ratios.max())
            total, weights = ratios.max() + np.log(weights.mean()), weights / weights.sum()
            points = points[:, weighted.resample(weights, particles, rng.random())]
            settled = weighted.effective_size(weights) >= ENOUGH_DRAWS
        if settled or total < hopeless:
            return total, points
    # Each closer look has found more, and so would the next.
    return total + max(0, total - before) / 2, points


def _anneal(
    at: Density, points: np.ndarray, root: np.ndarray, hopeless: float, moves: int, rng: np.random.Generator
) -> tuple[float, np.ndarray]:
    held, particles, left, total, size = at(points), points.shape[1], 1.0, 0.0, 0.5
    for _ in range(MAX_STAGES):
        ratios = held[1]
        best = np.sort(ratios[ratios > NONE])[-particles // 2 :]
        if not best.size or total + left * (best[-1] + 3 * best.std() + len(root)) < hopeless - 5:
            return -np.inf, points
        step = left
        while weighted.effective_size(special.softmax(step * ratios)) < 0.6 * (ratios > NONE).sum():
            step *= 0.7
        total, left = total + special.logsumexp(step * ratios) - np.log(particles), left - step
        chosen = weighted.resample(special.softmax(step * ratios), particles, rng.random())
        points, held = points[:, chosen], held[:, chosen]
        reference = Reference.fitted(points, particles / 4, root)
        for _ in range(moves):
            moved, correction = reference.step(points, size, rng)
            new = at(moved)
            gain = np.array([1, 1 - left]) @ (new - held) + correction
            accepted = (np.log(rng.random(particles)) < gain) & (new[1] > NONE)
            points, held = np.where(accepted, moved, points), np.where(accepted, new, held)
            size = min(size * np.exp(accepted.mean() - ACCEPTANCE), 3)
        if left == 0:
            break
    return total + left * held[1].max(), points
