"""The PyMC model states the same density as the fast engine."""

import numpy as np
import pytest
from scipy import special

from rrbayes.inference.slope_prior import SlopePrior
from rrbayes.mixed import pymc_model
from rrbayes.mixed.likelihood import Groups
from rrbayes.mixed.priors import MAX_SIGMA, MixedPrior


@pytest.mark.parametrize(
    ("prior", "centred"),
    [
        (MixedPrior(slopes=SlopePrior("laplace", 2.0, adapts=False)), True),
        (MixedPrior(True, "uniform"), False),
        (MixedPrior(sigma="half_cauchy", slopes=SlopePrior(scale=0.5, adapts=False)), False),
    ],
)
def test_integrating_out_the_intercepts_gives_the_fast_density(prior, centred):
    # The first two groups are alike, so the fast engine keeps one of them.
    x = np.column_stack([np.ones(6), [10, 30, 10, 30, 20, 70]])
    data = Groups.of(x, np.array([1, 2, 1, 2, 0, 3]), np.array([3, 2, 3, 2, 1, 4]), np.repeat([0, 1, 2], 2))
    model = pymc_model.build(data, prior, centred)
    log_density = model.compile_fn(model.logp(jacobian=False), mode="FAST_COMPILE")
    sigma_name, effects_name = (variable.name for variable in model.value_vars[-2:])
    grid = np.linspace(-8, 8, 33)

    def marginal(whitened, sigma):
        free = np.log(sigma) if prior.sigma == "half_normal" else special.logit(sigma / MAX_SIGMA)
        coefficients = {"whitened": whitened}
        if not prior.paper:
            standardized = np.linalg.solve(model["from_prior"].get_value(), whitened)
            coefficients = {"intercept": standardized[:1], "slopes": standardized[1:]}

        def at(effects):
            return log_density({**coefficients, sigma_name: free, effects_name: effects})

        # Given the rest, the intercepts are independent: three integrals, each along one axis.
        sums = [special.logsumexp([at(value * axis) for value in grid]) for axis in np.eye(3)]
        return sum(sums) - 2 * at(np.zeros(3))

    rng = np.random.default_rng(0)
    differences = []
    for sigma in (0.7, 1.2, 1.9):
        whitened = rng.normal(size=2)
        values = np.append(data.from_whitened @ whitened, sigma)[:, None]
        fast = data.log_likelihood(np.append(whitened, sigma))[0] + prior.log_density(values, data)[0]
        differences.append(marginal(whitened, sigma) - fast)
    assert np.ptp(differences) < 1e-3
