import arviz as az
import numpy as np
import pytest

from rrbayes.inference import checks, nuts


def chains(change=lambda values: values, divergent=0):
    """Three chains of independent draws of two terms, the second of them fixed."""
    values = change(np.random.default_rng(0).normal(size=(3, 1000)))
    terms = np.stack([values, np.full_like(values, 3.7)], axis=-1)
    diverging = np.arange(3000).reshape(3, 1000) < divergent
    return az.from_dict({"posterior": {"terms": terms}, "sample_stats": {"diverging": diverging}})


def diagnose(trace):
    return nuts.posterior(trace, "terms", np.copy, np.array([2, 2])).diagnostics


def test_good_chains_pass():
    drawn = nuts.posterior(chains(), "terms", np.copy, np.array([2, 2]))
    assert not drawn.diagnostics["failed"]
    assert drawn.summary()["upper"] == pytest.approx([1.96, 3.7], abs=0.1)


def test_chains_that_disagree_fail():
    diagnostics = diagnose(chains(lambda values: values + np.array([[0], [0], [0.5]])))
    assert diagnostics["failed"] and diagnostics["r_hat"] > checks.MAX_R_HAT


def test_slow_chains_fail():
    # Every half-chain is the same, so only the effective size can notice.
    diagnostics = diagnose(chains(lambda values: np.tile(values[0, :20].repeat(25), (3, 2))))
    assert diagnostics["failed"] and diagnostics["r_hat"] <= checks.MAX_R_HAT


def test_many_divergences_fail():
    assert diagnose(chains(divergent=31))["failed"]
    assert not diagnose(chains(divergent=3))["failed"]


def test_geweke_notices_the_chain_that_started_astray():
    def astray(values):
        values[2, :100] += 1
        return values

    scores = nuts.geweke(nuts.posterior(chains(astray), "terms", np.copy, np.array([2, 2])).by_chain).T
    assert (np.abs(scores[:2, 0]) < 3).all() and scores[2, 0] > 6
    assert np.isnan(scores[:, 1]).all()
