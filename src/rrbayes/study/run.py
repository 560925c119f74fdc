"""What all the scenarios of one build share, and the random streams that follow from its seed."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from rrbayes import defaults
from rrbayes.inference import streams
from rrbayes.study.parameters import Parameters, as_text

FULL_REPLICATES = 1000
MAX_REPLICATES = 1_000_000
MAX_ROWS = 1_000_000


class Replicated(Parameters):
    seed: int = Field(defaults.SEED, ge=0)
    replicates: int = Field(FULL_REPLICATES, ge=2, le=MAX_REPLICATES)


class Run(Replicated):
    method: Literal["bayes", "nuts"] = defaults.METHOD

    @property
    def shared(self) -> dict[str, int]:
        return {"seed": self.seed, "replicates": self.replicates}


class Simulation(Replicated):
    """A way to make data sets. Subclasses add its parameters."""

    STREAM_KEYS: ClassVar[tuple[str, ...]] = ("seed",)
    """The parameters whose values seed the streams. Changing the list changes every data set, so a new
    parameter stays off it, and all its values meet the same random numbers."""

    def identity(self) -> dict[str, object]:
        """What a replicate depends on, apart from its index."""
        return self.model_dump(mode="json", exclude={"replicates"})

    def generator(self, index: int, purpose: str) -> np.random.Generator:
        """An independent stream for each seed, scenario, replicate and purpose."""
        return streams.keyed(self.model_dump(mode="json", include=set(self.STREAM_KEYS)), index, purpose)


class Named(Parameters):
    """An estimator's settings."""

    @property
    def name(self) -> str:
        raise NotImplementedError


def by_name[Estimator: Named](estimators: Sequence[Estimator]) -> dict[str, Estimator]:
    """Each distinct estimator under its name, followed by whatever tells it from its namesakes."""
    named: dict[str, Estimator] = {}
    for estimator in estimators:
        namesakes = [_traits(other) for other in estimators if other.name == estimator.name]
        differences = [
            f"{trait}={as_text(value)}"
            for trait, value in _traits(estimator).items()
            if any(other.get(trait) != value for other in namesakes)
        ]
        name = ", ".join([estimator.name, *differences])
        while named.setdefault(name, estimator) != estimator:  # two classes may share a name too
            name += "*"
    return named


def _traits(estimator: Named) -> dict[str, object]:
    return estimator.values() | {"class": type(estimator).__name__}
