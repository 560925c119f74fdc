"""Profile-likelihood intervals, for a maximum on a boundary, where Wald's do not exist.

The 95% interval of any quantity is its range over the region where the log likelihood is within 1.92 of
its maximum.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from rrbayes.inference import newton, weighted

type Quantity = Callable[[np.ndarray], np.ndarray]
"""One value for each column of parameters."""

DROP = weighted.WALD_MULTIPLE**2 / 2
NOTICEABLE = 0.05
"""A quantity depends on the boundary if leaving it moves the quantity by this many standard errors."""
RESTARTS = 4
REACH = 40.0
"""How far the search goes, in standard errors of the penalized fit."""


@dataclass(frozen=True)
class Region:
    objective: newton.Objective
    best: np.ndarray
    outward: np.ndarray
    """Orthonormal columns: the directions in which `best` has run away, or lies on an edge."""
    penalized: Callable[[], newton.Peak]
    """Finds a peak near `best` that is never on a boundary."""
    terms: Callable[[np.ndarray], np.ndarray]
    """The reported terms, for columns of parameters."""
    inflation: Callable[[Quantity], float] | None = None
    """A quantity's design effect, by which the log likelihood is divided (Rao and Scott's correction)."""

    @cached_property
    def inner(self) -> np.ndarray:
        """A point of the region that is well away from the boundary."""
        way = self._near - self.best
        return self._edge(self.best, self._near + 10 * way / (np.linalg.norm(way) + 1e-12), DROP / 2)

    def depends(self, change: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """Mark the quantities that need a profile, given their `change` from `best` to `inner`."""
        return ~(np.abs(change) <= NOTICEABLE * sd + 1e-12)

    def interval(self, quantity: Quantity) -> tuple[float, float]:
        """An end is infinite if nothing in the region holds the quantity back."""
        with np.errstate(all="ignore"):
            if self.inflation:
                factor = self.inflation(quantity)

                def flattened(point: np.ndarray) -> newton.Derivatives:
                    value, gradient, hessian = self.objective(point)
                    return value / factor, gradient / factor, hessian / factor

                corrected = replace(self, objective=flattened, penalized=lambda: self._peak, inflation=None)
                return corrected.interval(quantity)
            return -self._largest(lambda points: -quantity(points)), self._largest(quantity)

    @cached_property
    def _top(self) -> float:
        return self.objective(self.best)[0]

    @cached_property
    def _peak(self) -> newton.Peak:
        return self.penalized()

    @cached_property
    def _near(self) -> np.ndarray:
        return self.best + self.outward @ (self.outward.T @ (self._peak.point - self.best))

    def _holds(self, point: np.ndarray, drop: float = DROP + 1e-4) -> bool:
        return self.objective(point)[0] > self._top - drop

    def _edge(self, inside: np.ndarray, outside: np.ndarray, drop: float) -> np.ndarray:
        """The last point on the way between them whose log likelihood is within `drop` of the top."""
        for _ in range(30):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if self._holds(middle, drop) else (inside, middle)
        return inside

    def _largest(self, quantity: Quantity) -> float:
        points = [self.best]
        for point in (self.inner, self._edge(self.best, self._near, DROP)):
            # A climb that leaves the region is pulled back, and goes on from there.
            for _ in range(RESTARTS):
                if self._holds(climbed := self._climb(quantity, point)):
                    point = climbed
                    break
                point = self._edge(point, climbed, DROP)
            points.append(point)
        values = np.nan_to_num(quantity(np.transpose(points)), nan=-np.inf)
        ways = [point - self.inner for point in points]
        ways += [self.outward @ (self.outward.T @ way) for way in ways]
        endless = any(self._is_endless(quantity, *pair) for pair in zip(points * 2, ways, strict=True))
        return np.inf if endless else float(values.max())

    def _is_endless(self, quantity: Quantity, point: np.ndarray, way: np.ndarray) -> bool:
        """Whether the region is open that way, and the quantity goes on growing."""
        further = point[:, None] + way[:, None] * np.array([0, 3, 30])
        here, there, beyond = quantity(further)
        growing = np.linalg.norm(way) > 1 and beyond - there > 5 * (there - here) > 1e-6 * abs(here)
        return bool(growing and self._holds(further[:, 1], DROP + 0.05))

    def _climb(self, quantity: Quantity, start: np.ndarray) -> np.ndarray:
        from scipy import optimize

        root = newton.covariance_root(self._peak)

        def moved(steps: np.ndarray) -> np.ndarray:
            return quantity(start[:, None] + root @ steps)

        @lru_cache(maxsize=1)
        def slack(steps: bytes) -> tuple[float, np.ndarray]:
            value, gradient, _ = self.objective(start + root @ np.frombuffer(steps))
            return max(value - self._top + DROP, -1e6), gradient @ root

        origin = np.zeros(len(start))
        unit = np.linalg.norm(newton.jacobian(moved, origin))
        if not 0 < unit < np.inf:
            return start
        found = optimize.minimize(
            lambda steps: -moved(steps[:, None])[0] / unit,
            origin,
            jac=lambda steps: -newton.jacobian(moved, steps) / unit,
            method="SLSQP",
            bounds=optimize.Bounds(-REACH, REACH),
            constraints={
                "type": "ineq",
                "fun": lambda s: slack(s.tobytes())[0],
                "jac": lambda s: slack(s.tobytes())[1],
            },
            options={"ftol": 1e-7, "maxiter": 150},
        )
        return start + root @ found.x
