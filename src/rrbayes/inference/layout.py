"""Named blocks within a vector of parameters, so that nothing is sliced by position."""

from itertools import accumulate
from typing import Any

import numpy as np


class Layout:
    def __init__(self, **sizes: int) -> None:
        self.sizes, self.size = sizes, sum(sizes.values())
        ends = accumulate(sizes.values())
        self.places = {name: slice(end - sizes[name], end) for name, end in zip(sizes, ends, strict=True)}

    def __getitem__(self, name: str) -> slice:
        """Empty for a block that is not there."""
        return self.places.get(name, slice(0, 0))

    def filled(self, otherwise: Any, **values: Any) -> np.ndarray:
        """A vector with these values in their blocks."""
        vector = np.array([otherwise] * self.size)
        for name, value in values.items():
            vector[self[name]] = value
        return vector
