"""The book's three explorers."""

from itertools import product
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from rrbayes.inference.slope_prior import FAMILIES
from rrbayes.inference.weighted import WALD_MULTIPLE
from rrbayes.report.explorer import Explorer, Slider
from rrbayes.report.labels import label, replicates_note
from rrbayes.report.show import PALETTE, PRIOR_COLOURS
from rrbayes.study import ordinal, performance
from rrbayes.study.run import Run

GREENS = np.linspace(0.1, 1, 19).round(2).tolist()
FORCED_YES = np.linspace(0.1, 0.9, 9).round(1).tolist()
SIZES = list(range(100, 10_001, 100))
STUDY_GRID: dict[str, list[Any]] = {"g": [0.5, 2 / 3, 0.8, 1.0], "n": [125, 250, 500]}
STUDY_REPLICATES = 100
MEASURES = ("mse", "length", "coverage")
CATEGORIES = ("low", "middle", "high")


def device() -> Explorer:
    def heard(g: str) -> str:
        return f"({g} * share + (1 - {g}) * q)"

    def exposure(g: str) -> str:
        return f"share * ({g} + (1 - {g}) * q) / {heard(g)}"

    def margin(g: str) -> str:
        return f"{WALD_MULTIPLE} * sqrt({heard(g)} * (1 - {heard(g)}) / n) / {g}"

    jars = _points("jar", GREENS).transform_calculate(
        exposure=exposure("datum.jar"), margin=margin("datum.jar")
    )
    jars = jars.encode(
        alt.X("exposure:Q", title="Exposure", scale={"domain": [0, 1]}, axis={"format": "%"}),
        alt.Y("margin:Q", title="Margin", scale={"domain": [0, 0.2]}, axis={"format": "%"}),
    )
    curve = jars.mark_line(color=PALETTE[0], clip=True)
    chosen = jars.transform_filter("datum.jar == g").mark_circle(
        size=160, color=PALETTE[3], opacity=1, clip=True
    )
    who = _points("who", ["carriers", "others"]).transform_calculate(
        part="datum.who == 'carriers' ? share * (g + (1 - g) * q) : (1 - share) * (1 - g) * q"
    )
    bars = who.mark_bar(color=PALETTE[0]).encode(
        alt.X("who:N", title="Who says yes", axis={"labelAngle": 0}),
        alt.Y("part:Q", title="Share of all respondents", scale={"domain": [0, 0.8]}, axis={"format": "%"}),
    )
    return Explorer(
        "device",
        [
            Slider("g", "Truthful, g", GREENS, 0.65),
            Slider("q", "Yes, if forced", FORCED_YES, 0.5),
            Slider("share", "Prevalence", [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5], 0.1),
            Slider("n", "Respondents", SIZES, 600),
        ],
        {"epsilon": "log(1 + g / (1 - g) / min(q, 1 - q))"},
        {
            "The margin against the exposure, for every jar": curve + chosen,
            "The yeses of carriers and others": bars,
        },
        {
            "Exposure": f"format({exposure('g')}, '.1%')",
            "Margin": f"format({margin('g')}, '.2%')",
            "Privacy, ε": "g == 1 ? '∞' : format(epsilon, '.2f')",
        },
        "The dot is your jar. The curve shows the others, with the same forced answers.",
    )


def cheapest(share: float, exposure: float, margin: float, forced_yes: list[float] = FORCED_YES) -> pd.Series:
    """The device explorer's smallest survey within these limits."""
    jars = pd.DataFrame(product(SIZES, GREENS, forced_yes), columns=["n", "g", "q"])
    forced = (1 - jars.g) * jars.q
    heard = jars.g * share + forced
    precise = WALD_MULTIPLE * np.sqrt(heard * (1 - heard) / jars.n) / jars.g <= margin
    return jars[precise & (share * (jars.g + forced) / heard <= exposure)].iloc[0]


def latent() -> Explorer:
    formulas = {"mean": "slope * x", "low": "min(cut1, cut2)", "high": "max(cut1, cut2)"}
    formulas["truth0"] = "cumulativeNormal(low, mean, sigma)"
    formulas["truth2"] = "1 - cumulativeNormal(high, mean, sigma)"
    formulas["truth1"] = "max(1 - truth0 - truth2, 0)"
    formulas |= {f"answer{k}": f"g * truth{k} + (1 - g) / 3" for k in range(3)}
    names, colours = list(CATEGORIES), {"domain": list(CATEGORIES), "range": PALETTE[:3]}

    steps = alt.Chart(alt.sequence(0, 3 * 61, as_="step")).transform_calculate(k="floor(datum.step / 61)")
    density = steps.transform_calculate(
        category=f"{names}[datum.k]",
        z="lerp([[-6, low], [low, high], [high, 6]][datum.k], datum.step % 61 / 60)",
    ).transform_calculate(density="densityNormal(datum.z, mean, sigma)")
    area = density.mark_area(opacity=0.85).encode(
        alt.X("z:Q", title="Latent value", scale={"domain": [-6, 6]}),
        alt.Y("density:Q", title="Density", stack=None, scale={"domain": [0, 0.8]}),
        alt.Color("category:N", scale=colours),
    )
    cells = alt.Chart(pd.DataFrame(product(range(3), ["truths", "answers"]), columns=["k", "kind"]))
    shares = "(datum.kind == 'truths' ? [truth0, truth1, truth2] : [answer0, answer1, answer2])[datum.k]"
    bars = (
        cells.transform_calculate(category=f"{names}[datum.k]", share=shares)
        .mark_bar()
        .encode(
            alt.X("kind:N", title=None, sort=["truths", "answers"], axis={"labelAngle": 0}),
            alt.XOffset("k:N"),
            alt.Y("share:Q", title="Share of people", scale={"domain": [0, 1]}, axis={"format": "%"}),
            alt.Color("category:N", scale=colours),
        )
    )
    cuts = np.linspace(-3, 3, 25).tolist()
    return Explorer(
        "latent",
        [
            Slider("x", "Covariate, x", np.linspace(-2, 2, 17).tolist(), 0.5),
            Slider("slope", "Slope", np.linspace(-2, 2, 17).tolist(), 0.75),
            Slider("cut1", "One threshold", cuts, -0.5),
            Slider("cut2", "The other", cuts, 1.0),
            Slider("sigma", "Error, σ", np.linspace(0.5, 3, 11).tolist(), 1.0),
            Slider("g", "Truthful, g", GREENS, 0.7),
        ],
        formulas,
        {"The latent density, cut into three categories": area, "The shares of truths and of answers": bars},
        {
            f"{kind.title()}s": " + ', ' + ".join(f"format({kind}{k}, '.1%')" for k in range(3))
            for kind in ("truth", "answer")
        },
        "The three areas are the shares of the truths, from low to high.",
    )


def study_results(run: Run) -> pd.DataFrame:
    rows = []
    for g, n in product(*STUDY_GRID.values()):
        scenario = ordinal.Scenario(g=g, n=n, seed=run.seed, replicates=min(run.replicates, STUDY_REPLICATES))
        for prior, fits in ordinal.fit_each_prior(scenario, ordinal.Readings()).items():
            found, key = performance.estimates(fits), {"g": g, "n": n, "prior": prior}
            key |= performance.counts(fits)[["fits", "failed"]].to_dict()
            rows += [key | {"measure": name, **found[name]._asdict()} for name in MEASURES]
    return pd.DataFrame(rows)


def study(results: pd.DataFrame) -> Explorer:
    shown = results.assign(name=results["prior"].map(label))
    colours = {"domain": [*map(label, FAMILIES)], "range": [PRIOR_COLOURS[each] for each in FAMILIES]}

    def chart(across: str, title: str, held: str) -> Any:
        rows = alt.Chart(shown).transform_filter(f"datum.measure == measure && datum.{held} == {held}")
        base = rows.encode(
            alt.X(
                f"{across}:Q",
                title=title,
                scale={"zero": False, "padding": 12, "nice": False},
                axis={"values": STUDY_GRID[across], "format": ".3~r"},
            ),
            alt.Y(
                "value:Q",
                title="The measure, on a log scale",
                scale={"type": "log", "nice": False, "padding": 10},
                axis={"format": ".3~r"},
            ),
            alt.Color("name:N", scale=colours),
        )
        lines = base.mark_line().encode(
            strokeWidth=alt.condition("datum.prior == prior", alt.value(3.5), alt.value(1))
        )
        own = base.transform_filter("datum.prior == prior")
        ends = own.transform_calculate(
            top="datum.value + datum.mcse", value="max(datum.value - datum.mcse, datum.value / 10)"
        )
        dot = own.transform_filter(f"datum.{across} == {across}").mark_circle(size=140, opacity=1)
        return lines + ends.mark_rule().encode(y2="top:Q") + dot

    # Each measure's cells, in the order of the grid.
    place = f"(indexof({STUDY_GRID['g']}, g) * {len(STUDY_GRID['n'])} + indexof({STUDY_GRID['n']}, n))"
    place = f"{place} * {len(FAMILIES)} + indexof({list(FAMILIES)}, prior)"
    readouts = {}
    for name, cells in results.groupby("measure", sort=False):
        texts = [f"{performance.Estimate(*cell):.2f}" for cell in cells[["value", "mcse"]].to_numpy()]
        readouts[label(name) if name == "mse" else str(name).title()] = f"{texts}[{place}]"
    readouts["Failed fits"] = f"{cells['failed'].tolist()}[{place}]"
    return Explorer(
        "study",
        [
            Slider("g", "Truthful, g", STUDY_GRID["g"], 2 / 3),
            Slider("n", "Respondents, n", STUDY_GRID["n"], 125),
            Slider("prior", "Prior", list(FAMILIES), "normal"),
            Slider("measure", "Measure", list(MEASURES), "length"),
        ],
        {},
        {
            "The measure against the jar": chart("g", "Truthful, g", "n"),
            "The measure against the sample size": chart("n", "Respondents, n", "g"),
        },
        readouts,
        "The thick line is your prior, and the dot your scenario. "
        f"{replicates_note(int(results['fits'].max()))}",
    )


def _points(name: str, values: list[Any]) -> Any:
    return alt.Chart(pd.DataFrame({name: values}))
