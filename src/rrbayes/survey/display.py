"""Tables for a terminal, a page or a spreadsheet, in which a label stays text."""

import base64
import csv
import textwrap
from collections.abc import Callable

import pandas as pd

NOT_MATHS = "tex2jax_ignore mathjax_ignore"
"""Classes that keep a label such as $0-$35k as text."""
HEADINGS = {
    "lower": "2.5%",
    "upper": "97.5%",
    "df_denominator": "denominator df",
    "p_value": "p",
    "p_positive": "P(> 0)",
}


def as_text(table: pd.DataFrame, index: bool = True) -> str:
    return printable(written(table).to_string(index_names=False, index=index))


def as_html(table: pd.DataFrame) -> str:
    return written(table).to_html(index_names=False, border=0, escape=True)


def as_csv(table: pd.DataFrame, index: bool = True) -> str:
    safe = table.rename(index=spreadsheet_text, columns=spreadsheet_text)
    safe = safe.rename_axis(index=spreadsheet_text)
    # Quoted, so that a semicolon in a label cannot start a new cell where that is the separator.
    return safe.to_csv(index=index, lineterminator="\n", quoting=csv.QUOTE_STRINGS)


def written(table: pd.DataFrame, digits: int = 4) -> pd.DataFrame:
    """Each number as text, under a reader's headings."""

    def number(value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        plain = value == 0 or 5 * 10.0**-digits <= abs(value) < 1e6
        return "NaN" if value != value else f"{value:.{digits}f}" if plain else f"{value:.2e}"

    formats: dict[str, Callable[[float], str]] = {"p_value": _chance, "p_positive": _chance}
    formats |= dict.fromkeys(("df", "df_denominator"), lambda df: f"{df:.0f}" * (df == df))
    formats |= {"expected": "{:.1f}".format, "residual": "{:z.2f}".format}
    cells = {name: [formats.get(str(name), number)(cell) for cell in table[name].tolist()] for name in table}
    return pd.DataFrame(cells, table.index, dtype=object).rename(columns=HEADINGS)


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def download_links(name: str, csv: str, tex: str) -> str:
    files = {"CSV": (f"{name}.csv", csv), "LaTeX": (f"{name}.tex", tex)}
    return "Download: " + " · ".join(
        f'<a download="{file}" href="{data_url("text/plain", text.encode())}">{kind}</a>'
        for kind, (file, text) in files.items()
    )


def wrapped(text: str) -> str:
    return printable(textwrap.fill(text, 100, subsequent_indent="  "))


def printable(text: str) -> str:
    """Without the control characters that a label could hold."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def figure_text(label: str) -> str:
    """Matplotlib would read the text between two dollar signs as mathematics."""
    return label.replace("$", r"\$")


def spreadsheet_text(name: object) -> object:
    """A spreadsheet would run a label that starts like a formula, so such a label gets an apostrophe."""
    return f"'{name}" if isinstance(name, str) and name.lstrip().startswith(("=", "+", "-", "@")) else name


def _chance(value: float) -> str:
    return "<0.001" if value < 0.001 else ">0.999" if value > 0.999 else f"{value:.3f}" * (value == value)
