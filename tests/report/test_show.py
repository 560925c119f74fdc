import base64
import csv

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import rrbayes as rb
from rrbayes.report import show
from rrbayes.study import mixed


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(show, "display", lambda output, raw: outputs.append(output))
    return outputs


@pytest.fixture(scope="module")
def fit():
    rng = np.random.default_rng(0)
    income, x = rng.normal([[50_000], [0]], [[20_000], [1]], (2, 500))
    data = pd.DataFrame({"income": income, "x": x, "y": (rng.normal(income / 40_000 + x) > 1).astype(int)})
    return rb.fit_ordinal("y ~ x + income", data, rb.Device.direct(), seed=0)


def test_an_effect_per_unit_of_currency_shows_in_a_table(shown, fit):
    effects = fit.marginal_effects()
    show.table(effects, "Effects.", digits=4)
    printed = [float(cell) for cell in shown[0]["text/plain"].split()[-4:]]
    assert printed == pytest.approx(list(effects.iloc[-1]), rel=0.1)


def test_an_effect_per_unit_of_currency_shows_in_a_plot(fit):
    ax = fit.plot()
    assert ax.get_yticklabels()[1].get_text() == "income (× 10,000)"
    assert list(ax.lines[0].get_xdata()) == pytest.approx(list(fit.summary()["estimate"][:2] * [1, 10_000]))
    plt.close()


def test_labels_stay_text_on_the_page_and_in_a_spreadsheet(shown):
    show.table(pd.Series([-1.0, 2.0], ["$0-$35k", "=1+1"], name="share"), "Shares.")
    page = BeautifulSoup(shown[0]["text/html"], "html.parser")
    assert "$0-$35k" in page.select_one(".mathjax_ignore.tex2jax_ignore").text
    download = base64.b64decode(page.a["href"].partition(",")[2]).decode()
    assert list(csv.reader(download.splitlines()))[1:] == [["$0-$35k", "-1.0"], ["'=1+1", "2.0"]]


def test_measures_come_with_their_failed_fits(shown):
    scenario, ml = mixed.Scenario(intercept=2.5, replicates=30), mixed.Estimator(method="ml")
    show.measures(mixed.measure(scenario, [ml]), ["rmse"], "Errors.", 30)
    failed = mixed.fit(scenario, ml).query("term == 'slope'").estimate.isna().sum()
    assert failed > 0 and shown[0]["text/plain"].count(f" {failed} of 30") == 2
