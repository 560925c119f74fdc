import pytest

from rrbayes.study import cells

KNOWN = {"n", "g", "prior", "noise", "seed"}
MAIN = "# Parameters\nn = 125  # respondents\ng = 2 / 3\nprior = 'normal'\nnoise = 0.5\nseed = 1\n"
READ = "scenario = parameters.read(Scenario)"


def inspect(*history):
    return cells.inspect(["", *history, READ], KNOWN)


@pytest.mark.parametrize(
    ("history", "message"),
    [
        ([MAIN.replace("# Parameters", "# Mine") + "priors = 'cauchy'"], "'priors'. Did you mean 'prior'"),
        ([MAIN, "priors = 'cauchy'"], "Did you mean 'prior'"),
        ([MAIN, "priors = 'cauchy'", READ], "Did you mean 'prior'"),
        ([MAIN + "N: int = 5"], "Did you mean 'n'"),
        ([MAIN + "gg, other = 1, 2"], "Did you mean 'g'"),
        ([MAIN + "sede = 2", "# Parameters\nn = 200\n"], "Did you mean 'seed'"),
        (["# Parameters\nn = 200\n", MAIN], "n was given.*tag"),
        ([MAIN, "# Parameters\nn = 200\n", "n = 300  # mine"], "n was given"),
    ],
)
def test_what_would_be_ignored_is_refused(history, message):
    with pytest.raises(ValueError, match=message):
        inspect(*history)


@pytest.mark.parametrize(
    "history",
    [
        [MAIN + "base = 100\nn = 2 * base"],
        [MAIN + "priors = ['normal']\nprior = priors[0]"],
        [MAIN + "priors = 'cauchy'", READ, MAIN],
        [MAIN, "priors = 'cauchy'", READ, "prior = 'cauchy'"],
        [MAIN, "# Parameters\nn = 200\n", READ, "figure = plot()", "n = (", MAIN],
    ],
)
def test_helpers_and_corrected_mistakes_pass(history):
    assert inspect(*history) == (set(), set())


def test_a_variable_for_later_is_allowed_and_named():
    assert inspect(MAIN + "title = 'Mine'\nsample_size = 3").unused == {"title", "sample_size"}


def test_papermill_may_set_only_what_would_take_effect():
    main = MAIN + "title = 'Mine'\nbase = 100\nn = base"
    assert inspect(main, '# Parameters\ntitle = "#1"\nbase = 5\nfoo = [1, -2]\n').injected == {"base", "foo"}
