"""The choices and defaults that the library, the command and the notebooks share. It imports nothing slow."""

from typing import Final, Literal

type Method = Literal["bayes", "nuts", "ml"]
type LinkName = Literal["probit", "logit"]
type Family = Literal["normal", "laplace", "student_t", "cauchy"]
type Evaders = Literal["anyone", "carriers"]
type DeviceKind = Literal[
    "forced", "direct", "warner", "crosswise", "unrelated", "triangular", "mangat", "kuk", "matrix"
]

METHOD: Final = "bayes"
LINK: Final = "probit"
PRIOR: Final = "normal"
EVADERS: Final = "anyone"
SEED = 2024
"""Of the book, the notebooks and the command. A call in Python has its own."""
TRUTHFUL = 2 / 3
"""The first paper's, which the examples use too."""
SKIP_ROWS, HEADER_ROWS = 0, 1
POWER, ALPHA = 0.8, 0.05
COVARIATE: Final = "normal"
"""Of a planned survey."""
