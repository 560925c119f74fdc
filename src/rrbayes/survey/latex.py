"""A table for LaTeX, in which a label stays text."""

import pandas as pd

from rrbayes.survey.display import printable

_SYMBOLS = str.maketrans(
    {"±": r"$\pm$", "−": "$-$", "–": "--", "×": r"$\times$", "σ": r"$\sigma$", "†": r"\dag{}"}
    | {"²": "$^2$", "³": "$^3$", "✓": r"$\surd$", "✗": r"$\times$", "≤": r"$\le$", "≥": r"$\ge$"}
    | {sign: f"${sign}$" for sign in "<>|"}
    # At the start of a row, these would be read as options of the line break before them.
    | {"[": "{[}", "*": "{*}"}
    | {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"$\sim$", "^": r"\textasciicircum{}", "\n": " "}
)


def tabular(text: pd.DataFrame, indexed: bool, caption: str) -> str:
    """Shrunk to the line's width if need be. The caption is a comment."""
    style = text.style.format(_escaped)
    for axis in (0, 1):
        style = style.format_index(_escaped, axis=axis).format_index_names(_escaped, axis=axis)
    columns = "l" * text.index.nlevels * indexed + "r" * text.shape[1]
    body = (style if indexed else style.hide()).to_latex(
        column_format=columns, hrules=True, multirow_align="naive", multicol_align="l"
    )
    return (
        f"% {' '.join(caption.split())}\n% Needs the booktabs and graphicx packages.\n"
        "{\\setlength{\\tabcolsep}{3pt}\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
        f"{body.rstrip()}}}}}\n"
    )


def floating(text: pd.DataFrame, caption: str, footnotes: list[str]) -> str:
    """A `table` environment, ready for a paper. The index moves to columns, which need no second heading."""
    labels = text.index.to_frame(index=False).astype(str)
    labels = labels.mask((labels == labels.shift()).cumprod(axis=1) > 0, "")
    signed = text.replace(r"^-(?=\d|inf)", "−", regex=True).reset_index(drop=True)
    body = tabular(pd.concat([labels, signed], axis=1), False, caption)
    body = body.replace("{tabular}{" + "r" * labels.shape[1], "{tabular}{" + "l" * labels.shape[1], 1)
    return (
        f"\\begin{{table}}[htbp]\n\\centering\n\\caption{{{_escaped(caption)}}}\\smallskip\n{body}"
        f"\\par\\smallskip\\parbox{{\\linewidth}}{{\\footnotesize\\raggedright\n"
        + "".join(f"{_escaped(note)}\n" for note in footnotes)
        + "}\n\\end{table}\n"
    )


def _escaped(label: object) -> str:
    return printable(str(label)).translate(_SYMBOLS)
