"""Answers published for, or computed with, the R packages that these data sets come from."""

import numpy as np
import pandas as pd
import pytest
from ordinal import grouped
from scipy import special

from rrbayes import Device, fit_ordinal

HUNTING = np.array([[125, 75, 15, 1], [25, 135, 51, 5], [5, 51, 135, 25], [1, 15, 75, 125]]) / 216
MODELS = {
    "rr_nigeria": {
        "formula": "rr.q1 ~ cov.asset.index + cov.married + I(cov.age/10) + I((cov.age/10)**2)"
        " + cov.education + cov.female",
        "device": Device.forced(2 / 3, 2),
        "link": "logit",
    },
    "zapstrr_hunt": {
        "formula": "I(Barbet + Bulbul + Partridge) ~ Age",
        "device": Device.from_matrix(HUNTING),
        "link": "logit",
    },
    "mass_housing": {
        "formula": "Sat ~ C(Infl, levels=['Low', 'Medium', 'High']) + C(Type, contr.treatment('Tower'))"
        " + C(Cont, contr.treatment('Low'))",
        "device": Device.direct(),
        "levels": ["Low", "Medium", "High"],
        "weights": "Freq",
    },
    "ordinal_wine": {"formula": "rating ~ temp + contact", "device": Device.direct(), "link": "logit"},
}


@pytest.fixture
def fit(shared_data):
    def fit(name, method="ml", **changes):
        data = pd.read_csv(shared_data / f"{name}.csv")
        return fit_ordinal(data=data, method=method, seed=1, **MODELS[name] | changes)

    return fit


def assert_estimates(fit, expected):
    np.testing.assert_allclose(fit.summary()["estimate"][: len(expected)], expected, atol=0.002)


def test_nigeria(fit):
    found = fit("rr_nigeria")
    assert_estimates(found, [0.07896, -0.26743, -0.35283, 0.04099, -0.00691, -0.55439, 0.34017])
    errors = [0.04042, 0.24137, 0.26368, 0.02713, 0.04466, 0.16268]
    np.testing.assert_allclose(found.summary()["sd"][:-1], errors, atol=1e-4)
    assert found.rows_used == 2423 and found.log_likelihood == pytest.approx(-1540.118, abs=0.001)


def test_hunting_has_no_finite_third_cut(fit):
    found = fit("zapstrr_hunt")
    assert_estimates(found, [-1.663, 2.927, 3.250, np.nan])
    assert -2 * found.log_likelihood == pytest.approx(378.085, abs=0.001)
    assert "No finite estimate exists for cut3:" in str(found)
    shares = found.prevalence()
    assert (shares.lower <= shares.estimate).all() and (shares.upper > shares.estimate).all()
    assert shares.lower[3] == 0


def test_barbets_peak_above_the_plateau_on_which_a_search_can_run_away(fit):
    found = fit("zapstrr_hunt", formula="Barbet ~ Age", device=Device.forced(2 / 3, 2))
    age, yes = found.answers.design.x[:, 0], found.answers.codes == 1
    slopes = np.outer([-1, 1], np.geomspace(0.1, 1e4, 150)).ravel()
    distances = age - np.linspace(age.min() - 1, age.max() + 1, 400)[:, None]
    chances = (1 / 6 + 2 / 3 * special.expit(slope * distances) for slope in slopes)
    profile = np.array([np.log(np.where(yes, p, 1 - p)).sum(axis=1).max() for p in chances])
    assert found.log_likelihood == pytest.approx(profile.max(), abs=0.005)
    assert found.summary().loc["Age", "estimate"] == pytest.approx(slopes[profile.argmax()], rel=0.05)
    assert profile[np.abs(slopes) > 100].max() < found.log_likelihood - 0.5


def test_housing(fit):
    assert_estimates(fit("mass_housing"), [0.346, 0.783, -0.348, -0.218, -0.664, 0.222, -0.300, 0.427])


def test_wine(fit):
    found = fit("ordinal_wine")
    assert_estimates(found, [2.5031, 1.5278])
    assert found.log_likelihood == pytest.approx(-86.49, abs=0.005)


def test_devices_that_differ_by_row(shared_data):
    data = pd.read_csv(shared_data / "glmmrr_mturk.csv").query(
        "dicegame == 2 and Question != 'cheating dice game'"
    )
    arms = {
        name: Device.crosswise(rows.RRp1) if name == "Crosswise" else Device.unrelated(rows.RRp1, rows.RRp2)
        for name, rows in data.groupby("RRmodel")
    }
    data["RRmodel"] = pd.Categorical(data["RRmodel"], ["DQ", "Crosswise", "UQM", "Forced"])
    formula = "RR_response ~ RRmodel * C(cheater, contr.treatment('honest')) + Question"
    found = fit_ordinal(formula, data, Device.by_label(data["RRmodel"], arms), method="ml", link="logit")
    assert_estimates(found, [0.26976, 0.39283, 0.11554, 0.23951, 0.61299, -1.01421])
    assert found.summary().loc["cut1", "estimate"] == pytest.approx(0.87793, abs=0.002)
    assert found.rows_dropped == 21 and -2 * found.log_likelihood == pytest.approx(11797, abs=0.5)


@pytest.mark.parametrize("name", ["rr_nigeria", "mass_housing", "zapstrr_hunt"])
@pytest.mark.slow
def test_importance_sampling_agrees_with_nuts(fit, name):
    fast, slow = fit(name, "bayes"), fit(name, "nuts")
    assert (fast.method, slow.method) == ("bayes", "nuts")
    # The hunting posterior has a long tail, so compare the share of NUTS draws below each quantile.
    for column, level in {"lower": 0.025, "estimate": 0.5, "upper": 0.975}.items():
        below = (fast.summary()[column].to_numpy() > slow.estimates.draws.T).mean(axis=0)
        error = np.sqrt(level * (1 - level) * (1 / slow.diagnostics["ess"] + 1 / fast.diagnostics["ess"]))
        np.testing.assert_allclose(below, level, atol=4 * error)
    assert slow.diagnostics["ess"] > 100
    assert slow.to_arviz().posterior.sizes["chain"] > 1


@pytest.mark.parametrize(
    ("name", "first_terms", "errors", "group_sd", "log_likelihood"),
    [
        (
            "Wine",
            [3.06189, 1.83343, -1.62349, 1.51280, 4.22705, 6.08615],
            [0.59508, 0.51217],
            (1.13478, 0.39930),
            -81.53246,
        ),
        ("Wine, probit", [1.79987, 1.04811], [], (0.66303,), -80.93129),
        ("Soup", [1.21486, -0.31409], [0.09193, 0.08939], (0.57811,), -2666.93683),
        ("Soup, scrambled", [1.07896, -0.29405], [0.12598, 0.12251], (0.64602, 0.10305), -2959.56289),
        (
            "Mechanical Turk",
            [0.30342, 0.14898, 0.42660, 0.69212, -1.10709, 0.97672],
            [],
            (0.76325, 0.09686),
            -5889.02925,
        ),
    ],
)
def test_groups(shared_data, name, first_terms, errors, group_sd, log_likelihood):
    found = fit_ordinal(**grouped.public(shared_data)[name], method="ml")
    table = found.summary()
    np.testing.assert_allclose(table.estimate[: len(first_terms)], first_terms, atol=1e-4)
    np.testing.assert_allclose(table.sd[: len(errors)], errors, rtol=1e-3)
    np.testing.assert_allclose(table.loc["group_sd"][: len(group_sd)], group_sd, atol=1e-4)
    assert found.log_likelihood == pytest.approx(log_likelihood, abs=1e-4)
    if name == "Wine":
        np.testing.assert_allclose(
            found.group_effects().estimate[:3], [1.69846, -0.56657, 0.97052], atol=1e-4
        )
