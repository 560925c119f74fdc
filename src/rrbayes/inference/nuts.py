"""NUTS by nutpie, with ArviZ's diagnostics. A model is compiled once and its data are swapped."""

import os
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
    trace: Any, variable: str, finite_moments: np.ndarray, watched: slice | list[int] = slice(None)
) -> Posterior:
    """The posterior of a vector `variable`. The diagnostics are those of its worst element."""
    values = trace.posterior[variable].to_numpy()
    chains, draws, terms = values.shape
    moving = values[:, :, np.ptp(values, axis=(0, 1)) > 0]  # a fixed term has nothing to diagnose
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
    pooled = np.ascontiguousarray(values.reshape(-1, terms).T)
    return Posterior(pooled, weights, finite_moments, diagnostics, watched, trace=trace)


def geweke(trace: Any, variable: str) -> np.ndarray:
    """Geweke's z for each chain (rows) and element: the mean of the first 10% against the last 50%."""
    values = trace.posterior[variable].to_numpy()
    draws = values.shape[1]
    first, last = values[:, : draws // 10], values[:, draws // 2 :]
    with np.errstate(all="ignore"):  # a fixed term has no score
        errors = [az.mcse(part[None], chain_axis=0, draw_axis=2) for part in (first, last)]
        scores = (first.mean(axis=1) - last.mean(axis=1)) / np.hypot(*errors)
    return np.where(np.ptp(values, axis=1) > 0, scores, np.nan)
