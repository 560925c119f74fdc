"""How the kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from rrbayes.inference.kernel_store import KernelStore, make_room_for_pytensor

make_room_for_pytensor()

f32 = np.float32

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
