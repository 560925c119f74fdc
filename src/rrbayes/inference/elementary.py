"""An exp and a log for `lanes`, which also let a loop vectorize where the C library's would not."""

import math
from typing import Any

import numpy as np

from rrbayes.inference import lanes
from rrbayes.inference.compiled import f32, inlined

_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(11, -1, -1))
_ATANH_SERIES = tuple(2 / k for k in range(21, 0, -2))


@inlined
def exp32(x: Any) -> Any:
    """exp(x) to a relative error of about 1e-6, levelling off beyond |x| = 80."""
    x = lanes.at_most(lanes.at_least(x, -80), 80)
    twos = lanes.floor(x * f32(1 / np.log(2)) + f32(0.5))
    r = x - twos * f32(np.log(2))
    series = f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720))
    return (f32(1) + r * (f32(1) + r * (f32(0.5) + r * (f32(1 / 6) + r * series)))) * lanes.two_to(twos)


@inlined
def exp64(x: Any) -> Any:
    """exp(x) to a relative error of about 1e-14, levelling off beyond |x| = 700."""
    x = lanes.at_most(lanes.at_least(x, -700), 700)
    twos = lanes.floor(x * (1 / np.log(2)) + 0.5)
    return polynomial(_EXP_SERIES, x - twos * np.log(2)) * lanes.two_to(twos)


@inlined
def log32(x: Any) -> Any:
    """log(x) for a positive normal float32, from its exponent bits and the series of atanh."""
    twos = lanes.twos_in(x * f32(np.sqrt(2)))
    s = (x - lanes.two_to(twos)) / (x + lanes.two_to(twos))
    s2 = s * s
    return twos * f32(np.log(2)) + s * (f32(2) + s2 * (f32(2 / 3) + s2 * (f32(2 / 5) + s2 * f32(2 / 7))))


@inlined
def log64(x: Any) -> Any:
    """As `log32`, for a positive normal float64."""
    twos = lanes.twos_in(x * np.sqrt(2))
    s = (x - lanes.two_to(twos)) / (x + lanes.two_to(twos))
    return twos * np.log(2) + s * polynomial(_ATANH_SERIES, s * s)


@inlined
def polynomial(coefficients: tuple[Any, ...], x: Any) -> Any:
    """From the highest power down."""
    value = coefficients[0] * x + coefficients[1]
    for coefficient in coefficients[2:]:
        value = value * x + coefficient
    return value
