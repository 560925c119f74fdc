"""The priors. Both the fast engine and the PyMC model read their constants from here."""

from rrbayes.ordinal.priors.default import DefaultPrior
from rrbayes.ordinal.priors.mixed import MixedPrior
from rrbayes.ordinal.priors.paper import PaperPrior

__all__ = ["DefaultPrior", "MixedPrior", "PaperPrior"]
