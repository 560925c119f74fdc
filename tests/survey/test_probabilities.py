import arviz as az
import numpy as np
import pandas as pd
import pytest

import rrbayes as rb
from rrbayes.inference import pareto
from rrbayes.ordinal import likelihood
from rrbayes.survey import averages

DEVICE = rb.Device.forced(0.8, 3)


@pytest.fixture(scope="module")
def data():
    rng, n = np.random.default_rng(0), 2500
    x, z, f = rng.lognormal(size=n), rng.normal(size=n), rng.choice([*"abcd"], n, p=[0.5, 0.3, 0.18, 0.02])
    truths = np.digitize(0.3 * x + 0.5 * z * (f == "b") + rng.normal(size=n), [1, 2.8])
    more = {"w": np.r_[300, rng.lognormal(size=n - 1)], "school": np.arange(n) % 50}
    return pd.DataFrame({"x": x, "z": z, "f": f, "y": DEVICE.respond(truths, rng)} | more)


@pytest.mark.parametrize(
    ("formula", "sampling"),
    [("y ~ x + z + f", None), ("y ~ x + z * f", None), ("y ~ x * z + f", rb.Sampling(weights="w"))],
)
def test_stand_ins_for_many_rows_give_the_full_answer(data, monkeypatch, formula, sampling):
    def answers():
        fit = rb.fit_ordinal(formula, data, DEVICE, sampling=sampling, seed=0)
        return pd.concat([fit.prevalence(), fit.marginal_effects()], ignore_index=True)

    monkeypatch.setattr("rrbayes.survey.population.FINER_POINTS", ())
    short = answers()
    monkeypatch.setattr(averages, "ROWS_FOR_EVERY_DRAW", len(data))
    full = answers()
    assert not short.equals(full)
    assert (short - full).abs().div(full.sd, axis=0).to_numpy().max() < 0.1


@pytest.mark.parametrize("term", ["f", "C(f, contr.sum)", "f + (1 | school)"])
def test_a_factors_effect_is_the_change_in_mean_prediction(data, term):
    fit = rb.fit_ordinal(f"y ~ z + {term}", data[:400], DEVICE, method="ml")
    means = [fit.predict(data[:400].assign(f=level)).estimate.groupby("category").mean() for level in "ac"]
    np.testing.assert_allclose(fit.marginal_effects().estimate["f: a to c"], means[1] - means[0], atol=1e-6)


def test_repeated_rows_are_merged_without_changing_the_posterior(data, monkeypatch):
    merged = rb.fit_ordinal("y ~ f", data, DEVICE, seed=0)
    assert len(merged.answers.responses.merged.x) == 12
    monkeypatch.setattr(likelihood, "WORTH_MERGING", len(data) + 1)
    each = rb.fit_ordinal("y ~ f", data, DEVICE, seed=0).summary()
    assert (merged.summary() - each)[["estimate", "lower", "upper"]].abs().div(each.sd, axis=0).max(
        axis=None
    ) < 0.2


def test_leaving_out_is_arvizs():
    rng = np.random.default_rng(0)
    values = -(rng.normal(size=(6, 1000)) ** 2) * np.array([0.001, 0.01, 0.1, 0.2, 0.3, 0.6])[:, None]
    groups = {"posterior": {"any": values[:1]}, "log_likelihood": {"answer": values.T[None]}}
    with pytest.warns(UserWarning, match="Pareto"):
        theirs = az.loo(az.from_dict(groups), pointwise=True, reff=1.0)
    np.testing.assert_allclose(pareto.left_out(values)[:2], [theirs.elpd_i, theirs.pareto_k], atol=1e-8)
    assert np.ravel(pareto.left_out(np.full((1, 1000), -2.0))).tolist() == [-2, 0, 0.001]
