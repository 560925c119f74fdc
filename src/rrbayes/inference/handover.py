"""When the fast engine hands a user's model over to NUTS."""

from collections.abc import Callable

from rrbayes.inference import importance
from rrbayes.inference.estimates import Posterior

USABLE_R_HAT = 1.05


def sample(
    method: str,
    fast: Callable[[], Posterior],
    nuts: Callable[[], Posterior],
    too_wide: bool,
    rescue: bool = True,
) -> tuple[Posterior, str, list[str]]:
    """The posterior, the method that gave it, and a note if that is not the method asked for.

    With `rescue`, NUTS is tried where importance sampling ends with too few effective draws. It is no help
    where only a far tail is imprecise, as chains explore that worse.
    """
    if method == "nuts":
        return nuts(), method, []
    if too_wide:
        return nuts(), "nuts", ["NUTS was used, as the parameters are too many for importance sampling."]
    first = fast()
    if rescue and first.diagnostics["ess"] < importance.MIN_EFFECTIVE_SIZE:
        second = nuts()
        checks = second.diagnostics
        if not checks["failed"] or (
            checks["r_hat"] < USABLE_R_HAT and checks["ess"] > first.diagnostics["ess"]
        ):
            return second, "nuts", ["NUTS was used, as importance sampling failed its diagnostics."]
    return first, method, []
