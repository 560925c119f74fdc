import pytest

from rrbayes.study import mixed, ordinal, parameters


@pytest.mark.parametrize("text", ["[10, 5]", "10,5", "(10, 5)", "10 5", [10, "5"], "20/2, 10 / 2"])
def test_lists_as_text(text):
    assert ordinal.Scenario(slopes=text).slopes == (10, 5)


def test_text_gives_the_same_scenario_as_values():
    typed = ordinal.Scenario(g="2/3", n="125", slopes=10, q="None", thresholds="3.7,6.2")
    assert typed.identity() == ordinal.Scenario().identity()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"g": 0}, "g = 0.*above 0"),
        ({"g": "2/0"}, "g = '2/0'"),
        ({"g": "nan"}, "finite"),
        ({"q": [0.5, 0.3, 0.3]}, "sum to 1"),
        ({"q": [0.5, 0.5]}, "3 shares"),
        ({"thresholds": [6.2, 3.7]}, "increasing"),
        ({"slops": [1]}, "Did you mean 'slopes'"),
        ({"n": 10**9}, "n = 1000000000.*1000000"),
        ({"replicates": 10**9}, "replicates.*1000000"),
    ],
)
def test_bad_values_are_named(values, message):
    with pytest.raises(ValueError, match=message):
        ordinal.Scenario(**values)


def test_too_many_members_are_refused():
    with pytest.raises(ValueError, match="1,000,000"):
        mixed.Scenario(groups=10**5, size=10**5)


def test_values_go_to_the_model_that_has_them():
    scenario, estimator = parameters.split(
        {"n": "40", "prior": "cauchy"}, ordinal.Scenario, ordinal.Estimator
    )
    assert (scenario.n, estimator.prior) == (40, "cauchy")
