from dataclasses import replace

import numpy as np
import pytest
from ordinal.examples import (
    assert_meets_standard,
    errors,
    long_run,
    reference_cases,
    relative_error,
    simulated,
    slopes_of,
)
from ordinal.grid import slope_posteriors

from rrbayes.inference.slope_prior import FAMILIES
from rrbayes.ordinal import ml, posterior
from rrbayes.ordinal.priors import DefaultPrior, PaperPrior, paper

ANCHORS = (3.7, 6.2)
STRONG = {"slopes": (5.8,), "cuts": (-0.6, 4.4)}
"""About the first paper's smallest scenario."""


def fit_slopes(data, prior, seed=0):
    return posterior.sample_for_study(data, prior, np.random.default_rng(seed), slopes_of(data))


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_accuracy_standard_holds_on_the_reference(seed):
    tables = []
    for data, prior, exact in reference_cases():
        drawn = fit_slopes(data, prior, seed)
        if "tail" in exact.file.iloc[0]:
            assert relative_error(drawn, exact) <= 0.15
        else:
            assert not drawn.diagnostics["failed"]
            tables.append(errors(drawn, exact))
    assert_meets_standard(tables)


def test_fresh_data_agree_with_a_dense_grid():
    tables = []
    for seed in range(25):
        data = simulated(seed, **STRONG)
        for family, exact in slope_posteriors(data, ANCHORS).items():
            drawn = fit_slopes(data, PaperPrior(family, ANCHORS), seed)
            assert not drawn.diagnostics["failed"]
            tables.append(errors(drawn, [exact]))
    assert_meets_standard(tables)


@pytest.mark.parametrize("seed", [21, 84, 90, 106])
def test_a_far_tail_cut_off_from_the_peak_needs_the_scouts(seed, monkeypatch):
    data, prior = simulated(seed, n=80, **STRONG), PaperPrior("cauchy", ANCHORS)
    exact = [slope_posteriors(data, ANCHORS)["cauchy"]]
    assert abs(errors(fit_slopes(data, prior), exact).trimmed_mean.item()) < 0.15
    monkeypatch.setattr(paper, "FUNNEL_DEFICIT", -np.inf)
    # Proposals that lean to the tails sometimes stumble on it.
    assert min(errors(fit_slopes(data, prior, run), exact).trimmed_mean.item() for run in range(4)) < -0.15


def test_a_trimmed_mean_that_cannot_be_pinned_down_is_flagged():
    prior = PaperPrior("cauchy", ANCHORS)
    assert fit_slopes(simulated(76, n=80, **STRONG), prior).diagnostics["far_tail"]
    assert not fit_slopes(simulated(76, n=400, **STRONG), prior).diagnostics["far_tail"]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_negative_slope_mirrors_a_positive_one(family):
    data, prior = simulated(1, **STRONG), PaperPrior(family, ANCHORS)
    exact = slope_posteriors(data, ANCHORS)[family]
    found = fit_slopes(replace(data, x=-data.x), prior).summary()
    assert -found["estimate"] == pytest.approx(exact["median"], abs=0.15 * exact["spread"])
    assert -found["lower"] == pytest.approx(exact["upper"], abs=0.5 * exact["spread"])


@pytest.mark.parametrize(
    ("design", "prior"),
    [
        ({"n": 300, "cuts": np.linspace(-2, 2, 6)}, DefaultPrior()),
        ({"n": 300, "slopes": (1, -0.5, 0.5, 0, 0, 0.3)}, DefaultPrior("laplace")),
        ({"n": 40, **STRONG}, PaperPrior("normal", ANCHORS)),
        ({"slopes": (0, 0)}, PaperPrior("laplace", ANCHORS)),
        ({"n": 600, "g": 0.3}, DefaultPrior()),
        ({"g": 1, **STRONG}, PaperPrior("cauchy", ANCHORS)),
        ({"slopes": ()}, DefaultPrior()),
        ({"n": 300, "slopes": (2, -1), "link": "logit"}, DefaultPrior("student_t")),
        (STRONG, PaperPrior("normal", (1.5, 2.5))),
    ],
)
def test_other_designs_agree_with_a_much_longer_run(design, prior):
    tables = []
    for seed in range(6):
        data = simulated(seed, **design)
        drawn = posterior.sample(data, prior, np.random.default_rng(0))
        assert not drawn.diagnostics["failed"]
        tables.append(errors(drawn, long_run(posterior.sample, data, prior)))
    assert_meets_standard(tables)


def test_a_large_sample_gives_the_likelihood_its_way():
    data = simulated(0, n=5000, slopes=(1, -0.5), cuts=(-1, 0, 1))
    bayes, best = posterior.sample(data, DefaultPrior(), np.random.default_rng(0)), ml.maximum(data)
    assert bayes.summary()["sd"] == pytest.approx(best.summary()["sd"], rel=0.05)
    assert (np.abs(bayes.summary()["estimate"] - best.point) < 0.15 * best.summary()["sd"]).all()


def test_frequencies_in_the_millions_lose_nothing_to_rounding():
    data = replace(simulated(0), weights=np.full(125, 1e6))
    drawn, best = posterior.sample(data, DefaultPrior(), np.random.default_rng(0)), ml.maximum(data).summary()
    assert not drawn.diagnostics["failed"]
    assert (np.abs(drawn.summary()["upper"] - best["upper"]) < 0.2 * best["sd"]).all()


def test_a_seed_fixes_the_result():
    data, prior = simulated(0), PaperPrior("cauchy", ANCHORS)
    first, again, other = (fit_slopes(data, prior, seed).summary()["upper"] for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("seed", [2, 3, 5])
def test_a_prior_far_from_the_data_wins_where_it_should(seed):
    """At the likelihood's peak the intercept would be 33 prior deviations out, which costs over 500 in
    log density. Blaming every answer on the device costs far less."""
    data = simulated(seed, n=200, slopes=(5.8,), cuts=(-0.6, 4.4))
    drawn = posterior.sample(data, PaperPrior("normal", (103.7, 106.2)), np.random.default_rng(seed))
    assert drawn.summary()["upper"][0] < 50


def test_priors_that_share_their_draws_meet_the_standard():
    by_file, tables = {}, []
    for data, prior, exact in reference_cases():
        by_file.setdefault(exact.file.iloc[0], (data, {}))[1][prior.family] = prior, exact
    for data, cases in (each for file, each in by_file.items() if "tail" not in file):
        priors, exact = zip(*(cases[family] for family in FAMILIES), strict=True)
        drawn = posterior.sample_each_for_study(data, priors, np.random.default_rng(0), slopes_of(data))
        tables += map(errors, drawn, exact, strict=True)
    assert_meets_standard(tables)
