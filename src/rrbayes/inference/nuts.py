"""NUTS by nutpie, with ArviZ's diagnostics. A model is compiled once and its data are swapped."""

import os
from collections.abc import Callable
from typing import Any

import arviz as az
import numpy as np
import nutpie

from rrbayes.inference import checks
from rrbayes.inference.estimates import Posterior


def compile_model(model: Any) -> Any:
    return nutpie.compile_pymc_model(model)


def run(
    compiled: Any,
    rng: np.random.Generator,
    data: dict[str, Any] | None = None,
    chains: int = 3,
    tune: int = 400,
    draws: int = 1000,
    **options: Any,
) -> Any:
    """The chains, as a DataTree. `data` replaces the model's `pm.Data` by name; `options` go to nutpie."""
    if data:
        compiled = compiled.with_data(**data)
    # A study's workers each have one core to themselves.
    cores = 1 if os.environ.get("RRBAYES_JOBS") == "1" else None
    options = {"cores": cores, "progress_bar": False, "save_warmup": False, **options}
    seed = int(rng.integers(2**63))
    trace = nutpie.sample(compiled, chains=chains, tune=tune, draws=draws, seed=seed, **options)
    # nutpie answers Ctrl-C by returning what it has, which must not pass for a result.
    sizes = trace.posterior.sizes if "posterior" in trace else {}
    if (sizes.get("chain"), sizes.get("draw")) != (chains, draws):
        raise KeyboardInterrupt
    return trace


def posterior(
    trace: Any,
    variable: str,
    terms_of: Callable[[np.ndarray], np.ndarray],
    finite_moments: np.ndarray,
    watched: slice | list[int] = slice(None),
) -> Posterior:
    """The posterior of the terms computed from a vector `variable`. The diagnostics are the worst term's."""
    chains, draws, size = trace.posterior[variable].shape
    parameters = np.ascontiguousarray(trace.posterior[variable].to_numpy().reshape(-1, size).T)
    terms = terms_of(parameters)
    moving = terms[np.ptp(terms, axis=1) > 0].T.reshape(chains, draws, -1)  # a fixed term has no diagnosis
    with np.errstate(all="ignore"):  # a stuck chain has no variance
        r_hat = float(np.max(az.rhat(moving)))
        effective = float(np.min([az.ess(moving), az.ess(moving, method="tail", prob=(0.05, 0.95))]))
    divergences = int(trace.sample_stats["diverging"].sum())
    diagnostics = {
        "draws": chains * draws,
        "chains": chains,
        "ess": effective,
        "r_hat": r_hat,
        "divergences": divergences,
        "extra_effort": False,
    }
    diagnostics["failed"] = checks.any_failed(diagnostics)
    weights = np.full(chains * draws, 1 / (chains * draws))
    return Posterior(terms, weights, finite_moments, diagnostics, None, parameters, watched, trace)


def geweke(by_chain: np.ndarray) -> np.ndarray:
    """Geweke's z for each term (rows) and chain: the mean of the first 10% against the last 50%."""
    values = by_chain.swapaxes(1, 2)
    draws = values.shape[1]
    first, last = values[:, : draws // 10], values[:, draws // 2 :]
    with np.errstate(all="ignore"):  # a fixed term has no score
        errors = [az.mcse(part[None], chain_axis=0, draw_axis=2) for part in (first, last)]
        scores = (first.mean(axis=1) - last.mean(axis=1)) / np.hypot(*errors)
    return np.where(np.ptp(values, axis=1) > 0, scores, np.nan)
