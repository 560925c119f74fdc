"""Numba settings, and an exp and a log that vectorize where the C library's do not."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from rrbayes.inference.kernel_store import KernelStore, make_room_for_pytensor

make_room_for_pytensor()

f32 = np.float32
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(11, -1, -1))
_ATANH_SERIES = tuple(2 / k for k in range(21, 0, -2))

# Reordering lets sums vectorize; infinities and NaN keep their meaning.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}
_HELPER = {"error_model": "numpy", "fastmath": _FAST_MATH, "_nrt": False}


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use and keep the machine code on disk."""
    kernel = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy", fastmath=_FAST_MATH)(function)
    kernel._cache = KernelStore(function)  # as `cache=True` does with Numba's own
    return kernel


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile a helper into its callers' loops. It may not allocate, so it counts no references either."""
    return register_jitable(forceinline=True, **_HELPER)(function)


def called[F: Callable[..., Any]](function: F) -> F:
    """As `inlined`, for a helper too long to compile into each caller."""
    return register_jitable(**_HELPER)(function)


@inlined
def exp32(x: Any) -> Any:
    """exp(x) to a relative error of about 1e-6, levelling off beyond |x| = 80."""
    x = x if x > f32(-80) else f32(-80)
    x = x if x < f32(80) else f32(80)
    twos = np.floor(x * f32(1 / np.log(2)) + f32(0.5))
    r = x - twos * f32(np.log(2))
    series = f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720))
    series = f32(1) + r * (f32(1) + r * (f32(0.5) + r * (f32(1 / 6) + r * series)))
    return series * np.int32((np.int32(twos) + 127) << 23).view(np.float32)


@inlined
def exp64(x: Any) -> Any:
    """exp(x) to a relative error of about 1e-14, levelling off beyond |x| = 700."""
    x = x if x > -700 else -700.0
    x = x if x < 700 else 700.0
    twos = np.floor(x * (1 / np.log(2)) + 0.5)
    r, series = x - twos * np.log(2), 0.0
    for coefficient in _EXP_SERIES:
        series = series * r + coefficient
    return series * np.int64(np.int64(np.int32(twos) + 1023) << 52).view(np.float64)


@inlined
def log32(x: Any) -> Any:
    """log(x) for a positive normal float32, from its exponent bits and the series of atanh."""
    bits = f32(x).view(np.int32)
    twos = np.int32(
        np.int32(bits - 0x3F3504F3) >> 23
    )  # the constant is sqrt(1/2): it centres the mantissa on 1
    mantissa = np.int32(bits - (twos << 23)).view(np.float32)
    s = (mantissa - f32(1)) / (mantissa + f32(1))
    s2 = s * s
    return f32(twos) * f32(np.log(2)) + s * (f32(2) + s2 * (f32(2 / 3) + s2 * (f32(2 / 5) + s2 * f32(2 / 7))))


@inlined
def log64(x: Any) -> Any:
    """As `log32`, for a positive normal float64."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - 0x3FE6A09E667F3BCD) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)
    s, series = (mantissa - 1) / (mantissa + 1), 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (s * s) + coefficient
    return np.int32(twos) * np.log(2) + s * series
