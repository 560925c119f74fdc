"""The likelihood in float64, with derivatives, accurate far into the tails.

A respondent's true category k has probability F(cut[k] - eta) - F(cut[k-1] - eta). The answer given
has probability `chances[k]` if the truth is k, so its probability is the sum over k of their products.
Rearranged, it is the chance for the category that eta falls in, plus or minus one tail of F for each
cut at which the chance changes. That form never subtracts two numbers close to 1.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rrbayes.inference.basis import Basis, moments
from rrbayes.inference.compiled import compiled, inlined
from rrbayes.inference.layout import Layout
from rrbayes.inference.newton import Derivatives
from rrbayes.ordinal.blocks import Blocks, layout_of
from rrbayes.ordinal.link import PROBIT, Link
from rrbayes.ordinal.quadrature import Groups

FAR_TAIL = 25.0


@dataclass(frozen=True)
class Responses:
    """One data set, as the likelihood sees it."""

    x: np.ndarray
    chances: np.ndarray
    """For each row, the probability of its answer under each true category."""
    weights: np.ndarray
    link: Link = PROBIT
    groups: np.ndarray | None = None
    """Each row's group, numbered from 0. The rows of a group share a normal random intercept."""
    through_origin: bool = False
    """A binary model with no intercept: its cut is 0, and no parameter."""

    @property
    def categories(self) -> int:
        return self.chances.shape[1]

    @property
    def covariates(self) -> int:
        return self.x.shape[1]

    @cached_property
    def layout(self) -> Layout:
        cuts = self.categories - 1 - self.through_origin
        return layout_of(self.covariates, cuts, int(self.groups is not None))

    def split(self, values: np.ndarray) -> Blocks:
        """Views of one vector of parameters, or of a column for each."""
        layout = self.layout
        return Blocks(values[layout["slopes"]], values[layout["cuts"]], values[layout["group_sd"]])

    def every_cut(self, parameters: Blocks) -> np.ndarray:
        return np.zeros_like(parameters.slopes[:1]) if self.through_origin else parameters.cuts

    def unwhitened(self, whitened: Blocks) -> Blocks:
        """The parameters on the usual scale."""
        slopes = self.basis.to_slopes @ whitened.slopes
        return Blocks(slopes, whitened.cuts + self.basis.centre @ slopes, whitened.group_sd)

    @cached_property
    def to_usual(self) -> Blocks:
        """`unwhitened`, as a matrix for each block."""
        return self.unwhitened(self.split(np.eye(self.layout.size)))

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        return moments(self.x, self.weights)

    @cached_property
    def packed(self) -> Groups:
        assert self.groups is not None
        x = np.column_stack([self.whitened, -np.ones((len(self.x), self.layout.sizes["cuts"]))])
        return Groups.of(x, self.weights * self.chances[:, 1], self.weights, self.groups)

    @cached_property
    def pooled(self) -> "Responses":
        """The same answers, with the groups ignored."""
        pooled = replace(self, groups=None)
        vars(pooled).update(basis=self.basis, whitened=self.whitened)  # as they would be, but for the wait
        return pooled

    @cached_property
    def is_direct(self) -> bool:
        """Whether each answer names its category, which makes the log likelihood concave."""
        return np.count_nonzero(self.chances) == len(self.chances)

    @cached_property
    def basis(self) -> Basis:
        if self.through_origin:  # with no intercept to absorb a shift, the centre must be 0
            return Basis.of(np.vstack([self.x, -self.x]), np.tile(self.weights, 2))
        return Basis.of(self.x, self.weights)

    @cached_property
    def whitened(self) -> np.ndarray:
        return self.basis.whiten(self.x)

    @cached_property
    def floor(self) -> float:
        """No answer is less likely than this, whatever the parameters."""
        return float(self.chances.min())

    @cached_property
    def rough_shares(self) -> np.ndarray:
        """The true categories' shares after a few steps of EM, kept above zero. For starting points."""
        shares = np.full(self.categories, 1 / self.categories)
        for _ in range(3):
            shares = shares * ((self.weights / (self.chances @ shares)) @ self.chances) + 0.5
            shares /= shares.sum()
        return shares

    @cached_property
    def middle_cut(self) -> int:
        """The index of the cut that splits the respondents most evenly."""
        return int(np.abs(self.rough_shares.cumsum()[:-1] - 0.5).argmin())

    def log_likelihood(self, whitened: Blocks, derivatives: bool = False) -> Derivatives:
        """Derivatives are in the order of `layout`."""
        if self.groups is not None:
            return self.packed.log_likelihood(whitened.stacked())
        slopes, cuts = np.ascontiguousarray(whitened.slopes), np.ascontiguousarray(self.every_cut(whitened))
        rows, free = (self.whitened, self.chances, self.weights), slice(self.layout.size)
        value, gradient, hessian = _log_likelihood(*rows, slopes, cuts, self.link.is_logit, derivatives)
        return value, gradient[free], hessian[free, free].copy() if self.through_origin else hessian


@inlined
def _tail(distance: float, log_unit: float, logit: bool) -> tuple[float, float, float]:
    """F(-distance) and the density there, in units of exp(log_unit), and the log density's rate of decay."""
    if logit:
        odds = math.exp(-distance)
        tail = (math.exp(-distance - log_unit) if log_unit else odds) / (1 + odds)
        return tail, tail / (1 + odds), (1 - odds) / (1 + odds)
    density = math.exp(-0.5 * distance * distance - log_unit) / math.sqrt(2 * math.pi)
    if distance < FAR_TAIL:
        return 0.5 * math.erfc(distance / math.sqrt(2)), density, distance
    u = 1 / (distance * distance)
    return density / distance * (1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u)))), density, distance


@compiled
def _log_likelihood(
    x: np.ndarray,
    chances: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    cuts: np.ndarray,
    logit: bool,
    derivatives: bool,
) -> Derivatives:
    p, size = len(slopes), len(slopes) + len(cuts)
    total, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
    active, first, second = np.empty(len(cuts), np.int64), np.empty(len(cuts)), np.empty(len(cuts))
    for row in range(len(x)):
        eta = 0.0
        for i in range(p):
            eta += x[row, i] * slopes[i]
        count, nearest, base = 0, np.inf, chances[row, 0]
        for j in range(len(cuts)):
            if chances[row, j] != chances[row, j + 1]:
                active[count] = j
                count += 1
                nearest = min(nearest, abs(cuts[j] - eta))
                if cuts[j] < eta:
                    base = chances[row, j + 1]
        log_unit = 0.0
        if base == 0 and nearest > FAR_TAIL:  # the probability itself would underflow
            log_unit = -nearest if logit else -0.5 * nearest * nearest
        probability = base
        for a in range(count):
            j = active[a]
            change, side = chances[row, j] - chances[row, j + 1], 1.0 if cuts[j] < eta else -1.0
            tail, density, decay = _tail(abs(cuts[j] - eta), log_unit, logit)
            probability += side * change * tail
            first[a], second[a] = change * density, side * decay
        if not probability > 0:
            return -np.inf, gradient, hessian
        weight = weights[row]
        total += weight * (math.log(probability) + log_unit)
        if not derivatives:
            continue
        first_sum = second_sum = 0.0
        for a in range(count):
            first[a] /= probability
            second[a] *= first[a]
            first_sum += first[a]
            second_sum += second[a]
        for i in range(p):
            gradient[i] -= weight * first_sum * x[row, i]
            factor = weight * (second_sum - first_sum * first_sum) * x[row, i]
            for k in range(i + 1):
                hessian[i, k] += factor * x[row, k]
        for a in range(count):
            j = p + active[a]
            gradient[j] += weight * first[a]
            hessian[j, j] += weight * second[a]
            for b in range(a + 1):
                hessian[j, p + active[b]] -= weight * first[a] * first[b]
            for i in range(p):
                hessian[j, i] += weight * (first[a] * first_sum - second[a]) * x[row, i]
    for i in range(size):
        for k in range(i):
            hessian[k, i] = hessian[i, k]
    return total, gradient, hessian
