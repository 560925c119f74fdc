"""A large simulated survey with 10 covariates and 5 categories."""

import numpy as np
import pandas as pd

COVARIATES = [f"x{k}" for k in range(1, 11)]
FORMULA = "y ~ " + " + ".join(COVARIATES)
CATEGORIES = 5


def survey(rows, device):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, len(COVARIATES)))
    latent = x @ np.linspace(-0.5, 0.5, len(COVARIATES)) + rng.normal(size=rows)
    truths = np.searchsorted(np.linspace(-1.5, 1.5, CATEGORIES - 1), latent)
    return pd.DataFrame(x, columns=COVARIATES).assign(y=device.respond(truths, rng))
