import numpy as np
import pytest
from ordinal.examples import simulated
from scipy import special
from statsmodels.miscmodels.ordinal_model import OrderedModel

from rrbayes.inference import newton
from rrbayes.ordinal import ml, search, summits
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.likelihood import Responses
from rrbayes.ordinal.link import LINKS
from rrbayes.ordinal.scales import Anchored

X = np.linspace(-1, 1, 40)[:, None]
COIN = np.random.default_rng(0).integers(2, size=40)


def answered(answers, categories, g=1.0, link="probit", x=X):
    return Responses(
        x, Device.forced(g, categories=categories).chances(answers), np.ones(len(x)), LINKS[link]
    )


@pytest.mark.parametrize("link", LINKS)
def test_direct_questions_give_statsmodels_answer(link):
    data = simulated(0, n=300, slopes=(1, -0.5), cuts=(-1, 0, 1), g=1, link=link)
    model = OrderedModel(data.chances.argmax(axis=1), data.x, distr=link)
    peer, ours = model.fit(method="newton", disp=False), ml.maximum(data)
    assert ours.log_likelihood == pytest.approx(peer.llf)
    cuts = model.transform_threshold_params(peer.params)[1:-1]
    assert ours.point == pytest.approx(np.r_[peer.params[:2], cuts], abs=1e-4)
    assert ours.summary()["sd"][:3] == pytest.approx(peer.bse[:3], rel=1e-3)


def test_a_prevalence_has_its_closed_form():
    data = answered((np.arange(40) < 14) * 1, 2, g=0.6, x=X[:, :0])
    assert special.ndtr(-ml.maximum(data).point) == pytest.approx((14 / 40 - 0.2) / 0.6, abs=1e-5)


def test_anchors_only_change_the_scale():
    data = simulated(0, n=400)
    (slope, low, high), anchored = ml.maximum(data).point, ml.maximum(data, Anchored(3.7, 6.2)).summary()
    sigma = 2.5 / (high - low)
    assert anchored["estimate"] == pytest.approx([3.7 - sigma * low, sigma * slope, 3.7, 6.2, sigma])
    assert anchored["sd"][2:4] == pytest.approx(0)


def best_of_many_starts(data, starts=25):
    objective, rng, best = search.objective(data), np.random.default_rng(1), -np.inf
    for _ in range(starts):
        start = search.moment_start(data, np.exp(rng.uniform(-1, 3)))
        peak = newton.maximize(objective, start * rng.lognormal(0, 0.3, len(start)))
        if peak.converged and not newton.flat_axes(objective, peak).any():
            best = max(best, peak.value)
    return best


def test_the_search_finds_what_many_starts_find():
    ours, naive, thorough = np.transpose(
        [
            (ml.maximum(data).log_likelihood, best_of_many_starts(data, 1), best_of_many_starts(data))
            for data in (simulated(seed, slopes=(5.8,), cuts=(-0.6, 4.4)) for seed in range(60))
        ]
    )
    assert (ours < thorough - 1e-4).sum() <= 2 < (naive < thorough - 1e-4).sum()


def test_the_step_function_equals_brute_force():
    data = simulated(3, n=25)
    logs = np.log(data.chances[np.argsort(data.x[:, 0])])
    splits = [(i, j) for i in range(26) for j in range(i, 26)]
    best = max(logs[:i, 0].sum() + logs[i:j, 1].sum() + logs[j:, 2].sum() for i, j in splits)
    assert summits.step_log_likelihood(data, np.ones(1), data.chances) == pytest.approx(best)


def test_a_better_boundary_is_flagged():
    flags = []
    for seed in range(20):
        data = simulated(seed, slopes=(5.8,), cuts=(-0.6, 4.4))
        best = ml.maximum(data)
        if not best.diagnostics["failed"]:
            flags.append(best.diagnostics["better_boundary"])
            assert flags[-1] == (
                summits.step_log_likelihood(data, np.ones(1), data.chances) > best.log_likelihood
            )
    assert any(flags) and not all(flags)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("g", [1, 0.8])
@pytest.mark.parametrize("answers", [(X[:, 0] > 0) * 1, 0 * COIN], ids=["separated", "constant"])
def test_no_finite_estimate_is_never_a_large_number(answers, g, link):
    best = ml.maximum(answered(answers, 2, g, link))
    assert best.diagnostics["failed"]
    assert np.isnan(best.summary()["estimate"]).all()


@pytest.mark.parametrize("link", LINKS)
def test_an_empty_category_leaves_the_other_terms(link):
    slope, cut = ml.maximum(answered(COIN, 2, link=link)).point
    cases = [(COIN, [cut, np.nan]), (COIN + 1, [np.nan, cut]), (2 * COIN, [cut, cut])]
    for answers, cuts in cases:
        best = ml.maximum(answered(answers, 3, link=link))
        assert best.summary()["estimate"] == pytest.approx([slope, *cuts], abs=1e-4, nan_ok=True)
        assert best.diagnostics["tied_cuts"] == (cuts[0] == cuts[1])
