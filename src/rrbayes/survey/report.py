"""A fit as files to pass on: a table of estimates, and a report. Neither holds a respondent's row."""

import base64
import csv
import io
import warnings
from html import escape

import pandas as pd

from rrbayes.survey.display import as_html, spreadsheet_text
from rrbayes.survey.fit import OrdinalFit

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1rem 0; }
th, td { border-bottom: 1px solid #ddd; padding: 0.2rem 0.7rem; text-align: right; }
tbody th { text-align: left; font-weight: normal; }
img { max-width: 100%; }
section { overflow-x: auto; }
"""
SECTIONS = {
    "prevalence": ("Prevalence", "The share of the population in each true category."),
    "effects": (
        "Average marginal effects",
        "The change in each true category's probability: per unit of a number, or between two levels.",
    ),
    "check": (
        "Observed and fitted answers",
        "Counts overall, and in groups from low to high fitted score. "
        "A residual beyond about 2.5 casts doubt "
        "on the model or the device.",
    ),
    "sensitivity": (
        "Sensitivity to the prior",
        "The terms and prevalences under other priors. A shift is the move in posterior standard "
        "deviations; beyond about 0.5 the prior matters.",
    ),
}


def estimates_csv(fit: OrdinalFit) -> str:
    table = fit.summary().rename(index=spreadsheet_text)
    # Quoted, so that a semicolon in a label cannot start a new cell where that is the separator.
    return table.to_csv(lineterminator="\n", quoting=csv.QUOTE_STRINGS)


def report_html(fit: OrdinalFit, source: str) -> str:
    """One file, with its figures inside and no script."""
    sections = [
        f"<h2>Estimates</h2>{fit._repr_html_()}<p>A positive slope favours the higher categories.</p>"
        + _figure(fit.summary(), "coefficients", "Coefficients")
    ]
    methods = {"prevalence": fit.prevalence, "effects": fit.marginal_effects, "check": fit.check}
    if fit.method != "ml":
        methods["sensitivity"] = fit.sensitivity
    for kind, method in methods.items():
        (heading, explanation), table = SECTIONS[kind], method()
        if not table.empty:
            sections.append(
                f"<h2>{heading}</h2><p>{explanation}</p>{_figure(table, kind, heading)}{as_html(table)}"
            )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(fit.title)}</title><style>{STYLE}</style></head>\n"
        f"<body><h1>Analysis of {escape(source)}</h1>\n"
        + "".join(f"<section>{section}</section>\n" for section in sections)
        + "</body></html>\n"
    )


def _figure(table: pd.DataFrame, kind: str, heading: str) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from rrbayes.survey import plots

    figure, image = Figure(plots.size(table, kind), layout="constrained"), io.BytesIO()
    plots.draw(table, kind, figure.subplots())
    # The browser draws an SVG's text, so labels in any script keep their letters.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="svg", metadata={"Date": None})
    data = base64.b64encode(image.getvalue()).decode()
    return f'<img src="data:image/svg+xml;base64,{data}" alt="{heading}: a plot of the numbers in the table">'
