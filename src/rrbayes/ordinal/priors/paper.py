"""The ordinal paper's literal priors, and scouts for the places where they put mass far from the peak."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal

import numpy as np
from scipy import special

from rrbayes.inference.mixture import Mixture, fit_mixture
from rrbayes.inference.shared_scale import SharedScale
from rrbayes.inference.slope_prior import FAMILIES, Family
from rrbayes.ordinal import search
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.coordinates import Angular, Coordinates, Unrolled
from rrbayes.ordinal.group_sd import log_half
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import PROBIT
from rrbayes.ordinal.priors.default import DefaultPrior
from rrbayes.ordinal.scales import Anchored, Anchors
from rrbayes.ordinal.target import Prior, Start, Target

type SigmaFamily = Literal["uniform", "log_uniform", "half_normal", "half_cauchy", "precision"]

LAPLACE_RANGE = (0.001, 10.0)
SCALE_RANGE = (0.001, 1000.0)
MEAN_EXTRA_DF = 29.0

FUNNEL_END = 30_000.0
"""The longest standardized slope scouted: the paper's widest prior has 2% of its mass beyond it."""
FUNNEL_RUNGS = 9
FUNNEL_DEFICIT = 30.0
"""A funnel whose log likelihood is this far below the peak's holds no mass, for all its volume."""
CONFLICT = 25.0
"""A log prior this far below zero at the likelihood's peak may have a mode of its own elsewhere."""
PRIOR_DRAWS = 8192


@dataclass(frozen=True)
class PaperPrior:
    """Literal priors on the anchored scale, with one hyperparameter shared by the standardized slopes."""

    family: Family
    anchors: Anchors
    laplace: Literal["rate", "scale"] = "rate"
    cauchy_bound: float = SCALE_RANGE[1]
    scale: float | None = None
    """Of the slopes, in place of the paper's hyperprior or, for the normal family, its standard deviation."""
    sigma_prior: SigmaFamily = "uniform"

    @staticmethod
    def normal_sd(categories: int) -> float:
        return float(categories)

    @staticmethod
    def intercept_mean(categories: int) -> float:
        return (1 + categories) / 2

    @staticmethod
    def inner_cut_means(categories: int) -> np.ndarray:
        return np.arange(2, categories - 1) + 0.5

    @staticmethod
    def sigma_range(categories: int) -> tuple[float, float]:
        return categories / 1000, 10.0 * categories

    def sigma_scale(self, categories: int) -> float:
        """Of a half-normal or half-Cauchy. "precision" is the printed N(J/1000, 10J), as JAGS reads it."""
        return (10 * categories) ** -0.5 if self.sigma_prior == "precision" else 1.0

    @property
    def hyper_range(self) -> tuple[float, float]:
        ranges = {"laplace": LAPLACE_RANGE, "cauchy": (SCALE_RANGE[0], self.cauchy_bound)}
        return ranges.get(self.family, SCALE_RANGE)

    @property
    def reporting(self) -> Anchored:
        return Anchored(*self.anchors)

    def describe(self, data: Responses) -> str:
        size, (low, high) = data.categories, self.hyper_range
        slopes = {
            "normal": f"sd {self.normal_sd(size):g}",
            "laplace": f"one {self.laplace}, uniform from {low:g} to {high:g}",
        }.get(self.family, f"one scale, uniform from {low:g} to {high:g}")
        slopes += f", and 1 + exponential(mean {MEAN_EXTRA_DF:g}) df" * (self.family == "student_t")
        means = ", ".join(f"{mean:g}" for mean in (self.intercept_mean(size), *self.inner_cut_means(size)))
        return (
            f"{self.family} (paper) on the standardized slopes, with {slopes}\n"
            f"normal with sd {self.normal_sd(size):g} on the centred intercept and any inner cuts, "
            f"about {means}\n"
            "{} from {:g} to {:g} on sigma; outer cuts at {:g} and {:g}".format(
                self.sigma_prior, *self.sigma_range(size), *self.anchors
            )
        )

    def log_slope_density(self, standardized: np.ndarray, categories: int) -> np.ndarray:
        """The joint density of the standardized slopes, with the hyperparameters integrated out."""
        if self.family == "normal":
            sd = self.scale or self.normal_sd(categories)
            return PROBIT.log_density(standardized / sd).sum(axis=0) - len(standardized) * np.log(sd)
        return _shared(self, len(standardized)).log_density(standardized, np.zeros(len(standardized), int))

    def log_density(self, usual: Blocks, data: Responses) -> np.ndarray:
        categories, (mean, covariance) = data.categories, data.moments
        anchored = self.reporting.blocks(usual)
        slopes, inner, sigma = anchored["slopes"], anchored["cuts"][1:-1], anchored["sigma"][0]
        squares = (anchored["Intercept"][0] + mean @ slopes - self.intercept_mean(categories)) ** 2
        squares += ((inner - self.inner_cut_means(categories)[:, None]) ** 2).sum(axis=0)
        density = self.log_slope_density(slopes * np.sqrt(covariance.diagonal())[:, None], categories)
        density -= 0.5 * squares / self.normal_sd(categories) ** 2
        if self.sigma_prior == "log_uniform":
            density -= np.log(np.abs(sigma))
        elif self.sigma_prior != "uniform":
            density += log_half(self.sigma_prior, sigma / self.sigma_scale(categories))
        low, high = self.sigma_range(categories)
        return np.where((sigma > low) & (sigma < high), density, -np.inf)

    def log_jacobian(self, whitened: Blocks, data: Responses) -> np.ndarray:
        return -(data.layout.size + 1) * np.log(whitened.cuts[-1] - whitened.cuts[0])

    def finite_moments(self, data: Responses, unbounded: bool) -> np.ndarray:
        moments = 0 if unbounded and self.family in ("student_t", "cauchy") and data.covariates else 2
        return self.reporting.layout(data.layout).filled(2, Intercept=moments, slopes=moments)

    def start(self, data: Responses, rng: np.random.Generator) -> Start:
        peak = search.penalized_peak(data)
        axes = np.linalg.svd(data.split(peak.point).slopes[:, None])[0]
        system = Unrolled if self.sigma_prior == "log_uniform" else Angular
        start = Start.at(peak, system(data, axes) if data.covariates else Coordinates(data))
        funnel, rival = _funnel(self, start, peak.value), _near_prior(self, start, rng)
        return start._replace(scouts=funnel.joined(rival, 0.5) if funnel and rival else funnel or rival)

    def alternatives(self, data: Responses) -> dict[str, Prior]:
        others = {str(family): replace(self, family=family) for family in FAMILIES if family != self.family}
        default = DefaultPrior(self.family, anchors=self.anchors)
        return {f"{self.family} (this fit)": self, **others, "default": default}


@cache
def _shared(prior: PaperPrior, slopes: int) -> SharedScale:
    # Gauss-Legendre nodes on the log of the uniform hyperparameter. More slopes make a narrower peak.
    low, high = prior.hyper_range
    nodes, weights = special.roots_legendre(int(np.log(high / low) * (1.2 + 1.5 * np.sqrt(slopes))) + 4)
    values = low * (high / low) ** ((nodes + 1) / 2)
    weights = weights * values / (weights @ values)
    if prior.scale:
        values, weights = np.array([prior.scale]), np.ones(1)
    if prior.family == "laplace":
        scales = 1 / values if prior.laplace == "rate" and not prior.scale else values
        return SharedScale.of([lambda sizes: -sizes - np.log(2)], scales, weights, slopes)
    df = np.ones(1)
    if prior.family == "student_t":
        # Nodes on the cube root of the exponential's quantile crowd towards few degrees of freedom.
        nodes, df_weights = special.roots_sh_legendre(5)
        df, weights = 1 - MEAN_EXTRA_DF * np.log1p(-(nodes**3)), np.outer(3 * nodes**2 * df_weights, weights)
    log_density = partial(_log_t, df.repeat(len(values)))
    return SharedScale.of([log_density], np.tile(values, len(df)), weights.ravel(), slopes)


def _log_t(df: np.ndarray, z: np.ndarray) -> np.ndarray:
    return -(df + 1) / 2 * np.log1p(z**2 / df) - special.betaln(df / 2, 0.5) - np.log(df) / 2


def _funnel(prior: PaperPrior, start: Start, peak: float) -> Mixture | None:
    """Scouts for the far tail of the paper's heavy-tailed priors, or None if it cannot matter.

    As the anchored slopes grow, the middle categories empty and all the cuts close in on the covariates'
    mean. That funnel is thin in these coordinates and can be cut off from the peak, but the prior gives it
    a vast volume. Each rung of a ladder of slope lengths gets a component.
    """
    data, categories = start.coordinates.data, start.coordinates.data.categories
    if prior.family == "normal" or not data.covariates:
        return None
    low, high = prior.anchors
    lengths = 3 * (high - low) * (FUNNEL_END / (3 * (high - low))) ** np.linspace(0, 1, FUNNEL_RUNGS)
    tilts = np.minimum(prior.sigma_range(categories)[1] / 2 / lengths, 0.25)  # sigma over the slopes' length
    centres = np.zeros((data.layout.size, FUNNEL_RUNGS))
    slopes, cuts, *_ = data.split(centres)
    is_unrolled = isinstance(start.coordinates, Unrolled)
    slopes[0] = np.copysign(
        np.log(2 / tilts) + 2 if is_unrolled else np.pi / 2 - tilts, data.split(start.centre).slopes[0]
    )
    cuts[0] = (low - prior.intercept_mean(categories)) / lengths
    cuts[1:] = np.log((high - low) / (categories - 2) / lengths)
    midway = start.coordinates.parameters(centres[:, [FUNNEL_RUNGS // 2]])[0].columns(0)
    if data.log_likelihood(midway)[0] < peak - FUNNEL_DEFICIT:
        return None
    widths = np.linalg.norm(start.root, axis=1, keepdims=True).repeat(FUNNEL_RUNGS, axis=1)
    slopes, cuts, *_ = data.split(widths)
    slopes[0] = 2 if is_unrolled else 0.6 * tilts
    cuts[0] = prior.normal_sd(categories) / lengths
    cuts[1:] = 0.45 * np.sqrt(categories - 2)
    return Mixture(np.ones(FUNNEL_RUNGS), centres.T.copy(), np.array([*map(np.diag, widths.T)]))


def _near_prior(prior: PaperPrior, start: Start, rng: np.random.Generator) -> Mixture | None:
    """A scout among the best of many draws from the paper's prior, or None if prior and data agree.

    The likelihood has a floor. So a prior that is far from the data, as with anchors near 100, can win
    outright, and blame every answer on the device.
    """
    target, data = Target(prior, start.coordinates), start.coordinates.data
    p, categories = data.covariates, data.categories
    at_peak = data.unwhitened(start.coordinates.parameters(start.centre[:, None])[0])
    if prior.log_density(at_peak, data)[0] > -CONFLICT:
        return None
    sds = np.r_[prior.normal_sd(categories), [prior.scale or prior.normal_sd(categories)] * p]
    coefficients = sds[:, None] * rng.standard_normal((p + 1, PRIOR_DRAWS))
    cuts = np.sort(rng.uniform(*prior.anchors, (categories - 1, PRIOR_DRAWS)), axis=0)
    cuts[0], cuts[-1] = prior.anchors
    cuts -= prior.intercept_mean(categories) + coefficients[0]
    sigma = rng.uniform(*prior.sigma_range(categories), PRIOR_DRAWS)
    points = target.points(data.split(np.concatenate([coefficients[1:], cuts]) / sigma))
    with np.errstate(all="ignore"):
        best = np.argsort(-np.nan_to_num(target(points)[0], nan=-np.inf))[: PRIOR_DRAWS // 16]
    return fit_mixture(points.take(best, axis=1), 1, rng)
