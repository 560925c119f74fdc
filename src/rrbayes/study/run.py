"""What all the scenarios of one build share, and the random streams that follow from its seed."""

from typing import Literal

import numpy as np
from pydantic import Field

from rrbayes.study.fingerprint import digest
from rrbayes.study.parameters import Parameters

FULL_REPLICATES = 1000
MAX_REPLICATES = 1_000_000
MAX_ROWS = 1_000_000


class Replicated(Parameters):
    seed: int = Field(2024, ge=0)
    replicates: int = Field(FULL_REPLICATES, ge=2, le=MAX_REPLICATES)


class Run(Replicated):
    method: Literal["bayes", "nuts"] = "bayes"

    @property
    def shared(self) -> dict[str, int]:
        return {"seed": self.seed, "replicates": self.replicates}


class Simulation(Replicated):
    """A way to make data sets. Subclasses add its parameters."""

    def identity(self) -> dict[str, object]:
        """What a replicate depends on, apart from its index."""
        return self.model_dump(mode="json", exclude={"replicates"})

    def generator(self, index: int, purpose: str) -> np.random.Generator:
        """An independent stream for each seed, scenario, replicate and purpose."""
        return np.random.default_rng(int(digest(self.identity(), int(index), purpose), 16))
