"""Sampling designs, tests, subgroups and evasion, against R's survey, rr, ordinal, GLMMRR and RRreg."""

import numpy as np
import pandas as pd
import pytest

from rrbayes import Device, Sampling, fit_ordinal

NHANES = Sampling(weights="WTMEC2YR", strata="SDMVSTRA", clusters="SDMVPSU")
NIGERIA = "rr.q1 ~ cov.asset.index + cov.married + cov.education"
AGES = "I(cov.age/10) + I((cov.age/10)**2)"


@pytest.fixture
def read(shared_data):
    return lambda name: pd.read_csv(shared_data / f"{name}.csv")


def ml(formula, data, device=None, **options):
    return fit_ordinal(
        formula, data, device or Device.direct(), **{"method": "ml", "link": "logit"} | options
    )


def agrees(table, estimates, errors=None):
    np.testing.assert_allclose(table["estimate"], estimates, atol=1e-4)
    if errors is not None:
        np.testing.assert_allclose(table["sd"], errors, rtol=0.005)


def by_row(data):
    p1, p2, crosswise = data["RRp1"], data["RRp2"], data["RRmodel"] == "Crosswise"
    yes = np.c_[np.where(crosswise, 1 - p1, (1 - p1) * p2), np.where(crosswise, p1, p1 + (1 - p1) * p2)]
    return Device.from_matrix(np.stack([1 - yes, yes], axis=-1))


def test_nhanes_prevalence(read):
    fit = ml("HI_CHOL ~ 1", read("survey_nhanes"), sampling=NHANES)
    agrees(fit.table("prevalence"), [0.11214], [0.0054458])
    np.testing.assert_allclose(fit.prevalence().loc[1, ["lower", "upper"]], [0.10111, 0.12422], atol=1e-5)
    errors = [0.0062458, 0.0066041, 0.01038, 0.02467]
    agrees(fit.table("prevalence", by="race"), [0.10149, 0.12165, 0.07864, 0.09968], errors)


def test_a_subgroup_keeps_the_whole_design(read):
    fit = ml("HI_CHOL ~ 1", read("survey_nhanes"), sampling=NHANES, subset="race == 4")
    agrees(fit.table("prevalence"), [0.09968], [0.02467])


def test_nhanes_regression(read):
    fit = ml("HI_CHOL ~ C(race) + agecat + RIAGENDR", read("survey_nhanes"), sampling=NHANES)
    table = fit.summary().iloc[[0, 1, 2, 6]]
    agrees(table, [-0.08489, -0.43322, -0.14621, 0.21276], [0.07988, 0.15119, 0.33642, 0.08461])
    expected = {"statistic": 3.10579, "df": 3, "df_denominator": 9, "p_value": 0.08157}
    assert fit.test("race").to_dict() == pytest.approx(expected, abs=1e-4)
    agrees(fit.table("prevalence"), [0.11214], [0.0054458])


def test_nhanes_through_a_device(read):
    data, device = read("survey_nhanes_scrambled"), Device.forced(3 / 4, 2)
    fit = ml("answer ~ over39 + female", data, device, sampling=NHANES)
    agrees(fit.summary()[:2], [1.47817, 0.24030], [0.20602, 0.12348])
    agrees(ml("answer ~ 1", data, device, sampling=NHANES).table("prevalence"), [0.11494], [0.0081324])
    bayes = ml("answer ~ over39 + female", data, device, sampling=NHANES, method="bayes", seed=1)
    ends = ["lower", "upper"]
    np.testing.assert_allclose(bayes.summary()[ends], fit.summary()[ends], atol=0.1)
    assert "pseudo-posterior" in str(bayes)


def test_rounded_sampling_weights_are_not_taken_for_counts(read):
    data = read("survey_nhanes").assign(w=lambda d: d["WTMEC2YR"].round())
    with pytest.raises(ValueError, match=r"look like sampling weights.*255,"):
        ml("HI_CHOL ~ agecat", data, weights="w")


def test_schools_from_a_finite_population(read):
    sampling = Sampling(weights="pw", clusters="dnum", population="fpc")
    fit = ml("mealcat ~ avg.ed + mobility + stype", read("survey_apiclus1"), sampling=sampling)
    agrees(fit.summary()[:4], [-2.69991, 0.03250, -1.75748, -0.61915], [1.13422, 0.02065, 0.69953, 0.30964])


def test_answers_clustered_in_respondents(read):
    data = read("glmmrr_mturk").query("dicegame == 2 and Question != 'cheating dice game'")
    fit = ml(
        "RR_response ~ C(RRmodel, contr.treatment('DQ')) + Question",
        data,
        by_row(data),
        sampling=Sampling(clusters="id"),
    )
    table = fit.table()
    agrees(
        table[table.index.str.contains(": (?:Crosswise|shoplifting)")], [0.27170, 0.61217], [0.09672, 0.06861]
    )


def test_nigeria(read):
    data, device = read("rr_nigeria"), Device.forced(2 / 3, 2)
    fit = ml(f"{NIGERIA} + {AGES} + cov.female", data, device)
    rows = data[fit.answers.design.kept]
    for rest, statistic, df in ((AGES, 12.27652, 1), ("cov.female", 2.52753, 2)):
        found = fit.likelihood_ratio(ml(f"{NIGERIA} + {rest}", rows, device))
        assert found[["statistic", "df"]].tolist() == pytest.approx([statistic, df], abs=1e-4)
    agrees(fit.table("prevalence", by="cov.female"), [0.31664, 0.19829], [0.02011, 0.02033])
    agrees(fit.table("differences", by="cov.female"), [-0.11834], [0.02859])
    agrees(fit.table().loc[["Intercept"]], [-0.34017])


def test_prevalence_by_arm_has_profile_intervals(read):
    data = read("glmmrr_mturk").query("dicegame == 2 and Question == 'cheating dice game'")
    table = ml("RR_response ~ RRmodel", data, by_row(data)).table("prevalence", by="RRmodel")
    expected = {
        "Crosswise": [0.13985, 0.10082, 0.18051],
        "DQ": [0.03937, 0.02285, 0.06205],
        "Forced": [0, 0, 0.02138],
        "UQM": [0.05440, 0.02340, 0.08833],
    }
    found = table.loc[list(expected), ["estimate", "lower", "upper"]]
    np.testing.assert_allclose(found, list(expected.values()), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "formula", "options", "term", "expected"),
    [
        ("ordinal_soup", "SURENESS ~ PROD + C(DAY)", {"link": "probit"}, "PROD", [20.54108, 4]),
        ("ordinal_wine", "rating ~ temp + contact", {}, "contact", [0.56674, 3]),
        (
            "ordinal_soup_scrambled",
            "answer ~ PROD + C(DAY)",
            {"device": Device.forced(3 / 4, 6)},
            "PROD",
            [5.31628, 4],
        ),
    ],
)
def test_one_slope_for_all_cuts(read, name, formula, options, term, expected):
    found = ml(formula, read(name), **options).test_parallel_slopes(term)
    assert found[["statistic", "df"]].tolist() == pytest.approx(expected, abs=1e-3)


@pytest.fixture
def minarets(read):
    data = read("rrreg_minarets").query("RRdesign == 1")
    device = Device.by_label(data["condition"], {1: Device.triangular(10 / 12), 2: Device.triangular(2 / 12)})
    return lambda formula="rrt ~ 1", **options: ml(formula, data, device, **options)


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_minarets_do_not_fit_without_evasion(minarets, method):
    printed = str(minarets(method=method))
    assert printed.startswith("Note: The model does not fit") and "passed" not in printed
    assert minarets(method=method, evasion="carriers").misfit is None


def test_minarets_with_evasion(minarets):
    obedient, carriers, anyone = (minarets(evasion=who) for who in (None, "carriers", "anyone"))
    agrees(obedient.table("prevalence"), [0.36913])
    agrees(carriers.table("prevalence"), [0.87070], [0.04109])
    agrees(carriers.summary().loc[["evasion"]], [0.36419], [0.01733])
    agrees(anyone.table("prevalence"), [0.81065])
    agrees(anyone.summary().loc[["evasion"]], [0.31710])
    heights = [fit.log_likelihood for fit in (obedient, carriers, anyone)]
    assert heights == pytest.approx([-957.57965, -832.85075, -832.85075], abs=1e-4)
    assert any("cannot tell evasion by 'carriers' from" in note for note in carriers.notes)


def test_minarets_regression(minarets):
    fit = minarets("rrt ~ age.c * leftRight.c", evasion="carriers")
    agrees(fit.table(), [1.89636, 0.01360, 0.62447, -0.02039, 0.34829])
    np.testing.assert_allclose(fit.table()["sd"].iloc[[0, 2, 4]], [0.38116, 0.15685, 0.01800], rtol=0.005)
    assert fit.log_likelihood == pytest.approx(-821.08399, abs=1e-4)


def test_the_shares_of_a_sum_score(read):
    device = Device.sum_of(Device.warner(5 / 6), 3)
    fit = ml("I(Barbet + Bulbul + Partridge) ~ 1", read("zapstrr_hunt"), device)
    agrees(fit.prevalence(), [0.85794, 0.07988, 0.06218, 0])
    assert fit.log_likelihood == pytest.approx(-192.14699, abs=1e-4)
