"""Ordinal regression under randomized response, and the random-intercept logit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rrbayes.data.files import read_survey
    from rrbayes.data.sampling import Sampling
    from rrbayes.ordinal.device import Device
    from rrbayes.study.planning import plan_survey
    from rrbayes.study.pooling import pool
    from rrbayes.study.results import Results
    from rrbayes.study.simulation import simulate
    from rrbayes.survey.api import fit_ordinal
    from rrbayes.survey.fit import OrdinalFit
    from rrbayes.survey.mixed_logit import fit_mixed_logit
    from rrbayes.survey.summary import Fit

__all__ = [
    "Device",
    "Fit",
    "OrdinalFit",
    "Results",
    "Sampling",
    "fit_mixed_logit",
    "fit_ordinal",
    "plan_survey",
    "pool",
    "read_survey",
    "simulate",
]

# Imported on first use, so that `rrbayes --help` does not wait for Numba and pandas.
_HOMES = {
    "Device": "ordinal.device",
    "Fit": "survey.summary",
    "OrdinalFit": "survey.fit",
    "Results": "study.results",
    "Sampling": "data.sampling",
    "fit_mixed_logit": "survey.mixed_logit",
    "fit_ordinal": "survey.api",
    "plan_survey": "study.planning",
    "pool": "study.pooling",
    "read_survey": "data.files",
    "simulate": "study.simulation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rrbayes' has no attribute {name!r}")
    return getattr(import_module(f"rrbayes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
