"""The explorers in a browser with no network, at a phone's width, against the package's own numbers."""

import json
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from rrbayes import Device, plan_survey
from rrbayes.course import explorers
from rrbayes.inference.sources import BOOK
from rrbayes.ordinal.link import PROBIT
from rrbayes.report import explorer
from rrbayes.study import ordinal, performance
from rrbayes.study.run import Run

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the path")
MARKS = """(box, [view, kind]) => {
  const found = [], wanted = (item) => item.marktype == kind && item.role == "mark";
  const walk = (item) => (wanted(item) ? found.push(...item.items) : item.items?.forEach(walk));
  walk(box.views[view].scenegraph().root);
  return found.map((item) => item.datum);
}"""


@pytest.fixture
def opened(monkeypatch, tmp_path):
    def opened(shown):
        parts = [f"<meta charset=utf-8><style>{(BOOK / '_static/book.css').read_text()}</style>"]
        monkeypatch.setattr(explorer, "display", lambda output, raw: parts.append(output["text/html"]))
        explorer.load()
        explorer.show(shown)
        (tmp_path / "page.html").write_text("".join(parts), "utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_function("document.querySelector('.rr-explorer').views")
        rng, box = np.random.default_rng(0), page.locator(".rr-explorer")
        for _ in range(12):
            values = {}
            for slider in box.locator("input").all():
                stops = json.loads(slider.get_attribute("data-stops"))
                slider.fill(str(place := rng.integers(len(stops))))
                values[slider.get_attribute("name")] = stops[place][0]
            box.evaluate("box => box.settled")
            text = " ".join(box.locator("dd").all_text_contents()).replace("∞", "inf")
            figures = [float(each) for each in re.findall(r"[\d.]+|inf", text)]
            yield values, figures, lambda *which: box.evaluate(MARKS, list(which))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth") and not faults

    with sync_playwright() as playwright:
        browser, faults = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
        page = browser.new_context(offline=True, viewport={"width": 360, "height": 700}).new_page()
        page.on("pageerror", faults.append)
        yield opened
        browser.close()


def test_the_device(opened):
    for at, (exposure, margin, epsilon), marks in opened(explorers.device()):
        device, shares = Device.forced(at["g"], shares=[1 - at["q"], at["q"]]), [1 - at["share"], at["share"]]
        yeses, half = (
            shares * device.matrix[:, 1],
            plan_survey(device, shares, 0.2).prevalence_length(at["n"]) / 2,
        )
        assert exposure == pytest.approx(100 * yeses[1] / yeses.sum(), abs=0.051)
        assert [margin, epsilon] == pytest.approx([100 * half, device.epsilon], abs=0.0051)
        assert [dot["margin"] for dot in marks(0, "symbol")] == pytest.approx([half])
        assert [bar["part"] for bar in marks(1, "rect")] == pytest.approx(yeses[::-1])


def test_the_latent_scale(opened):
    for at, figures, marks in opened(explorers.latent()):
        cuts, mean = np.sort([at["cut1"], at["cut2"]]), np.array([at["slope"] * at["x"]])
        (truths,) = PROBIT.probabilities(mean / at["sigma"], cuts / at["sigma"])
        answers = truths @ Device.forced(at["g"], 3).matrix
        assert figures == pytest.approx(100 * np.r_[truths, answers], abs=0.051)
        assert [bar["share"] for bar in marks(1, "rect")] == pytest.approx(
            np.c_[truths, answers].ravel(), abs=1e-9
        )


def test_the_study(opened):
    for at, figures, marks in opened(explorers.study(explorers.study_results(Run(seed=3, replicates=4)))):
        scenario = ordinal.Scenario(g=at["g"], n=at["n"], seed=3, replicates=4)
        fits = ordinal.fit_each_prior(scenario, ordinal.Readings())[at["prior"]]
        found = performance.estimates(fits)
        assert figures == pytest.approx(
            [*np.ravel([found[name] for name in explorers.MEASURES]), fits.failed.sum()], abs=0.0051
        )
        for view in (0, 1):
            assert [dot["value"] for dot in marks(view, "symbol")] == pytest.approx(
                [found[at["measure"]].value]
            )
