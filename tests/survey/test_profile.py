"""Maximum likelihood on a boundary."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from benchmarks.designs import DESIGNS
from scipy import optimize, stats

import rrbayes as rb

DEVICE = rb.Device.forced(2 / 3, 2)


def cells(**yeses):
    """300 answers in each cell, of which the device alone would make 50 a yes."""
    rows = [(name, y, count if y else 300 - count) for name, count in yeses.items() for y in (0, 1)]
    table = pd.DataFrame(rows, columns=["cell", "y", "n"])
    return rb.fit_ordinal("y ~ cell" if len(yeses) > 1 else "y ~ 1", table, DEVICE, weights="n", method="ml")


def upper_end(yeses):
    """Of a share whose estimate is 0, from the binomial likelihood."""

    def drop(share):
        return np.subtract(*stats.binom.logpmf(yeses, 300, [1 / 6, 1 / 6 + 2 / 3 * share]))

    return optimize.brentq(lambda share: drop(share) - stats.chi2.ppf(0.95, 1) / 2, 0, 1)


@pytest.mark.parametrize("yeses", [35, 44, 49])
def test_an_empty_category_has_a_profile_interval(yeses):
    found = cells(only=yeses)
    expected = np.array([[1 - upper_end(yeses), 1], [0, upper_end(yeses)]])
    assert found.prevalence()[["lower", "upper"]].to_numpy() == pytest.approx(expected, abs=2e-4)
    cut = found.summary().loc["cut1"]
    assert (cut.lower, cut.upper) == pytest.approx((stats.norm.isf(upper_end(yeses)), np.inf), abs=0.005)


@pytest.mark.parametrize("empty", ["a", "c"])
def test_an_empty_cell_leaves_the_others_their_intervals(empty):
    counts = {"a": 100, "b": 120, "c": 100} | {empty: 44}
    found = (
        cells(**counts).predict(pd.DataFrame({"cell": list(counts)}, list(counts))).xs(1, level="category")
    )
    assert found.loc[empty, ["lower", "upper"]].tolist() == pytest.approx([0, upper_end(44)], abs=2e-4)
    alone = cells(b=120).prevalence().loc[1]
    assert found.loc["b"].tolist() == pytest.approx(alone.tolist(), abs=1e-3)


def test_a_level_too_rare_to_rule_anything_out_has_no_end():
    design = next(each for each in DESIGNS if each.name == "Rare levels")
    survey = design.survey(np.random.default_rng([1, design.n]))
    level = rb.fit_ordinal(design.formula, survey, design.device, method="ml").summary().loc["f[T.L05]"]
    assert [level.lower, level.upper] == [-np.inf, np.inf]


def test_an_effect_on_a_boundary_has_an_interval_and_an_endless_one_is_drawn():
    found = cells(a=100, b=44)
    effect = found.marginal_effects()
    assert effect.lower.iloc[1] < effect.estimate.iloc[1] < effect.upper.iloc[1] < 0
    assert effect.lower.iloc[0] == pytest.approx(-effect.upper.iloc[1])
    lines = found.plot().collections[0].get_segments()
    plt.close()
    assert len(lines[0]) == 2 and lines[0][1, 0] == pytest.approx(found.summary().upper.iloc[0])


def test_the_mechanical_turk_forced_arm_has_its_known_profile(shared_data):
    rows = pd.read_csv(shared_data / "glmmrr_mturk.csv").query(
        "dicegame == 2 and Question == 'cheating dice game' and RRmodel == 'Forced'"
    )
    device = rb.Device.unrelated(rows.RRp1, rows.RRp2)
    share = rb.fit_ordinal("RR_response ~ 1", rows, device, method="ml").prevalence().loc[1]
    assert [share.lower, share.upper] == pytest.approx([0, 0.02138], abs=1e-4)
