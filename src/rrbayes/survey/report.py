"""A fit as a page to pass on. It holds no respondent's row."""

import io
import warnings
from html import escape
from typing import Any

import pandas as pd

from rrbayes.survey.display import as_html, data_url
from rrbayes.survey.exhibits import Exhibit
from rrbayes.survey.summary import Fit

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1rem 0; }
th, td { border-bottom: 1px solid #ddd; padding: 0.2rem 0.7rem; text-align: right; }
tbody th { text-align: left; font-weight: normal; }
.small { font-size: 0.8rem; white-space: nowrap; }
img { max-width: 100%; }
section { overflow-x: auto; }
"""


def html(fit: Fit, source: str, exhibits: list[Exhibit], record: list[str]) -> str:
    """One file, with its figures and downloads inside and no script."""
    sections = []
    for each in exhibits:
        figure = (
            "" if each.drawn is None or each.drawn.empty else _figure(each.drawn, each.kind, each.heading)
        )
        explanation, links = (
            f"<p>{escape(each.explanation)}</p>",
            f'<p class="small">{each.links(record)}</p>',
        )
        if each.kind == "coefficients":
            sections.append(f"<h2>Estimates</h2>{fit._repr_html_()}{links}{explanation}{figure}")
        else:
            numbers = "" if each.kind == "groups" else as_html(each.table) + links
            sections.append(f"<h2>{escape(each.heading)}</h2>{explanation}{figure}{numbers}")
    return page(fit.title, f"Analysis of {source}", sections)


def page(title: str, heading: str, sections: list[str]) -> str:
    """The sections are markup."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{STYLE}</style></head>\n"
        f"<body><h1>{escape(heading)}</h1>\n"
        + "".join(f"<section>{section}</section>\n" for section in sections)
        + "</body></html>\n"
    )


def as_image(figure: Any, alt: str) -> str:
    from matplotlib import rc_context

    image = io.BytesIO()
    # The browser draws an SVG's text, so labels in any script keep their letters.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f'<img src="{data_url("image/svg+xml", image.getvalue())}" alt="{escape(alt)}">'


def _figure(table: pd.DataFrame, kind: str, heading: str) -> str:
    from matplotlib.figure import Figure

    from rrbayes.survey import plots

    table = table.reset_index(drop=True) if kind == "groups" else table
    figure = Figure(plots.size(table, kind), layout="constrained")
    plots.draw(table, kind, figure.subplots())
    return as_image(figure, f"{heading}: estimates as a plot")
