"""The other modes and shelves that a device creates, and moves that lead to them.

Any answer can be blamed on the device, so the likelihood levels off instead of vanishing:

- as the slopes grow into a step function, of either sign;
- as a category's prevalence nears zero, whatever the slopes;
- as one slope alone sends a rare level, or a few outlying rows, into an end category.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rrbayes.inference.thorough import Probe
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.target import Target

STRETCHES = np.array([2, 4, 8, 16, 40, 1 / 3, 1 / 9, -1, -3, -10])
EMPTYING = np.array([2.5, -2.5])
"""How far the cuts move, in standard deviations of the latent distribution."""
SHIFTS = np.array([-12.0, -3.0, 3.0, 12.0])
"""Of one slope or level, in standard deviations of the latent error."""
HOPELESS = -25.0
"""A move is dropped if its log ratio on the first few draws is further below this than chance explains."""
FIRST_TRIED = 4
STEP_LENGTH = 4.0
"""Slopes longer than this, in standard deviations of the latent error, are close to a step function."""


@dataclass(frozen=True)
class Moves:
    """A `thorough.Explorer`."""

    target: Target

    def probe(self, points: np.ndarray, rng: np.random.Generator) -> Probe:
        plan, start = self._plan, self.target(points)[0]

        def tried(kinds: np.ndarray, draws: int) -> Probe:
            kind, origin = kinds.repeat(draws), np.tile(np.arange(draws), len(kinds))
            stretch, emptying, shift, cell = plan[:, kind]
            jitter = np.exp(rng.uniform(-0.5, 0.5, (2, len(kind))))
            stretch = np.where(stretch == 1, 1, stretch * jitter[0])
            moved, log_jacobian = self._moved(
                points[:, origin], stretch, emptying * jitter[1], shift * jitter[1], cell.astype(int)
            )
            log_density, values = self.target(moved)
            return Probe(moved, log_density, values, log_density + log_jacobian - start[origin], kind)

        ratios = tried(np.arange(plan.shape[1]), FIRST_TRIED).log_ratio.reshape(-1, FIRST_TRIED)
        ratios = np.nan_to_num(ratios, nan=-1e9, neginf=-1e9)
        hopeful = ratios.max(axis=1) + np.ptp(ratios, axis=1).clip(max=50) > HOPELESS
        return tried(np.flatnonzero(hopeful), points.shape[1])

    def jump(self, points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        size: int = points.shape[1]
        kind = rng.choice(4, size, p=[0.45, 0.05, 0.1, 0.4])
        sizes = rng.standard_normal(size) * 10 ** rng.uniform(-1, 0.3, size)
        stretch = np.where(kind <= 1, np.exp(sizes) * (1 - 2 * kind), 1)
        cell = rng.integers(self._cells.shape[1], size=size)
        return self._moved(points, stretch, (kind == 2) * sizes, (kind == 3) * 4 * sizes, cell)

    def roughness(self, points: np.ndarray) -> np.ndarray:
        slopes = self.target.parameters(points)[0].slopes
        return np.linalg.norm(slopes, axis=0) / (STEP_LENGTH * self.target.data.link.noise_sd)

    def roughened(self, points: np.ndarray) -> np.ndarray:
        size = points.shape[1]
        stretch, none = 3 / self.roughness(points) * np.exp(np.linspace(-0.7, 0.7, size)), np.zeros(size)
        return self._moved(points, stretch, none, none, none.astype(int))[0]

    def _moved(
        self,
        points: np.ndarray,
        stretch: np.ndarray,
        emptying: np.ndarray,
        shift: np.ndarray,
        cell: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The points after a stretch that keeps the shares, a move of the cuts, and a shift of one cell."""
        link = self.target.data.link
        (slopes, cuts, group_sd, evasion), before = self.target.parameters(points)
        widening = link.widening(slopes, group_sd)
        growth = link.widening(slopes * stretch, group_sd) / widening
        steps = self._cells[:, cell] * (link.noise_sd * shift)
        cuts = (cuts + emptying * link.noise_sd * widening) * growth + steps[-1]
        moved = self.target.points(Blocks(slopes * stretch + steps[:-1], cuts, group_sd, evasion))
        log_jacobian = len(slopes) * np.log(np.abs(stretch)) + len(cuts) * np.log(growth)
        return moved, log_jacobian + before - self.target.parameters(moved)[1]

    @cached_property
    def _plan(self) -> np.ndarray:
        """For each move: its stretch, emptying, shift and cell."""
        moves = [(stretch, 0, 0, 0) for stretch in STRETCHES]
        moves += [(stretch, emptying, 0, 0) for stretch in (1, 4, 16) for emptying in EMPTYING]
        moves += [(1, 0, shift, cell) for cell in range(self._cells.shape[1]) for shift in SHIFTS]
        return np.array(moves, float).T

    @cached_property
    def _cells(self) -> np.ndarray:
        """Changes of the whitened slopes, and of all cuts, that each move one set of rows and no other."""
        data = self.target.data
        x, basis, p = data.x, data.basis, data.covariates
        indicator = basis.steps > 0
        slopes = list(np.diag(1 / np.where(indicator, basis.steps, basis.scale)))
        least = x.min(axis=0, initial=np.inf)
        intercepts = list(-np.where(indicator, least, basis.centre) * np.sum(slopes, axis=0))
        # A factor's base level is the rows that a run of exclusive indicators leaves out.
        runs: list[list[int]] = []
        taken = np.ones(len(x), bool)
        for column in np.flatnonzero(indicator).tolist():
            rows = x[:, column] > least[column]
            if not runs or (taken & rows).any():
                runs, taken = [*runs, []], np.zeros(len(x), bool)
            runs[-1].append(column)
            taken |= rows
        slopes += [-sum(slopes[column] for column in run) for run in runs]
        intercepts += [1 - sum(intercepts[column] for column in run) for run in runs]
        usual = np.reshape(slopes, (-1, p)).T
        return np.vstack([np.linalg.solve(basis.to_slopes, usual), -basis.centre @ usual - intercepts])
