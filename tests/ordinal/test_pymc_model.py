from dataclasses import replace

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from ordinal.examples import errors, simulated
from pymc.logprob.basic import conditional_logp
from pytensor.graph import vectorize_graph
from scipy import integrate, stats

from rrbayes.inference import newton, pymc_slopes
from rrbayes.inference.slope_prior import FAMILIES
from rrbayes.ordinal import posterior, pymc_model
from rrbayes.ordinal.coordinates import Hyperbolic
from rrbayes.ordinal.priors import DefaultPrior, PaperPrior
from rrbayes.ordinal.target import Target

ANCHORS = (1.5, 3.5)
# Interpreting a graph a few times is quicker than compiling it.
INTERPRETED = {"mode": "FAST_COMPILE", "on_unused_input": "ignore"}


def example(g=2 / 3, link="probit", slopes=(1.0, -0.5)):
    data = simulated(0, n=60, slopes=slopes, cuts=(-1, 0, 1), g=g, link=link)
    correlated = 5 + data.x.cumsum(axis=1) * 3
    return replace(data, x=correlated, weights=1.0 + np.arange(60) % 3)


def whitened(usual, data):
    return data.split(np.linalg.solve(data.to_usual.stacked(), usual))


@pytest.mark.parametrize(
    ("prior", "data"),
    [
        *((DefaultPrior(family, 2.0, adapts=False), example()) for family in FAMILIES),
        (DefaultPrior(adapts=False, anchors=ANCHORS), example(g=1, link="logit")),
        (DefaultPrior(stats.skewnorm(3, 0.2, 0.5), 1.0, adapts=False), example()),
        (DefaultPrior(), example(g=1, slopes=())),
        (DefaultPrior(adapts=False), replace(example(), evaded=np.random.default_rng(0).random((60, 4)))),
        (PaperPrior("normal", ANCHORS), example(link="logit")),
        (PaperPrior("normal", ANCHORS), example(g=1)),
        *((DefaultPrior(adapts=False), example(g=1 - 1e-9, link=link)) for link in ("probit", "logit")),
    ],
)
def test_pymc_and_the_fast_engine_have_one_density(prior, data):
    model = pymc_model.build(data, prior)
    outputs = [model.logp(), *model.replace_rvs_by_values([model["parameters"], model["answers"]])]
    evaluate = model.compile_fn(outputs, inputs=model.value_vars, **INTERPRETED)
    start = model.initial_point()
    ends = np.cumsum([value.size for value in start.values()])[:-1]
    target = Target(prior, Hyperbolic(data))

    def at(vector):
        parts = zip(start.items(), np.split(vector, ends), strict=True)
        return evaluate({name: value + part.reshape(value.shape) for (name, value), part in parts})

    def coordinates(vectors):
        return target.points(whitened(np.transpose([at(vector)[1] for vector in vectors.T]), data))

    differences = []
    for vector in np.random.default_rng(0).normal(0, 0.7, (4, data.layout.size)):
        log_density, usual, log_likelihood = at(vector)
        assert log_likelihood == pytest.approx(data.log_likelihood(whitened(usual, data))[0])
        fast, reported = target(coordinates(vector[:, None]))
        assert reported[:, 0] == pytest.approx(prior.reporting.terms(data.split(usual)))
        log_jacobian = np.linalg.slogdet(newton.jacobian(coordinates, vector))[1]
        differences.append(fast[0] + log_jacobian - log_density)
    assert np.ptp(differences) < 0.01


@pytest.mark.parametrize(
    "prior",
    [
        *(PaperPrior(family, ANCHORS) for family in FAMILIES[1:]),
        PaperPrior("laplace", ANCHORS, laplace="scale"),
        PaperPrior("cauchy", ANCHORS, cauchy_bound=10),
    ],
)
def test_integrating_pymcs_hyperpriors_gives_the_fast_engines_prior(prior):
    model = pymc_model.build(example(), prior)
    variables = [model[name] for name in ("slopes", "hyper", "extra_df") if name in model.named_vars]
    values = [variable.type() for variable in variables]
    joint = sum(term.sum() for term in conditional_logp(dict(zip(variables, values, strict=True))).values())
    # Midpoints on the logarithms of the hyperparameters.
    edges = [np.linspace(*np.log(prior.hyper_range), 301), np.linspace(-8, 6.5, 41)][: len(values) - 1]
    logs = [axis.ravel() for axis in np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in edges))]
    slopes = np.array([2.9, -1.4])
    given = [slopes, *np.exp(logs)]
    heights = vectorize_graph(joint, dict(zip(values, map(pt.as_tensor, given), strict=True)))
    total = np.exp(heights.eval(mode="FAST_COMPILE") + sum(logs)).sum() * np.prod(
        [e[1] - e[0] for e in edges]
    )
    assert np.log(total) == pytest.approx(prior.log_slope_density(slopes[:, None], 4)[0], abs=0.02)


@pytest.mark.parametrize("family", FAMILIES)
def test_integrating_pymcs_growth_gives_the_fast_engines_prior(family):
    data = example(slopes=(1, -0.5, 0))
    stated = DefaultPrior(family).stated(replace(data, x=np.column_stack([data.x[:, :2], data.x[:, 2] > 5])))
    assert len(stated.scales) == 2
    with pm.Model() as model:
        pymc_slopes.standardized(stated)
    joint = model.compile_fn(model.logp(jacobian=False), **INTERPRETED)
    growth = np.geomspace(1 + 1e-6, 40 - 1e-6, 101)
    differences = []
    for slopes in np.array([[0.1, -0.2, 0.5], [1.5, 0.0, 0.1], [6.0, -3.0, 2.0]]):
        heights = [joint({"growth_interval__": np.log((g - 1) / (40 - g)), "slopes": slopes}) for g in growth]
        fast = stated.log_density(np.linalg.solve(stated.to_standardized, slopes)[:, None])[0]
        differences.append(np.log(integrate.simpson(np.exp(heights), x=growth)) - fast)
    assert np.ptp(differences) < 0.01


@pytest.mark.slow
def test_nuts_agrees_on_swapped_data_with_a_far_outlier():
    prior, rng = DefaultPrior(), np.random.default_rng(0)
    pymc_model.sample(simulated(0, n=50, g=1), prior, rng, tune=20, draws=20)
    data = simulated(1, n=150, g=1)
    data.x[data.chances[:, -1].argmax()] = 500
    compiled = len(pymc_model._compiled)
    drawn = pymc_model.sample(data, prior, rng)
    assert len(pymc_model._compiled) == compiled
    assert not drawn.diagnostics["failed"]
    assert errors(drawn, posterior.sample(data, prior, rng).statistics).abs().max().max() < 0.3
