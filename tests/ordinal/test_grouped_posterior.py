"""The fast engine with groups, on hard data: against a grid, and against itself without its shortcuts."""

import numpy as np
import pytest
from ordinal import grouped
from ordinal.examples import assert_meets_standard, errors

import rrbayes as rb
from rrbayes.inference import weighted
from rrbayes.ordinal import group_kernel, search
from rrbayes.ordinal.integrals import Integrals


def on_grid(data):
    """With no covariate the default prior is flat on the prevalence, and half-normal on the sd."""
    shares, sds = (
        each.ravel() for each in np.meshgrid((np.arange(300) + 0.5) / 300, np.arange(0.01, 8, 0.02))
    )
    noise = data.link.noise_sd
    points = np.array([data.link.quantile(shares) * np.sqrt(1 + sds**2), sds * noise])
    guide = group_kernel.Guide.near(data.split(np.array([0, noise])), data)
    logs = group_kernel.log_likelihoods(data, data.split(points), guide) - 0.5 * (sds * np.pi / 3**1.5) ** 2
    weights = np.exp(logs - logs.max())
    return weighted.describe(points, weights / weights.sum())


def test_the_posterior_of_a_prevalence_in_groups_meets_the_standard():
    tables = []
    for name in ("Two modes in a group", "No variance", "Pairs, weak device"):
        case = grouped.simulated(**grouped.HARD[name] | {"slopes": (), "rows": 240, "groups": 60})
        fits = [rb.fit_ordinal(**case, seed=seed) for seed in range(4)]
        exact = on_grid(fits[0].answers.responses)
        assert not any(fit.diagnostics["failed"] for fit in fits)
        tables += [errors(fit.estimates, exact) for fit in fits]
    assert_meets_standard(tables)


@pytest.mark.parametrize("name", grouped.HARD)
def test_hard_surveys_pass_their_checks(name):
    fit = rb.fit_ordinal(**grouped.simulated(**grouped.HARD[name]), seed=0)
    assert fit.method == "bayes" and not fit.diagnostics["failed"]


@pytest.mark.parametrize("groups", [5, 600])
def test_a_sample_of_the_answers_refutes_only_what_all_of_them_do(groups):
    data = rb.fit_ordinal(**grouped.simulated(2000, groups, 0.6), method="ml").answers.responses
    peak, rng = search.penalized_peak(data).point, np.random.default_rng(0)
    integrals = Integrals.near(data.split(peak), data)
    draws = data.split(peak[:, None] * rng.lognormal(0, [[1.5], [1.5], [0.3]], (3, 300)))
    screened = np.zeros(300)
    integrals.add_to(screened, draws, np.full((3, 300), 100.0))
    whole = group_kernel.log_likelihoods(data, draws, integrals.guide)
    refuted = np.isinf(screened)
    assert 10 < refuted.sum() < 290 and whole[refuted].max() < whole.max() - 30
    assert screened[~refuted] == pytest.approx(whole[~refuted], abs=0.05)
