from dataclasses import replace

import numpy as np
import pytest
from ordinal.examples import simulated
from scipy import integrate, stats

from rrbayes.ordinal import posterior
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LINKS
from rrbayes.ordinal.priors import DefaultPrior, PaperPrior

ANCHORS = (3.7, 6.2)
SLOPES = [[0.05], [2.9], [400.0], [2.9, -1.4], [0.3, 30.0], [3.0, 1.5, 1.5, 0.7, -0.7, 0.1]]


def over_uniform(density, low, high):
    """The mean of `density` over a uniform hyperparameter, integrated on its logarithm."""
    limits = np.log([low, high])
    total = integrate.quad(lambda u: density(np.exp(u)) * np.exp(u), *limits, epsabs=0, epsrel=1e-5)[0]
    return total / (high - low)


def log_density(prior, slopes):
    return prior.log_slope_density(np.array(slopes)[:, None], 3)[0]


@pytest.mark.parametrize("slopes", SLOPES)
def test_laplace_and_cauchy_mixtures_equal_quadrature(slopes):
    cases = [
        (PaperPrior("laplace", ANCHORS), lambda rate: stats.laplace.pdf(slopes, scale=1 / rate).prod(), 10),
        (PaperPrior("laplace", ANCHORS, "scale"), lambda s: stats.laplace.pdf(slopes, scale=s).prod(), 10),
        (PaperPrior("cauchy", ANCHORS), lambda s: stats.cauchy.pdf(slopes, scale=s).prod(), 1000),
        (PaperPrior("cauchy", ANCHORS, "rate", 10), lambda s: stats.cauchy.pdf(slopes, scale=s).prod(), 10),
    ]
    for prior, density, high in cases:
        assert log_density(prior, slopes) == pytest.approx(
            np.log(over_uniform(density, 0.001, high)), abs=0.02
        )


@pytest.mark.parametrize("slopes", SLOPES)
def test_the_student_t_mixture_equals_quadrature(slopes):
    logs = np.linspace(np.log(0.001), np.log(1000), 1001)

    def given_df(extra):
        heights = stats.t.pdf(np.array(slopes)[:, None], 1 + extra, scale=np.exp(logs)).prod(axis=0)
        return integrate.simpson(heights * np.exp(logs), x=logs) / 999.999 * stats.expon.pdf(extra, scale=29)

    expected = np.log(integrate.quad(given_df, 0, 600, epsabs=0, epsrel=1e-4)[0])
    assert log_density(PaperPrior("student_t", ANCHORS), slopes) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("link", ["probit", "logit"])
def test_without_information_the_default_prior_gives_flat_shares(link):
    blank = Responses(np.empty((5, 0)), np.full((5, 3), 1 / 3), np.ones(5), LINKS[link])
    drawn = posterior.sample(blank, DefaultPrior(), np.random.default_rng(0))
    first_share = (stats.norm if link == "probit" else stats.logistic).cdf(drawn.draws[0])
    for level in (0.1, 0.5, 0.9):
        assert drawn.weights @ (first_share < stats.beta.ppf(level, 1, 2)) == pytest.approx(level, abs=0.015)


def test_default_priors_do_not_depend_on_units_or_anchors():
    data = simulated(0)
    usual = posterior.sample(data, DefaultPrior(), np.random.default_rng(0))
    rescaled = replace(data, x=1e6 * data.x)
    anchored = posterior.sample(rescaled, DefaultPrior(anchors=(100, 102.5)), np.random.default_rng(0))
    slope = 1e6 * anchored.draws[1] / anchored.draws[-1]
    assert anchored.weights @ slope == pytest.approx(usual.summary()["mean"][0], rel=0.02)


@pytest.mark.parametrize(
    ("prior", "g", "has_mean"),
    [
        (PaperPrior("laplace", ANCHORS), 2 / 3, True),
        (PaperPrior("student_t", ANCHORS), 2 / 3, False),
        (PaperPrior("cauchy", ANCHORS), 1, True),
        (DefaultPrior("cauchy"), 2 / 3, False),
        (DefaultPrior("student_t"), 2 / 3, True),
    ],
)
def test_a_mean_that_does_not_exist_is_missing(prior, g, has_mean):
    summary = posterior.sample(simulated(0, n=400, g=g), prior, np.random.default_rng(0)).summary()
    assert np.isfinite(summary["mean"][0]) == has_mean
    assert np.isfinite(summary["trimmed_mean"]).all()
