"""A fast path for the mixed logit, in which equal rows are one binomial count.

It works in float32 or, for counts large enough to multiply the rounding, in float64.
"""

import numpy as np

from rrbayes.inference.compiled import f32, inlined
from rrbayes.inference.elementary import exp32, exp64, log64, polynomial
from rrbayes.inference.lanes import Lanes, cast, load, where
from rrbayes.ordinal.groups import OWN, Rows

_LOG1P = np.polynomial.Chebyshev.interpolate(lambda x: np.log1p(x) / x, 8, [0, 1])
_COEFFICIENTS = tuple(f32(c) for c in _LOG1P.convert(kind=np.polynomial.Polynomial).coef[::-1])


@inlined
def log_likelihood(rows: Rows, group: int, eta: np.ndarray, shift: Lanes) -> Lanes:
    """Of a group whose rows have the log odds `eta + shift`."""
    first, total = rows.starts[group], cast(0, np.float64)
    for row in range(rows.starts[group + 1] - first):
        y, n, t = rows.chances[OWN, first + row, 1], rows.weights[first + row], load(eta, row) + shift
        if isinstance(eta[0, 0], f32):  # type: ignore[misc]
            odds = exp32(-abs(t))
            log1p = odds * polynomial(_COEFFICIENTS, odds)
        else:
            odds = exp64(-abs(t))
            log1p = where(odds > 1e-6, log64(1 + odds), odds - odds * odds / 2)
        total += where(t > 0, cast(y - n, eta.dtype), y) * t - n * log1p
    return total
