"""Sampling a user's posterior, whatever its shape.

Importance sampling goes first. Its own diagnostics cannot see a region that no proposal reached, so the
model probes the places where it knows that other modes and shelves arise, and mass found there gets
proposals of its own. If the checks still fail, chains take over, some of them started in those places.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from rrbayes.inference import annealing, chains, checks, importance, weighted
from rrbayes.inference.importance import Goal, Pool, Sample, Target
from rrbayes.inference.mixture import Mixture, fit_mixture

PROBED = 64
MAX_SCOUTS = 8
FAR = 4.0
"""In spreads from the median. Nearer than this, the sampler's own diagnostics can be trusted."""
UNCOVERED = 0.002
"""A point is beyond the proposals' reach if it would have had this much of the weight."""
SWAY, FARTHEST = 20.0, 200.0
"""Between these distances, mass counts for more the further off it is, as it sways a mean more."""
NEGLIGIBLE = checks.MAX_UNSEEN / 10


class Probe(NamedTuple):
    points: np.ndarray
    log_density: np.ndarray
    values: np.ndarray
    log_ratio: np.ndarray
    """Of the mass about each point to that about the posterior draw that was moved there."""
    kind: np.ndarray
    """Points moved in one way share a number."""


class Explorer(Protocol):
    """What a model knows of its other modes."""

    def probe(self, points: np.ndarray, rng: np.random.Generator) -> Probe:
        """Each of a fixed set of moves, made from each of these posterior draws."""

    def jump(self, points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A `chains.Jump`."""

    def roughness(self, points: np.ndarray) -> np.ndarray:
        """Above 1, the density is too jagged for probes to weigh it."""

    def roughened(self, points: np.ndarray) -> np.ndarray:
        """The points moved well into that region."""


def sample(
    target: Target,
    centre: np.ndarray,
    root: np.ndarray,
    rng: np.random.Generator,
    goal: Goal,
    scouts: Mixture | None = None,
    explorer: Explorer | None = None,
) -> Sample:
    search = _Search(target, explorer, rng) if explorer else None
    drawn = importance.sample(target, centre, root, rng, scouts=scouts, goal=goal, search=search)
    if not drawn.diagnostics["failed"]:
        return drawn
    weights = importance.tempered(np.log(drawn.weights.clip(1e-300)), chains.CHAINS)
    starts = _some(drawn.points, weights, chains.CHAINS, rng)
    if search and search.rivals is not None:
        starts[:, : search.rivals.shape[1]] = search.rivals
    chained = chains.sample(target, starts, root, rng, goal, explorer.jump if explorer else None)
    if search:
        chained.diagnostics["unseen"] = search.missed_in_rough(chained)
        chained.diagnostics["failed"] = checks.any_failed(chained.diagnostics)
        for each in (drawn, chained):
            each.diagnostics["rough"] = float(np.mean(search.explorer.roughness(chained.points) > 1))
    return min(drawn, chained, key=lambda each: checks.shortfall(each.diagnostics))


@dataclass
class _Search:
    target: Target
    explorer: Explorer
    rng: np.random.Generator
    rivals: np.ndarray | None = None
    """Some points where mass was last found."""
    log_rough: float | None = None
    rough_share: float = 0.0
    rough: np.ndarray = field(init=False)
    """Draws from the rough region."""

    def __call__(self, drawn: Sample, pool: Pool) -> tuple[float, Mixture | None]:
        with np.errstate(all="ignore"):  # far-flung points overflow
            home = _some(drawn.points, drawn.weights, 1024, self.rng)
            unseen, scouts = self._probed(drawn, pool, home)
            if self.log_rough is None:
                self.log_rough, self.rough = self._annealed(home, pool.log_total)
            self.rough_share = min(1.0, np.exp(self.log_rough - pool.log_total))
        if (missed := self.missed_in_rough(drawn)) > checks.MAX_UNSEEN:
            self.rivals = self.rough[:, : chains.CHAINS // 8]
            scouts += [_scout(self.rough, np.zeros(self.rough.shape[1]), home)]
        found = Mixture(np.ones(len(scouts)), *map(np.array, zip(*scouts, strict=True))) if scouts else None
        return max(unseen, missed), found

    def missed_in_rough(self, drawn: Sample) -> float:
        """Annealing gives only the order of that region's mass, so a third of it counts as found."""
        if self.rough_share < NEGLIGIBLE:
            return self.rough_share
        found = drawn.weights @ (self.explorer.roughness(drawn.points) > 1)
        return float(self.rough_share - found) if found < self.rough_share / 3 else 0.0

    def _probed(
        self, drawn: Sample, pool: Pool, home: np.ndarray
    ) -> tuple[float, list[tuple[np.ndarray, np.ndarray]]]:
        """The most mass that one kind of move finds beyond the proposals' reach, and scouts for it."""
        probe = self.explorer.probe(home[:, :PROBED], self.rng)
        median, spread = (drawn.statistics[name][:, None] for name in ("median", "spread"))
        distance = weighted.in_spreads(np.abs(probe.values - median), spread).max(axis=0)
        beyond = np.isfinite(probe.log_ratio) & (distance > FAR) & (probe.log_ratio > -30)
        weights = np.exp(probe.log_density[beyond] - pool.log_total) / pool.mass_at(
            probe.points.compress(beyond, 1)
        )
        beyond[beyond] = weights > UNCOVERED
        if not beyond.any():
            return 0.0, []
        points, kind = probe.points[:, beyond], probe.kind[beyond]
        log_mass = probe.log_ratio[beyond] + np.log(distance[beyond].clip(SWAY, FARTHEST) / SWAY / PROBED)
        masses = np.bincount(kind, np.exp(log_mass.clip(max=100)))
        worst = [each for each in np.argsort(-masses)[:MAX_SCOUTS] if masses[each] > checks.MAX_UNSEEN / 3]
        if worst:
            self.rivals = _some(points, importance.tempered(log_mass, 16), chains.CHAINS // 8, self.rng)
        scouts = [_scout(points[:, kind == each], log_mass[kind == each], home) for each in worst]
        return float(masses.max() / (1 + masses.max())), scouts

    def _annealed(self, home: np.ndarray, log_total: float) -> tuple[float, np.ndarray]:
        def log_density(points: np.ndarray) -> np.ndarray:
            return np.where(self.explorer.roughness(points) > 1, self.target(points)[0], -np.inf)

        if np.median(self.explorer.roughness(home)) > 1:  # the sampler is there already
            return -np.inf, home
        start = fit_mixture(self.explorer.roughened(home), 1, self.rng)
        return annealing.log_mass(log_density, start, log_total + np.log(checks.MAX_UNSEEN), self.rng)


def _scout(points: np.ndarray, log_mass: np.ndarray, home: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A centre and a root: the shape of `home`, moved to the points and drawn out along the way."""
    weights = importance.tempered(log_mass, 8)
    centre = points @ weights
    way, deviations = centre - home.mean(axis=1), points - centre[:, None]
    scale = np.cov(home) + (deviations * weights) @ deviations.T / 4 + np.outer(way, way) / 9
    return centre, np.linalg.cholesky(scale + 1e-12 * np.eye(len(way)))


def _some(points: np.ndarray, weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    return points.take(rng.choice(len(weights), size, p=weights), axis=1)
