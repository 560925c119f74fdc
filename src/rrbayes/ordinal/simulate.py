"""Simulated respondents: a latent score, the category it falls in, and the answer the device allows."""

from typing import NamedTuple

import numpy as np

from rrbayes.ordinal.device import Device


class Respondents(NamedTuple):
    x: np.ndarray
    latent: np.ndarray
    truths: np.ndarray
    """Categories count from 0, here and in `answers`."""
    answers: np.ndarray


def simulate(
    x: np.ndarray,
    intercept: float,
    slopes: np.ndarray,
    cuts: np.ndarray,
    noise: float,
    device: Device,
    rng: np.random.Generator,
) -> Respondents:
    latent = intercept + x @ slopes + noise * rng.standard_normal(len(x))
    truths = np.searchsorted(cuts, latent)
    return Respondents(x, latent, truths, device.respond(truths, rng))
