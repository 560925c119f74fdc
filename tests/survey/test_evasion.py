import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from rrbayes import Device, fit_ordinal

ARMS = {"a": Device.forced(0.9, 2), "b": Device.forced(0.4, 2)}
YES = np.array([ARMS[arm].matrix[:, 1] for arm in "ab"])


def from_counts(yeses, size=1000, **options):
    table = pd.DataFrame(
        {"arm": [*"aabb"], "y": [0, 1] * 2, "n": np.c_[size - np.array(yeses), yeses].ravel()}
    )
    return fit_ordinal(
        options.pop("formula", "y ~ 1"),
        table,
        Device.by_label(table.arm, ARMS),
        weights="n",
        seed=1,
        **options,
    )


def test_two_arms_give_clark_and_desharnaiss_estimates():
    yeses = np.round(1e6 * 0.8 * YES @ [0.7, 0.3])
    fit = from_counts(yeses, 10**6, evasion="anyone", method="ml")
    assert [fit.prevalence().estimate[1], fit.summary().estimate["evasion"]] == pytest.approx(
        [0.3, 0.2], abs=1e-5
    )
    assert any("cannot tell evasion by 'anyone'" in note for note in fit.notes) and fit.misfit is None


@pytest.mark.parametrize("method", ["bayes", pytest.param("nuts", marks=pytest.mark.slow)])
def test_the_posterior_is_that_on_a_grid(method):
    share, evasion = np.meshgrid(*[(np.arange(400) + 0.5) / 400] * 2)
    density = stats.beta.pdf(evasion, 1, 4)
    for (no, yes), count in zip(YES, (60, 75), strict=True):
        density *= stats.binom.pmf(count, 200, (1 - evasion) * (no + share * (yes - no)))
    fit = from_counts([60, 75], 200, evasion="anyone", method=method)
    found = fit.prevalence().estimate[1], fit.summary()["mean"]["evasion"]
    assert found == pytest.approx([np.average(each, weights=density) for each in (share, evasion)], abs=0.007)


def test_no_evasion_is_a_boundary_with_a_profile_interval():
    fit = from_counts([300, 430], evasion="anyone", method="ml")
    found = fit.summary().loc["evasion"]
    assert (
        found.estimate == 0 == pytest.approx(found.lower, abs=1e-6)
        and 0 < found.upper < 0.2
        and np.isnan(found.sd)
    )
    assert fit.likelihood_ratio(from_counts([300, 430], method="ml")).p_value == 1


def test_the_test_of_no_evasion_halves_the_chi_squares_tail():
    test = from_counts([270, 350], evasion="anyone", method="ml").likelihood_ratio(
        from_counts([270, 350], method="ml")
    )
    assert test.statistic > 1 and test.p_value == pytest.approx(special.chdtrc(1, test.statistic) / 2)


def test_gross_misfit_leads_the_page_and_chance_does_not():
    fit = from_counts([300, 250])
    assert (
        str(fit).startswith("Note: The model does not fit")
        and "MISFIT" in str(fit)
        and "In arm" in fit.notes[0]
    )
    assert fit._repr_html_().index("does not fit") < fit._repr_html_().index("Binary probit")
    rng = np.random.default_rng(0)
    assert not any(from_counts(rng.binomial(1000, YES @ [0.7, 0.3]), method="ml").misfit for _ in range(40))


def test_a_design_that_cannot_identify_evasion_says_so():
    with pytest.raises(ValueError, match="cannot identify evasion"):
        from_counts([300, 350], formula="y ~ arm", evasion="anyone")
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=500), "y": rng.integers(2, size=500)})
    with pytest.raises(ValueError, match="cannot identify evasion"):
        fit_ordinal("y ~ 1", data, ARMS["a"], evasion="carriers")
    notes = fit_ordinal("y ~ x", data, ARMS["a"], evasion="carriers", method="ml").notes
    assert any("shape of the probit curve alone" in note for note in notes)


@pytest.mark.parametrize(
    ("device", "yes"),
    [
        (Device.triangular(0.25), [0.25, 1]),
        (Device.mangat(0.8), [0.2, 1]),
        (Device.kuk(0.9, 0.3), [0.3, 0.9]),
        (Device.kuk(0.9, 0.3).with_evasion(0.5), [0.15, 0.45]),
        (Device.kuk(0.9, 0.3).with_evasion(0.5, "carriers"), [0.3, 0.45]),
    ],
)
def test_the_chance_of_a_yes(device, yes):
    assert device.matrix[:, 1] == pytest.approx(yes)
