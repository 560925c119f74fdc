"""The mass of a region too rough for one proposal, by moving particles there in small steps."""

from collections.abc import Callable

import numpy as np
from scipy import special

from rrbayes.inference import weighted
from rrbayes.inference.chains import ACCEPTANCE, Reference
from rrbayes.inference.mixture import Mixture

type Density = Callable[[np.ndarray], np.ndarray]

EFFORTS = ((128, 4, 1.5), (256, 20, 0.45), (512, 60, 0.1))
"""Particles, moves at each stage, and the most by which the log mass may then fall short, per dimension."""
AMPLE, AGREEMENT = 3.0, 1.0
"""A log mass needs no closer look if it is so far above `least`, or so near the last look's."""
WIDENING = 1.6
MAX_STAGES = 100
SMOOTH = 2.0
"""Where log weights vary less than this, single draws show the mass well enough."""


def log_mass(
    log_density: Density, start: Mixture, least: float, rng: np.random.Generator
) -> tuple[float, np.ndarray]:
    """The log integral of a density, in the units of `Mixture.densities`, and draws from it.

    `start` is one rough component. It is -inf if, by a generous margin, it cannot reach `least`.
    """
    start = start._replace(roots=start.roots * WIDENING)
    total = -np.inf
    for number, (particles, moves, shortfall) in enumerate(EFFORTS):
        hopeless, before = least - shortfall * start.centres.shape[1], total
        total, points = _anneal(log_density, start, hopeless, particles, moves, rng)
        if total < hopeless or abs(total - before) < AGREEMENT or (number and total > least + AMPLE):
            return total, points
    # Each closer look has found more, and so would the next.
    return total + max(0, total - before) / 2, points


def _anneal(
    log_density: Density, start: Mixture, least: float, particles: int, moves: int, rng: np.random.Generator
) -> tuple[float, np.ndarray]:
    (root,) = start.roots

    def at(points: np.ndarray) -> np.ndarray:
        """The log density of `start`, and the log ratio of the target to it."""
        base = np.log(start.densities(points)[0])
        return np.array([base, np.nan_to_num(log_density(points) - base, nan=-1e9, neginf=-1e9)])

    points = start.draw(particles, rng)[0]
    (bases, ratios), left, total, size = at(points), 1.0, 0.0, 0.5
    for stage in range(MAX_STAGES):
        best = np.sort(ratios)[-particles // 2 :]
        if best[0] <= -1e9 or (stage == 0 and best.std() < SMOOTH / 2):
            return -np.inf, points
        if total + left * (best[-1] + 3 * best.std() + len(root)) < least - 5:
            return -np.inf, points
        step = left
        while weighted.effective_size(special.softmax(step * ratios)) < 0.6 * (ratios > -1e9).sum():
            step *= 0.7
        total, left = total + special.logsumexp(step * ratios) - np.log(particles), left - step
        chosen = weighted.resample(special.softmax(step * ratios), particles, rng.random())
        points, held = points[:, chosen], np.array([bases, ratios])[:, chosen]
        reference = Reference.fitted(points, particles / 4, root)
        for _ in range(moves):
            moved, correction = reference.step(points, size, rng)
            new = at(moved)
            gain = np.array([1, 1 - left]) @ (new - held) + correction
            accepted = (np.log(rng.random(particles)) < gain) & (new[1] > -1e9)
            points, held = np.where(accepted, moved, points), np.where(accepted, new, held)
            size = min(size * np.exp(accepted.mean() - ACCEPTANCE), 3)
        bases, ratios = held
        if left == 0:
            break
    return total + left * ratios.max(), points
