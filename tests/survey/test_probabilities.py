import numpy as np
import pytest

import rrbayes as rb
from rrbayes.study.ordinal import Scenario
from rrbayes.survey import averages


def test_the_shortcut_for_many_rows_gives_the_full_answer(monkeypatch):
    scenario = Scenario(n=6000)

    def prevalence():
        return rb.fit_ordinal("y ~ x1", scenario.dataset(0), scenario.device, seed=0).prevalence()

    full = prevalence()
    monkeypatch.setattr(averages, "ROWS_FOR_EVERY_DRAW", 2000)
    short = prevalence()
    assert not short.equals(full)
    assert np.abs((short.estimate - full.estimate) / full.sd).max() < 0.15
    assert short.sd.to_numpy() == pytest.approx(full.sd.to_numpy(), rel=0.1)
