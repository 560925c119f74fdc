"""Rare outcomes, weak devices, factors and many terms: where a posterior has shelves and other modes."""

import numpy as np
import pandas as pd
import pytest
from benchmarks.designs import DESIGNS
from ordinal.examples import errors, simulated, weak_binary, worst
from ordinal.grid import binary_posteriors
from scipy import stats

import rrbayes as rb
from rrbayes.inference import newton
from rrbayes.ordinal import posterior
from rrbayes.ordinal.coordinates import Angular, Coordinates, Hyperbolic, Sparse
from rrbayes.ordinal.priors import DefaultPrior
from rrbayes.ordinal.target import Target


def fit(name, seed=0, **options):
    design = next(each for each in DESIGNS if each.name == name)
    survey = design.survey(np.random.default_rng([seed, 5]))
    return rb.fit_ordinal(design.formula, survey, design.device, link=design.link, seed=seed, **options)


@pytest.mark.parametrize("seed", range(16))
def test_a_passed_fit_agrees_with_a_grid_under_the_default_and_a_wide_prior(seed):
    data = weak_binary(seed)
    for scale, exact in binary_posteriors(data, sizes=(401, 300)).items():
        prior = DefaultPrior(scale=scale, adapts=False) if scale else DefaultPrior()
        drawn = posterior.sample(data, prior, np.random.default_rng(seed))
        figures = worst(errors(drawn, exact))
        assert not drawn.diagnostics["failed"] and figures["centre"] < 0.15 and figures["end"] < 0.5


def test_a_rare_prevalence_is_covered():
    shares = pd.DataFrame([fit("Rare outcome", seed).prevalence().iloc[-1] for seed in range(30)])
    assert ((shares.lower < 0.05) & (shares.upper > 0.05)).sum() >= 25
    assert 0.03 < shares.estimate.mean() < 0.07


@pytest.mark.parametrize("name", ["Regions", "Rare levels", "One among 40", "20 null"])
def test_factors_and_many_terms_pass_without_nuts(name):
    for found in (fit(name, seed) for seed in range(3)):
        assert found.method == "bayes" and not found.diagnostics["failed"]


@pytest.mark.parametrize("seed", [3, 7])
def test_a_wide_prior_on_many_terms_fails_and_says_what_to_do(seed):
    """Tempering from the prior finds about a fifth, and nearly all, of the mass at slopes of length 20."""
    found = fit("20 weak", seed, prior_scale=5)
    assert found.method == "bayes" and found.diagnostics["failed"]
    assert "FAILED (at" in str(found) and "a smaller prior_scale" in " ".join(found.notes)


def test_a_fit_prints_its_prior_and_every_check():
    found = fit("Regions")
    text, figures = str(found), found.diagnostics
    assert "normal with scale" in text and "growing if the data call for it" in text
    assert f"effective size {figures['ess']:,.0f} (at least 1,000)" in text
    assert f"{figures['pareto_k']:.2f}, {figures['largest_weight']:.4f}" in text
    assert f"{figures['end_error']:.3f}" in text and "mass missed elsewhere" in text and "far tail" in text


def test_a_scipy_prior_is_the_named_one_and_may_be_bounded():
    named, frozen = fit("Regions", prior_scale=0.3), fit("Regions", prior=stats.norm(0, 0.3))
    assert "norm(0, 0.3)" in str(frozen) and "normal with scale 0.3 on" in str(named)
    assert ((named.summary().upper - frozen.summary().upper) / named.summary().sd).abs().max() < 0.3
    assert (fit("Strong", prior=stats.halfnorm()).summary().lower[:3] > 0).all()


def test_sensitivity_spans_narrower_and_wider_priors_and_covers_the_prevalence():
    found = fit("Tiny")
    table = found.sensitivity()
    lengths = (table.upper - table.lower).xs("x0", level="term")
    assert lengths["narrower"] < lengths["normal (this fit)"] < lengths["wider"]
    own = table.loc[("normal (this fit)", "prevalence of 1"), "estimate"]
    assert own == pytest.approx(found.prevalence().estimate[1])


def test_more_draws_can_be_asked_for():
    assert fit("Strong").diagnostics["ess"] < 20_000 <= fit("Strong", draws=20_000).diagnostics["ess"]
    with pytest.raises(ValueError, match="draws is 5"):
        fit("Strong", draws=5)


@pytest.mark.parametrize(
    ("system", "extra"),
    [(Coordinates, ()), (Hyperbolic, ()), (Angular, (np.eye(2),)), (Sparse, (np.array([[3, 1], [0, 2]]),))],
)
def test_coordinates_invert_and_have_the_stated_jacobian(system, extra):
    target = Target(DefaultPrior(), system(simulated(0, slopes=(1, 0), link="logit"), *extra), unit=0.5)
    points = np.random.default_rng(0).normal(size=(4, 5))
    whitened, stated = target.parameters(points)
    assert target.points(whitened) == pytest.approx(points)
    jacobians = [newton.jacobian(lambda at: target.parameters(at)[0].stacked(), point) for point in points.T]
    assert np.ptp(np.linalg.slogdet(jacobians)[1] - stated) < 1e-5
