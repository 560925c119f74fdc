"""Charts with sliders, which run in a page with no server or network.

Sliders are Vega signals. Each chart has them all, and the formulas that follow from them.
"""

import json
from html import escape
from typing import Any, NamedTuple

import altair as alt
import vl_convert
from IPython.display import display

from rrbayes.inference.sources import BOOK
from rrbayes.report.labels import label
from rrbayes.report.show import NOT_MATHS, PALETTE

_INK = dict.fromkeys(("labelColor", "titleColor"), "currentColor") | {
    "labelFontSize": 12,
    "titleFontSize": 12,
}
_STYLE = {
    "background": "transparent",
    "view": {"stroke": None},
    "axis": _INK | {"titleFontWeight": "normal", "grid": False, "tickCount": 5},
    "legend": _INK | {"orient": "top", "title": None, "columnPadding": 6, "symbolSize": 70},
    "range": {"category": PALETTE},
}


class Slider(NamedTuple):
    name: str
    label: str
    values: list[Any]
    start: Any


class Explorer(NamedTuple):
    name: str
    sliders: list[Slider]
    formulas: dict[str, str]
    """Vega expressions, by the signal that each defines."""
    charts: dict[str, Any]
    """By a description, for those who cannot see it."""
    readouts: dict[str, str]
    """By label, an expression for some text."""
    caption: str = ""


def load() -> None:
    """Put the scripts in the page, once."""
    version = "_".join(alt.SCHEMA_VERSION.split(".")[:2])
    libraries = vl_convert.javascript_bundle(vl_version=version)  # type: ignore[call-arg]
    own = (BOOK / "_explorer" / "explorer.js").read_text("utf-8")
    # As a module, the bundle's names cannot clash with the theme's.
    display({"text/html": f"<script type=module>{libraries}</script><script>{own}</script>"}, raw=True)


def show(explorer: Explorer) -> None:
    readouts = {f"readout{place}": text for place, text in enumerate(explorer.readouts.values())}
    signals = [{"name": each.name, "value": each.start} for each in explorer.sliders]
    signals += [{"name": name, "expr": text} for name, text in (explorer.formulas | readouts).items()]
    shared = {"params": signals, "width": "container", "height": 220, "config": _STYLE}
    specs = [chart.to_dict() | shared | {"description": text} for text, chart in explorer.charts.items()]
    figures = "".join(
        f'<div><dt>{escape(name)}</dt><dd data-signal="{signal}"></dd></div>'
        for name, signal in zip(explorer.readouts, readouts, strict=True)
    )
    markup = (
        f'<figure class="rr-explorer rr-figure {NOT_MATHS}" id="explorer-{explorer.name}" '
        f'data-specs="{escape(json.dumps(specs))}">'
        f'<div class="rr-sliders">{"".join(map(_slider, explorer.sliders))}</div>'
        f'<dl class="rr-readouts" aria-live="polite">{figures}</dl>'
        f'<div class="rr-charts">{"<div></div>" * len(specs)}</div>'
        f"<noscript>The explorer needs JavaScript.</noscript>"
        f"<figcaption>{escape(explorer.caption)}</figcaption></figure>"
    )
    display({"text/html": markup}, raw=True)


def _slider(slider: Slider) -> str:
    stops = escape(json.dumps([[value, label(value)] for value in slider.values]))
    return (
        f'<label><span>{escape(slider.label)}: <b></b></span><input type="range" name="{slider.name}" '
        f'min="0" max="{len(slider.values) - 1}" value="{slider.values.index(slider.start)}" '
        f'data-stops="{stops}"></label>'
    )
