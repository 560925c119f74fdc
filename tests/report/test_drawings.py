import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from rrbayes.ordinal.device import Device
from rrbayes.report import drawings


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_the_jar_holds_the_devices_shares():
    ax = drawings.device(Device.forced(0.6, shares=[0.5, 0.25, 0.25]))
    labels = [text.get_text() for text in ax.texts]
    green = labels.count("") - 1  # one is in the key
    assert [green, *(labels.count(number) for number in "123")] == [12, 4, 2, 2]


def test_a_device_that_is_no_jar_is_refused():
    with pytest.raises(ValueError, match=r"Device\.forced"):
        drawings.device(Device.from_matrix([[0.8, 0.2, 0], [0.1, 0.8, 0.1], [0, 0.2, 0.8]]))


def test_zip_plot_puts_misses_on_top_and_counts_missing_intervals():
    # The miss has the smallest error, but its interval is lopsided.
    fits = pd.DataFrame(
        {"estimate": [0.2, 3, 1, np.nan], "lower": [0.1, -1, -9, np.nan], "upper": [9, 4, 2, np.nan]}
    ).assign(term="x1", truth=0.0)
    ax = drawings.zip_plot(fits, plt.subplots()[1])
    covers, misses = ([segment[0, 1] for segment in lines.get_segments()] for lines in ax.collections)
    assert misses[0] > covers[0] > covers[1]
    assert [text.get_text() for text in ax.get_legend().texts] == ["Covers: 2", "Misses: 1", "No interval: 1"]


def test_zip_plot_refuses_several_terms():
    with pytest.raises(ValueError, match="one term"):
        drawings.zip_plot(pd.DataFrame({"term": ["x1", "x2"]}), plt.subplots()[1])
