"""The simulated surveys of the calibration benchmark, each with its true values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import optimize, stats

from rrbayes import Device

ERRORS = {"probit": stats.norm, "logit": stats.logistic}
POPULATION = 400_000
FORCED, CROSSWISE, WARNER = Device.forced(2 / 3, 2), Device.crosswise(0.25), Device.warner(0.7)
UNRELATED = Device.unrelated(0.7, 0.25)
REGIONS = {0.35: 0, 0.25: 0.3, 0.2: -0.2, 0.12: 0, 0.08: 0.4}
RARE = {0.5: 0, 0.3: 0.2, 0.14: -0.3, 0.04: 0.6, 0.015: -0.5, 0.005: 0}
"""Each level's share, and its effect."""


@dataclass(frozen=True)
class Design:
    name: str
    n: int
    device: Device | None
    shares: tuple
    """Of the true categories above the lowest."""
    slopes: tuple
    levels: tuple = ()
    """A factor's shares and effects."""
    link: str = "probit"
    covariates: str = "normal"
    groups: int = 0
    sigma: float = 0
    held_out: bool = False
    """Not looked at until the prior was chosen."""

    @property
    def formula(self):
        return "y ~ " + " + ".join([f"x{k}" for k in range(len(self.slopes))] + ["f"] * bool(self.levels))

    @property
    def true_slopes(self):
        numbers = {f"x{k}": slope for k, slope in enumerate(self.slopes)}
        return pd.Series(
            numbers | {f"f[T.L{k:02}]": e for k, (_, e) in enumerate(self.levels) if k}, dtype=float
        )

    @cached_property
    def cuts(self):
        rng = np.random.default_rng(0)
        eta = self._eta(self._people(POPULATION, rng))
        if self.device:  # a mixed logit's shares are those of an average group
            eta += self.sigma * rng.normal(size=POPULATION)
        above = np.cumsum(self.shares[::-1])[::-1]
        return np.array(
            [optimize.brentq(lambda c, s=s: ERRORS[self.link].sf(c - eta).mean() - s, -50, 50) for s in above]
        )

    def description(self):
        parts = [str(self.device)] * bool(self.device) + [
            f"{self.groups} groups, sigma {self.sigma:g}"
        ] * bool(self.groups)
        model = "; ".join(parts)
        factor = f"; {len(self.levels)} levels, the rarest {min(self.levels)[0]:.1%}" if self.levels else ""
        return {
            "n": f"{self.n:,}",
            "Model": f"{self.link}; {model}",
            "Prevalence": ", ".join(f"{share:g}" for share in self.shares),
            "Terms": len(self.true_slopes),
            "Largest slope": f"{self.true_slopes.abs().max():.2g}",
            "Covariates": self.covariates + factor,
        }

    def survey(self, rng):
        people = self._people(self.n, rng)
        latent = self._eta(people) + ERRORS[self.link].rvs(size=self.n, random_state=rng)
        if self.groups:
            people["group"] = np.arange(self.n) % self.groups
            people["intercept"] = self.sigma * rng.normal(size=self.groups)[people["group"]]
            latent += people["intercept"].to_numpy()
        truths = np.searchsorted(self.cuts, latent)
        return people.assign(y=self.device.respond(truths, rng) if self.device else truths)

    def true_effects(self, people):
        """On the highest category, averaged over these people and over all groups."""
        z = stats.norm.ppf((np.arange(200) + 0.5) / 200) if self.groups else np.zeros(1)
        cut = self.cuts[-1] + self.sigma * z[:, None]
        error, eta, effects = ERRORS[self.link], self._eta(people) - cut, {}
        for k, slope in enumerate(self.slopes):
            effects[f"x{k}"] = slope * error.pdf(eta).mean()
        if self.levels:
            base = self._eta(people.assign(f="L00")) - cut
            for k, (_, effect) in list(enumerate(self.levels))[1:]:
                effects[f"f: L00 to L{k:02}"] = (error.cdf(base + effect) - error.cdf(base)).mean()
        return pd.Series(effects, dtype=float)

    def _people(self, n, rng):
        x = rng.normal(size=(n, len(self.slopes)))
        if self.covariates == "skewed":
            x = rng.exponential(size=x.shape) - 1
        elif self.covariates == "uniform":
            x = rng.uniform(-np.sqrt(3), np.sqrt(3), x.shape)
        elif self.covariates == "correlated":
            x = (x + rng.normal(size=(n, 1))) / np.sqrt(2)
        elif self.covariates == "square":  # of an age, both standardized
            age = rng.uniform(18, 80, n)
            x[:, 0], x[:, 1] = (age - 49) / 17.9, (age**2 - 2721) / 1777
        people = pd.DataFrame(x).add_prefix("x")
        if self.levels:  # in fixed numbers, so that every level is in every survey
            places = np.searchsorted(np.cumsum([share for share, _ in self.levels]), (np.arange(n) + 0.5) / n)
            people["f"] = rng.permutation(np.array([f"L{k:02}" for k in range(len(self.levels))])[places])
        return people

    def _eta(self, people):
        eta = people.filter(like="x").to_numpy() @ np.array(self.slopes, float)
        effects = {f"L{k:02}": effect for k, (_, effect) in enumerate(self.levels)}
        return eta + people["f"].map(effects).to_numpy(float) if self.levels else eta


def _lone(slope, terms):
    return (slope,) + (0,) * (terms - 1)


def _weak(size, terms):
    return tuple(size * np.linspace(-1.7, 1.7, terms))


def _many_levels(count):
    shares = 1 / np.arange(1, count + 1)
    return tuple(zip(shares / shares.sum(), 0.4 * np.sin(np.arange(count)), strict=True))


def _forced(categories):
    return Device.forced(2 / 3, categories)


_REGIONS, _RARE = tuple(REGIONS.items()), tuple(RARE.items())
_LOGIT, _ASIDE = {"link": "logit"}, {"held_out": True}
DESIGNS = [
    Design("Rare outcome", 1000, FORCED, (0.05,), (0.3, 0.3, 0, 0), **_LOGIT),
    Design("Very rare outcome", 2000, FORCED, (0.02,), (0.2, 0)),
    Design("Very rare, unrelated", 5000, UNRELATED, (0.02,), (0.3, -0.15, 0), covariates="skewed"),
    Design("Tiny", 50, FORCED, (0.3,), (0.5,)),
    Design("Tiny, no effect", 50, WARNER, (0.5,), (0, 0)),
    Design("Weak device", 300, Device.warner(0.6), (0.3,), (0.3,), covariates="skewed"),
    Design("Regions", 1000, CROSSWISE, (0.2,), (0.3, 0.2), _REGIONS, **_LOGIT),
    Design("Rare levels", 1000, CROSSWISE, (0.2,), (0.3,), _RARE),
    Design("One among 10", 1000, FORCED, (0.2,), _lone(0.5, 10)),
    Design("One among 40", 2000, FORCED, (0.3,), _lone(0.4, 40)),
    Design("20 weak", 500, _forced(3), (0.3, 0.2), _weak(0.13, 20)),
    Design("20 null", 600, CROSSWISE, (0.15,), (0,) * 20),
    Design("25 levels", 3000, UNRELATED, (0.15,), (0.25,), _many_levels(25)),
    Design("The paper's", 125, _forced(3), (0.25, 0.28), (5.8,), covariates="uniform"),
    Design("Strong", 400, WARNER, (0.4,), (1, -0.5, 0)),
    Design("12 strong", 600, FORCED, (0.3,), _weak(0.4, 12)),
    Design("One strong among 12", 800, FORCED, (0.3,), _lone(1.5, 12)),
    Design("Age and its square", 1200, FORCED, (0.25,), (1.1, -1.2, 0.2), covariates="square"),
    Design("Mixed, 10 terms", 100, None, (0.4,), _weak(0.3, 10), groups=20, sigma=1, **_LOGIT),
    Design("Mixed, small", 50, None, (0.75,), (0.4,), groups=10, sigma=1, **_LOGIT),
    Design("Mixed, wide", 600, None, (0.1,), (1.5, 0, 0), groups=100, sigma=3, **_LOGIT),
    Design("Rare, crosswise", 1500, Device.crosswise(0.2), (0.05,), (0.25, 0, -0.1), **_ASIDE),
    Design("Very rare, small", 500, UNRELATED, (0.02,), (0.3,), **_LOGIT, **_ASIDE),
    Design("Small, ordinal", 80, _forced(4), (0.25, 0.15, 0.1), (0.4, 0, -0.2), **_ASIDE),
    Design("Large, Warner", 5000, WARNER, (0.1,), (0.2, -0.1), _RARE, **_LOGIT, **_ASIDE),
    Design("Correlated", 800, FORCED, (0.5,), (0.4, -0.3, 0.2, 0, 0, 0), covariates="correlated", **_ASIDE),
    Design("One among 20", 1200, UNRELATED, (0.1,), _lone(0.8, 20), **_LOGIT, **_ASIDE),
    Design("40 mixed terms", 2500, FORCED, (0.25,), _weak(0.1, 21), _many_levels(20)),
    Design(
        "The paper's, two", 175, _forced(4), (0.24, 0.17, 0.25), (5.8, 2.9), covariates="uniform", **_ASIDE
    ),
    Design("12 null, Warner", 1000, WARNER, (0.25,), (0,) * 12, **_LOGIT, **_ASIDE),
    Design("8 weak, small", 200, UNRELATED, (0.35,), _weak(0.15, 8), covariates="skewed", **_ASIDE),
    Design("10 weak and regions", 900, UNRELATED, (0.3,), _weak(0.1, 10), _REGIONS, **_ASIDE),
    Design("Mixed, rare levels", 400, None, (0.15,), (0.5,), _RARE, groups=40, sigma=0.5, **_LOGIT, **_ASIDE),
    Design("Schools", 1200, _forced(3), (0.25, 0.15), (0.3, 0, -0.2), groups=40, sigma=0.4, **_ASIDE),
    Design("Four items, rare", 2000, CROSSWISE, (0.1,), (0.4, 0), groups=500, sigma=1.5, **_LOGIT, **_ASIDE),
    Design("Six sites", 900, UNRELATED, (0.2,), (0.3,), _REGIONS, groups=6, sigma=0.25, **_ASIDE),
    Design("Pairs, Warner", 600, WARNER, (0.3,), (0.3, 0), groups=300, sigma=0.5, **_ASIDE),
    Design("Groups far apart", 600, _forced(4), (0.2, 0.2, 0.25), (1, -0.3), groups=100, sigma=2, **_ASIDE),
]
