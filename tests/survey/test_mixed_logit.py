"""`fit_mixed_logit` as its users call it."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import rrbayes as rb


def simulated(seed=0, groups=25, size=8, slope=0.8):
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), rng.integers(size // 2, 2 * size, groups))
    x = rng.normal(size=len(group))
    chances = special.expit(0.3 + slope * x + rng.normal(size=groups)[group])
    return pd.DataFrame({"y": rng.binomial(1, chances), "x": x, "g": group, "n": 1})


def fit(data=None, formula="y ~ x", **arguments):
    return rb.fit_mixed_logit(
        formula, simulated() if data is None else data, **{"group": "g", "seed": 1} | arguments
    )


def test_cbpp_matches_lme4(shared_data):
    data = pd.read_csv(shared_data / "lme4_cbpp.csv")
    found = fit(data, "incidence ~ C(period)", group="herd", trials="size", method="ml")
    expected = [-1.39922, -0.99141, -1.12781, -1.57948, 0.64752]
    np.testing.assert_allclose(found.summary().estimate, expected, atol=0.002)


def test_toenail_matches_lme4_and_survives_the_default_prior(shared_data):
    data = pd.read_csv(shared_data / "hsaur3_toenail.csv")
    formula = "I(outcome == 'moderate or severe') ~ treatment * time"
    maximum = fit(data, formula, group="patientID", method="ml").summary()
    np.testing.assert_allclose(
        maximum.estimate, [-1.61828, -0.16077, -0.39100, -0.13679, 4.00659], atol=0.002
    )
    bayes = fit(data, formula, group="patientID")
    assert ((bayes.summary().estimate - maximum.estimate).abs() < 0.25 * maximum.sd).all()
    assert not bayes.diagnostics["failed"] and "The prior, not the data" not in str(bayes)


def test_the_layout_of_the_rows_makes_no_difference():
    data = simulated().assign(x=lambda rows: rows.x.round())
    counted = data.groupby(["g", "x"], as_index=False).sum()
    counted.loc[len(counted)] = {"g": 99, "x": 0, "y": 0, "n": 0}
    shuffled = data.sample(frac=1, random_state=0).astype({"y": bool, "g": str})
    shuffled.loc[-1] = {"y": True, "x": 1.0, "g": None, "n": 1}
    expected = fit(data, method="ml").summary()
    for other in (fit(counted, trials="n", method="ml"), fit(shuffled, method="ml")):
        pd.testing.assert_frame_equal(other.summary(), expected, atol=1e-6)
        assert (other.rows_dropped, other.groups) == (1, 25)
        assert "dropped" in other.notes[0]


def test_default_priors_do_not_depend_on_units():
    usual, rescaled = fit().summary(), fit(simulated().assign(x=lambda rows: 1e6 + 1e3 * rows.x)).summary()
    np.testing.assert_allclose(rescaled.estimate[1:] * [1e3, 1], usual.estimate[1:], rtol=0.01)


def test_a_strong_effect_survives_the_default_prior():
    data = simulated(groups=60, slope=10)
    maximum, bayes = fit(data, method="ml").summary(), fit(data)
    assert bayes.summary().estimate["x"] == pytest.approx(maximum.estimate["x"], rel=0.1)
    assert bayes.notes == []


def test_a_formula_without_an_intercept_is_the_same_model():
    data = simulated().assign(f=lambda rows: np.where(rows.x > 0, "b", "a"))
    contrast, means = (fit(data, formula, method="ml") for formula in ("y ~ f", "y ~ 0 + f"))
    assert means.summary().estimate.iloc[1] == pytest.approx(contrast.summary().estimate[:2].sum(), abs=1e-4)
    assert means.aic == pytest.approx(contrast.aic)


def test_wider_sigma_priors_give_wider_intervals():
    data = simulated(groups=3, size=4)
    uppers = [
        fit(data, sigma_prior=family).summary().upper["sigma"] for family in (None, "half-cauchy", "uniform")
    ]
    assert uppers[0] < uppers[1] < uppers[2]
    paper = fit(data, paper_priors=True).summary()
    pd.testing.assert_frame_equal(paper, fit(data, paper_priors=True, sigma_prior="uniform").summary())


@pytest.mark.parametrize(
    ("change", "arguments", "note"),
    [
        (
            {"y": lambda rows: rows.x > 0},
            {"method": "ml"},
            "No finite estimate exists for Intercept, x, sigma",
        ),
        ({"y": lambda rows: rows.x > 0}, {}, "The prior, not the data"),
        ({"y": 1}, {}, "constant"),
        ({"y": lambda rows: rows.g % 2}, {"paper_priors": True}, "bound of 100"),
        ({"y": lambda rows: rows.index % 2}, {"method": "ml"}, "sigma is 0"),
        ({"x": lambda rows: rows.x.mask(rows.index == 3, 9999)}, {}, "outliers in x"),
        ({"g": lambda rows: np.where(rows.g < 12, "a", "A ")}, {}, "are different groups"),
    ],
)
def test_notes_say_what_went_wrong(change, arguments, note):
    assert note in " ".join(fit(simulated().assign(**change), **arguments).notes)


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({}, {"group": None}, "group is None"),
        ({}, {"group": "clinic"}, "no column 'clinic'"),
        ({}, {"trials": 5}, "trials is 5"),
        ({}, {"method": "laplace"}, "method is 'laplace'"),
        ({}, {"sigma_prior": "gamma"}, "sigma_prior is 'gamma'"),
        ({}, {"paper_priors": "no"}, "paper_priors is 'no'"),
        ({}, {"centred": "yes"}, "centred is 'yes'"),
        ({}, {"seed": -1}, "seed is -1"),
        ({}, {"formula": "y ~ 0"}, "no terms"),
        ({}, {"formula": "y ~ x + (x | g)"}, "Random slopes"),
        ({}, {"formula": "y ~ x + C(g)"}, "own intercept"),
        ({"sigma": lambda rows: rows.x}, {"formula": "y ~ sigma"}, "rename it"),
        ({"y": lambda rows: rows.y + 1}, {}, "'y' has 2 .* must be 0 or 1"),
        ({"y": "yes"}, {}, r"I\(y == value\)"),
        ({"y": 2}, {"trials": "n"}, "more than its trials"),
        ({"y": 0.5}, {"trials": "n"}, "'y' has 0.5 .* count"),
        ({"n": -1}, {"trials": "n"}, "'n' has -1 .* count"),
        ({"y": 0, "n": 0}, {"trials": "n"}, "None of the"),
        ({"n": 10**9}, {"trials": "n"}, "over the limit"),
        ({"g": "a"}, {}, "one group"),
        ({"g": lambda rows: rows.index}, {}, "single trial"),
    ],
)
def test_bad_input_is_named(change, arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(simulated().assign(**change), **arguments)


@pytest.mark.slow
def test_nuts_agrees_and_reports_geweke():
    for data in (simulated(0), simulated(1)):  # the second is swapped into the compiled model
        fast, slow = fit(data), fit(data, method="nuts")
        assert not slow.diagnostics["failed"]
        errors = (slow.summary() - fast.summary()).div(fast.summary().sd, axis=0)
        assert errors.drop(columns="p_positive").abs().to_numpy().max() < 0.25
    assert slow.geweke().shape == (3, 4)
    assert 0 < slow.diagnostics["geweke"] == slow.geweke().abs().to_numpy().max() < 5
    assert "diverging" in slow.to_arviz().sample_stats
    assert set(fast.to_arviz().posterior) == {"Intercept", "x", "sigma"}
    with pytest.raises(ValueError, match="method='nuts'"):
        fast.geweke()


def test_the_slopes_prior_can_be_chosen():
    narrow, frozen = fit(prior_scale=0.05), fit(prior=stats.norm(0, 0.05))
    assert "normal with scale 0.05 on" in str(narrow) and "half_normal with scale 3 on sigma" in str(narrow)
    assert narrow.summary().estimate["x"] < fit().summary().estimate["x"] / 2
    assert frozen.summary().estimate["x"] == pytest.approx(narrow.summary().estimate["x"], abs=0.015)
    with pytest.raises(ValueError, match="leave prior and prior_scale out"):
        fit(prior_scale=1, paper_priors=True)


def test_separation_has_a_profile_interval():
    slope = fit(simulated().assign(y=lambda rows: rows.x > 0), method="ml").summary().loc["x"]
    assert np.isnan(slope.estimate) and 0 < slope.lower < slope.upper == np.inf
