import numpy as np
import pytest
from scipy import integrate, stats

from rrbayes.inference.basis import Basis
from rrbayes.inference.slope_prior import SlopePrior

FAMILIES = {
    "normal": (stats.norm, 1),
    "laplace": (stats.laplace, 0.75),
    "student_t": (stats.t(4), 0.75),
    "cauchy": (stats.cauchy, 0.4),
}


def stated(x, prior=None):
    return (prior or SlopePrior()).on(Basis.of(x, np.ones(len(x))), 1)


def uncorrelated(count):
    x = np.random.default_rng(0).normal(size=(400, count))
    return stats.zscore(np.linalg.qr(x - x.mean(axis=0)).Q, ddof=1)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("count", [1, 3, 40])
def test_the_default_is_the_manuals(family, count):
    standard, width = FAMILIES[family]
    logs = np.linspace(0, np.log(40), 2001)[:, None]

    def written_out(slopes):
        lone, crowd = (width * scale * np.exp(logs) for scale in (0.7, 0.45 / np.sqrt(count)))
        each = standard.pdf(slopes / lone) / lone + (count - 1) * standard.pdf(slopes / crowd) / crowd
        heights = each.prod(axis=1) * np.exp(-(2 + 0.15 * (count - 1)) * logs[:, 0])
        return np.log(integrate.simpson(heights))

    slopes = np.random.default_rng(1).normal(size=(count, 4)) * [0.02, 0.2, 0.6, 3]
    differences = stated(uncorrelated(count), SlopePrior(family)).log_density(slopes) - [
        written_out(column) for column in slopes.T
    ]
    assert np.ptp(differences) < 0.05


def test_the_default_does_not_depend_on_units_or_the_order_of_terms():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(200, 2)).cumsum(axis=1), rng.random(200) < 0.1])
    slopes, units, order = rng.normal(size=(3, 5)), np.array([1e4, -0.01, 7]), [2, 0, 1]
    changed = stated((x * units + 5)[:, order]).log_density((slopes / units[:, None])[order])
    assert changed == pytest.approx(stated(x).log_density(slopes), abs=1e-3)


def test_many_numbers_do_not_squeeze_a_factors_levels():
    levels = np.eye(5)[np.arange(400) % 5, 1:]
    few, many = (stated(np.column_stack([uncorrelated(count), levels])) for count in (1, 30))
    assert few.scales[few.kinds[-1]] == many.scales[many.kinds[-1]]
    assert many.scales[many.kinds[0]][0] == pytest.approx(0.45 / np.sqrt(31))


def test_a_rare_level_has_no_wider_a_prior_than_a_common_one():
    rare, common = (stated((np.arange(1000)[:, None] < size) * 1.0) for size in (5, 500))
    slopes = np.array([[0.1, 1, 4]])
    assert rare.log_density(slopes) == pytest.approx(common.log_density(slopes))


@pytest.mark.parametrize(
    ("prior", "scale", "cause"),
    [
        ("normal", 0, "prior_scale is 0"),
        ("normal", "wide", "prior_scale is 'wide'"),
        ("normal", np.nan, "prior_scale is nan"),
        ("gaussian", None, "must be one of"),
        (stats.norm, None, "frozen"),
        (stats.poisson(2), None, "continuous"),
        (stats.norm(0, -1), None, "valid parameters"),
        (stats.norm([0, 1]), None, "one number each"),
        (stats.norm(), 2, "its own scale"),
    ],
)
def test_a_bad_prior_is_refused_by_name(prior, scale, cause):
    with pytest.raises(ValueError, match=cause):
        SlopePrior.arguments(prior, scale)
