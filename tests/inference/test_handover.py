import numpy as np
import pytest

from rrbayes.inference import checks, handover
from rrbayes.inference.estimates import Posterior

FAST = {"draws": 3000, "ess": 2000, "end_error": 0.1, "mean_error": 0.02, "unseen": 0.0}
NUTS = {"draws": 8000, "chains": 4, "ess": 3000, "r_hat": 1.001, "divergences": 0}


def drawn(figures, centre=0.0):
    draws = centre + np.random.default_rng(0).normal(size=(1, 4000))
    figures = figures | {"failed": checks.any_failed(figures)}
    return Posterior(draws, np.full(4000, 1 / 4000), np.array([2]), figures)


def choose(method, fast, nuts=NUTS, centre=0.0, draws=None):
    """What `handover.sample` gives, and the settings of each call of NUTS."""
    calls = []

    def run_nuts(**settings):
        calls.append(settings)
        return drawn(nuts, centre)

    return *handover.sample(method, draws, lambda _: drawn(FAST | fast), run_nuts), calls


@pytest.mark.parametrize(
    "fast", [{}, {"ess": 300, "unseen": 0.2}, {"end_error": 0.9}, {"ess": 300, "rough": 0.5}]
)
def test_nuts_is_not_tried_on_a_good_fit_another_mode_or_a_far_tail(fast):
    _, method, calls = choose("bayes", fast)
    assert (method, calls) == ("bayes", [])


def test_nuts_takes_over_from_slow_chains_only_if_it_does_better():
    posterior, method, _ = choose("bayes", {"ess": 300})
    assert method == "nuts" and not posterior.diagnostics["failed"]
    posterior, method, calls = choose("bayes", {"ess": 300}, NUTS | {"ess": 10})
    assert (method, len(calls)) == ("bayes", 1) and posterior.diagnostics["failed"]


def test_nuts_fails_where_the_fast_engine_saw_more():
    assert not choose("nuts", {})[0].diagnostics["failed"]
    assert choose("nuts", {}, centre=1.0)[0].diagnostics["failed"]
    assert choose("nuts", {"unseen": 0.2})[0].diagnostics["failed"]


def test_nuts_chains_are_long_and_can_be_longer():
    assert choose("nuts", {})[2][0]["draws"] == 2000
    assert choose("nuts", {}, draws=20_000)[2][0]["draws"] == 20_000
