"""The two scales on which the model is reported.

Parameters are columns. The usual scale has the slopes, then the cuts, with the latent error's scale
fixed at 1. The anchored scale has an intercept, the slopes, the cuts and sigma, with the outer cuts
fixed at the anchors.
"""

import numpy as np

from rrbayes.inference.basis import Basis

type Anchors = tuple[float, float]


def from_whitened(slopes: np.ndarray, cuts: np.ndarray, basis: Basis) -> np.ndarray:
    slopes = basis.to_slopes @ slopes
    return np.concatenate([slopes, cuts + basis.centre @ slopes])


def to_reported(usual: np.ndarray, covariates: int, anchors: Anchors | None) -> np.ndarray:
    if anchors is None:
        return usual
    low, high = anchors
    reported = np.empty((len(usual) + 2, usual.shape[1]))
    reported[-1] = sigma = (high - low) / (usual[-1] - usual[covariates])
    reported[0] = intercept = low - sigma * usual[covariates]
    np.multiply(usual, sigma, out=reported[1:-1])
    reported[covariates + 2 : -2] += intercept
    reported[covariates + 1], reported[-2] = anchors
    return reported


def to_usual(reported: np.ndarray, covariates: int, anchors: Anchors | None) -> np.ndarray:
    if anchors is None:
        return reported
    usual = reported[1:-1].copy()
    usual[covariates:] -= reported[0]
    return usual / reported[-1]


def slopes_among_terms(covariates: int, anchors: Anchors | None) -> slice:
    return slice(covariates) if anchors is None else slice(1, covariates + 1)


def term_names(covariates: list[str], categories: int, anchors: Anchors | None) -> list[str]:
    terms = [*covariates, *(f"cut{j}" for j in range(1, categories))]
    return terms if anchors is None else ["Intercept", *terms, "sigma"]
