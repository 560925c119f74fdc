"""Simulated surveys as they are in the field: clustered, weighted, and with respondents who evade."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from benchmarks.designs import CROSSWISE, ERRORS, FORCED, POPULATION, Design
from scipy import stats

import rrbayes as rb
from rrbayes import Device

POOL = 3
"""People are chosen from so many times as many."""


@dataclass(frozen=True)
class Field(Design):
    """The link holds over all clusters. The first covariate is a cluster's, and the last has no effect."""

    levels: tuple = ((0.55, 0), (0.45, 0.3))
    clusters: int = 0
    icc: float = 0
    strata: int = 1
    favoured: float = 1
    """How many times likelier a carrier is to be chosen. If not 1, chances also vary by chance."""
    among: int = 0
    """The clusters of a finite population, whose own figures are then the truth."""
    other_arm: Device | None = None
    evasion: float = 0
    evaders: str | None = None

    def description(self):
        parts = [f"{self.clusters} clusters, latent correlation {self.icc:g}"] * bool(self.clusters)
        parts += [f"out of {self.among}"] * bool(self.among) + [f"{self.strata} strata"] * (self.strata > 1)
        parts += [f"carriers chosen {self.favoured:g} times as often"] * (self.favoured != 1)
        parts += [f"{self.evasion:g} of {self.evaders} evade; second arm: {self.other_arm}"] * bool(
            self.evaders
        )
        shared = super().description()
        return {name: shared[name] for name in ("n", "Model", "Prevalence")} | {"Field": "; ".join(parts)}

    def survey(self, rng):
        if self.among:
            chosen = rng.choice(self.among, self.clusters, replace=False)
            people = self._population[self._population.cluster.isin(chosen)].reset_index(drop=True)
        else:
            people = self._drawn(self.n * (POOL if self.favoured != 1 else 1), self.clusters, rng)
        if self.favoured != 1:
            chances = np.where(people.truth > 0, self.favoured, 1) * rng.lognormal(0, 0.5, len(people))
            chances = (chances / chances.mean() / POOL).clip(0, 1)
            people = people.assign(weight=1 / chances)[rng.random(len(people)) < chances].reset_index(
                drop=True
            )
        people = people.assign(arm=np.arange(len(people)) // max(self.clusters, 1) % 2)
        device = self.device_of(people).with_evasion(self.evasion, self.evaders or "anyone")
        return people.assign(y=device.respond(people.truth, rng))

    def device_of(self, people):
        return (
            Device.by_label(people.arm, {0: self.device, 1: self.other_arm})
            if self.other_arm
            else self.device
        )

    @property
    def options(self):
        design = {"weights": "weight"} if self.favoured != 1 else {}
        design |= {"clusters": "cluster", "strata": "stratum"} if self.clusters else {}
        design |= {"population": self.among} if self.among else {}
        levels = range(len(self.shares) + 1)
        return {
            "link": self.link,
            "levels": levels,
            "evasion": self.evaders,
            "sampling": (design and rb.Sampling(**design)) or None,
        }

    @cached_property
    def truths(self):
        """By kind. The difference is in the highest category, between the factor's levels."""
        slopes, shares = self.true_slopes, self.shares
        people = self._population if self.among else self._people(POPULATION, np.random.default_rng(0))
        highest = ERRORS[self.link].sf(self.cuts[-1] - self._eta(people))
        if self.among:
            census = rb.fit_ordinal(
                self.formula, people.assign(y=people.truth), Device.direct(), method="ml", link=self.link
            )
            slopes, highest = census.summary().estimate[slopes.index], people.truth == len(shares)
            shares = np.bincount(people.truth)[1:] / len(people)
        return {
            "Prevalence": pd.Series(shares, range(1, len(shares) + 1)),
            "Slopes": slopes,
            "Difference": pd.Series(
                {len(shares): np.diff(pd.Series(highest).groupby(people.f).mean()).item()}
            ),
        } | ({"Evasion": pd.Series({"evasion": self.evasion})} if self.evaders else {})

    @cached_property
    def _population(self):
        return self._drawn(self.n // self.clusters * self.among, self.among, np.random.default_rng(1))

    def _drawn(self, n, clusters, rng):
        people, own = self._people(n, rng), rng.normal(size=n)
        if clusters:
            places, homes = np.arange(n) % clusters, np.arange(clusters) % self.strata
            # The strata are bands of something that explains half of a cluster's effect.
            known = stats.norm.ppf((homes + rng.random(clusters)) / self.strata)
            effects = (known + rng.normal(size=clusters)) / np.sqrt(2)
            own = np.sqrt(self.icc) * effects[places] + np.sqrt(1 - self.icc) * own
            people = people.assign(
                cluster=places, stratum=homes[places], x0=rng.normal(size=clusters)[places]
            )
        latent = self._eta(people) + ERRORS[self.link].ppf(stats.norm.cdf(own))
        return people.assign(truth=np.searchsorted(self.cuts, latent))


_SLOPES, _LOGIT = (0.25, -0.3, 0), {"link": "logit"}
_TRIANGULAR = {"other_arm": Device.triangular(0.15), "evaders": "carriers"}
_TWO_DICE = {"other_arm": Device.forced(0.45, 2), "evaders": "anyone"}
FIELDS = [
    Field("Villages", 1500, FORCED, (0.25,), _SLOPES, clusters=50, icc=0.2),
    Field("Few large clusters", 3200, Device.direct(2), (0.2,), _SLOPES, clusters=20, icc=0.15, **_LOGIT),
    Field(
        "Households, ordinal", 900, Device.forced(0.7, 4), (0.25, 0.15, 0.1), _SLOPES, clusters=300, icc=0.5
    ),
    Field("Informative weights", 1200, FORCED, (0.15,), _SLOPES, favoured=2.5, **_LOGIT),
    Field("Two per stratum", 4000, CROSSWISE, (0.2,), _SLOPES, clusters=32, strata=16, icc=0.1, favoured=0.5),
    Field("Rare, weighted", 2500, FORCED, (0.05,), _SLOPES, clusters=60, strata=6, icc=0.1, favoured=2),
    Field("Most of a population", 1600, FORCED, (0.3,), _SLOPES, clusters=40, among=50, icc=0.3),
    Field("Carriers evade", 1600, Device.triangular(0.75), (0.5,), _SLOPES, evasion=0.3, **_TRIANGULAR),
    Field(
        "Anyone evades", 2000, Device.forced(0.85, 2), (0.25,), _SLOPES, evasion=0.15, **_TWO_DICE, **_LOGIT
    ),
    Field("Few evade", 1000, Device.forced(0.85, 2), (0.15,), _SLOPES, evasion=0.03, **_TWO_DICE),
    Field(
        "Ordinal evasion",
        1500,
        Device.forced(0.85, 3),
        (0.25, 0.15),
        _SLOPES,
        other_arm=Device.forced(0.5, 3),
        evasion=0.2,
        evaders="anyone",
    ),
    Field(
        "All at once",
        3000,
        Device.triangular(0.75),
        (0.4,),
        _SLOPES,
        clusters=60,
        strata=4,
        icc=0.15,
        favoured=1.5,
        evasion=0.25,
        **_TRIANGULAR,
    ),
]
