"""With the groups' intercepts integrated out, the PyMC model states the fast engine's density."""

from dataclasses import replace

import numpy as np
import pytest
from ordinal.examples import binomial
from scipy import special

from rrbayes.inference import newton
from rrbayes.inference.slope_prior import SlopePrior
from rrbayes.ordinal import pymc_model
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.group_sd import GroupSdPrior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LOGIT, PROBIT
from rrbayes.ordinal.priors import DefaultPrior, MixedPrior

# The first two groups are alike, so the fast engine keeps one of them.
COUNTS = [10, 30, 10, 30, 20, 70], [1, 2, 1, 2, 0, 3], [3, 2, 3, 2, 1, 4], np.repeat([0, 1, 2], 2)
ANSWERS = [0, 2, 0, 2, 1, 2]
ORDINAL = Responses(
    np.c_[COUNTS[0]] * 1.0, Device.forced(0.7, 3).chances(ANSWERS), np.ones(6), PROBIT, COUNTS[3]
)
FIXED = SlopePrior("laplace", 2.0, adapts=False)


@pytest.mark.parametrize(
    ("data", "prior", "centred"),
    [
        (binomial(*COUNTS), MixedPrior(slopes=FIXED), True),
        (ORDINAL, DefaultPrior(adapts=False), True),
        (replace(ORDINAL, chances=np.eye(3)[ANSWERS], link=LOGIT), DefaultPrior(adapts=False), False),
        (binomial(*COUNTS), MixedPrior(True, GroupSdPrior("uniform")), False),
        (
            binomial(*COUNTS, through_origin=True),
            MixedPrior(False, GroupSdPrior("half_cauchy"), FIXED),
            False,
        ),
    ],
)
def test_integrating_out_the_intercepts_gives_the_fast_density(data, prior, centred):
    model = pymc_model.build(data, prior, centred)
    outputs = [model.logp(), *model.replace_rvs_by_values([model["parameters"]])]
    evaluate = model.compile_fn(outputs, inputs=model.value_vars, mode="FAST_COMPILE")
    start, effects = model.initial_point(), model.value_vars[-1].name
    del start[effects]
    ends = np.cumsum([value.size for value in start.values()])[:-1]

    def at(vector, intercepts=(0.0, 0.0, 0.0)):
        parts = zip(start.items(), np.split(vector, ends), strict=True)
        return evaluate({name: value + part for (name, value), part in parts} | {effects: intercepts})

    def whitened(vectors):
        return np.linalg.solve(data.to_usual.stacked(), np.transpose([at(each)[1] for each in vectors.T]))

    differences = []
    for vector in np.random.default_rng(0).normal(0, 0.25, (3, data.layout.size)):
        # Given the rest, the intercepts are independent: three integrals, each along one axis.
        sums = [
            special.logsumexp([at(vector, u * axis)[0] for u in np.linspace(-12, 12, 61)])
            for axis in np.eye(3)
        ]
        point, jacobian = newton.linearized(whitened, vector)
        column = data.split(point[:, None])
        fast = prior.log_density(data.unwhitened(column), data) + prior.log_jacobian(column, data)
        fast += data.log_likelihood(data.split(point))[0] + np.linalg.slogdet(jacobian)[1]
        differences.append(sum(sums) - 2 * at(vector)[0] - fast)
    assert np.ptp(differences) < 2e-3
