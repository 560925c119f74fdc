"""How pages and notebooks show figures, tables and computed sentences, in one style."""

import base64
import io
import math
import os
from collections.abc import Callable
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from IPython.display import display

from rrbayes.inference.weighted import LEVEL
from rrbayes.report import downloads
from rrbayes.report.downloads import Count
from rrbayes.report.labels import ATTACHED, RUN_VARIABLE, label, replicates_note
from rrbayes.study import session
from rrbayes.study.performance import Estimate
from rrbayes.study.run import Run
from rrbayes.survey import latex
from rrbayes.survey.display import NOT_MATHS, data_url, download_links, written
from rrbayes.survey.exhibits import Exhibit

PALETTE = sns.color_palette("colorblind").as_hex()
PRIOR_COLOURS = dict(
    zip(("normal", "laplace", "student_t", "cauchy"), [*PALETTE[:3], PALETTE[4]], strict=True)
)
COLOURS = PRIOR_COLOURS | {"ml": "#444444", "bayes": PALETTE[0]}
DPI = 110
MAX_DECIMALS = 8


def start() -> Run:
    """Apply the figure style, and return the seed, replicates and method of the book being built."""
    session.shorten_errors()
    size = {"figure.figsize": (7, 3.4), "figure.constrained_layout.use": True, "legend.frameon": False}
    spines = {"axes.spines.top": False, "axes.spines.right": False}
    sns.set_theme(style="ticks", palette=PALETTE, font="DejaVu Sans", font_scale=0.9, rc=size | spines)
    return Run.model_validate_json(os.environ.get(RUN_VARIABLE, "{}"))


def say(markdown: str) -> None:
    display({"text/markdown": markdown, "text/plain": markdown}, raw=True)


def figure(caption: str, alt: str) -> None:
    """Show and close the current figure."""
    image = io.BytesIO()
    plt.gcf().savefig(image, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
    plt.close()
    picture = (
        f'<img src="{data_url("image/png", image.getvalue())}" alt="{escape(alt)}" style="max-width:100%">'
    )
    html = (
        f'<figure class="rr-figure {NOT_MATHS}">{picture}<figcaption>{escape(caption)}</figcaption></figure>'
    )
    display({"text/html": html, "text/plain": f"[Figure] {caption}"}, raw=True)


def attach(files: dict[str, str | bytes]) -> None:
    """Hand files to the build, which writes them to its folder. Nothing shows."""
    content = {
        name: base64.b64encode(each.encode() if isinstance(each, str) else each).decode()
        for name, each in files.items()
    }
    display({ATTACHED: content}, raw=True)


def posterior_style(posterior: Any) -> dict[str, Any]:
    """Options for ArviZ's `plot_dist`: the book's intervals and size."""
    rows = math.ceil(len(posterior["posterior"].data_vars) / 3)
    figure = {"figure_kwargs": {"figsize": (7, 1.9 * rows)}, "col_wrap": 3}
    figure["visuals"] = {"point_estimate_text": False}
    return {"ci_prob": LEVEL, "ci_kind": "eti", "point_estimate": "median", **figure}


def table(
    frame: pd.DataFrame | pd.Series,
    caption: str,
    digits: int = 2,
    replicates: int | None = None,
    links: list[str] | None = None,
) -> None:
    """Show a table of numbers, text or `Estimate`s, with its downloads.

    Give `replicates` when it rests on a simulation. `links` is markup that ends each row.
    """
    frame = pd.DataFrame(frame)
    text = as_text(frame, digits)
    html = text.map(escape)
    rich_table(text, html.assign(run=links) if links else html, frame, caption, replicates)


def exhibit(each: Exhibit, record: list[str], digits: int = 3) -> None:
    """Show a fit's table. Its LaTeX download has the fit's `record` beneath."""
    text = written(each.table, digits)
    _show_table(
        text, _relabel(text.map(escape), lambda name: escape(str(name))), each.caption, each.links(record)
    )


def as_text(frame: pd.DataFrame, digits: int) -> pd.DataFrame:
    text = frame.map(lambda cell: _format(cell, digits))
    if {"estimate", "lower", "upper"} <= set(frame.columns):
        # An effect per unit is as small as the unit is, and must still show two figures.
        for row, size in enumerate(frame[["estimate", "lower", "upper"]].map(_size).max(axis=1)):
            if 0 < size < 10 ** (1 - digits):
                decimals = 1 - math.floor(math.log10(size))
                text.iloc[row] = [_format(cell, decimals) for cell in frame.astype(object).iloc[row]]
    return text


def measures(frame: pd.DataFrame, names: list[str], caption: str, replicates: int, digits: int = 2) -> None:
    """Show some of `performance.compare`'s measures as columns, and how many fits failed."""
    cells = pd.Series([Estimate(*row) for row in frame.to_numpy()], index=frame.index)
    every = cells.unstack("measure").reindex(cells.index.droplevel("measure").unique())
    wide = every[names]
    if {"failed", "fits"} <= set(every.columns):
        counts = zip(every["failed"], every["fits"], strict=True)
        wide = wide.assign(failed=[Count(int(failed.value), int(fits.value)) for failed, fits in counts])
    table(wide, f"{caption} Each ± is a Monte Carlo standard error.", digits, replicates)


def rich_table(
    text: pd.DataFrame,
    html: pd.DataFrame,
    data: pd.DataFrame,
    caption: str,
    replicates: int | None = None,
    name: str | None = None,
) -> None:
    """Show one table from three forms: plain text for LaTeX and terminals, markup, and data for the CSV."""
    name = name or downloads.name_for(caption)
    if replicates is not None:
        caption = f"{caption} {replicates_note(replicates)}"
    text = _relabel(text, label)
    tex = latex.tabular(text, _has_labels(text), caption)
    links = download_links(name, downloads.as_csv(data, _has_labels(data)), tex)
    _show_table(text, _relabel(html, lambda name: escape(label(name))), caption, links)


def _show_table(text: pd.DataFrame, html: pd.DataFrame, caption: str, links: str) -> None:
    indexed = _has_labels(text)
    body = (_index_as_columns(html) if indexed else html).to_html(
        escape=False, border=0, index=False, justify="left"
    )
    markup = (
        f'<figure class="rr-table {NOT_MATHS}"><figcaption>{escape(caption)}</figcaption>'
        f'<div class="rr-scroll" data-labels="{text.index.nlevels * indexed}" tabindex="0" '
        f'style="overflow-x:auto">{body}</div><p class="rr-downloads">{links}</p></figure>'
    )
    display({"text/html": markup, "text/plain": f"{caption}\n{text.to_string(index=indexed)}"}, raw=True)


def _has_labels(frame: pd.DataFrame) -> bool:
    return frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex)


def _relabel(frame: pd.DataFrame, rename: Callable[[Any], str]) -> pd.DataFrame:
    def renamed(names: list[Any]) -> list[str | None]:
        return [None if name is None else rename(name) for name in names]

    frame = frame.rename(index=rename, columns=rename)
    return frame.rename_axis(index=renamed(frame.index.names), columns=[None] * frame.columns.nlevels)


def where_changed(keys: pd.DataFrame) -> pd.DataFrame:
    """A table's leading columns, with each key but the last shown only where it changes."""
    changed = (keys != keys.shift()).cummax(axis=1)
    changed.iloc[:, -1] = True
    return keys.where(changed.to_numpy(), "")


def _index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    keys = where_changed(frame.index.to_frame(index=False))
    names = [
        *[[""] * keys.shape[1]] * (frame.columns.nlevels - 1),
        [name or "" for name in frame.index.names],
    ]
    keys = keys.set_axis(pd.MultiIndex.from_arrays(names) if names[1:] else names[0], axis=1)
    return pd.concat([keys, frame.reset_index(drop=True)], axis=1)


def _format(cell: Any, digits: int) -> str:
    if isinstance(cell, Estimate):
        return "–" if pd.isna(cell.value) else f"{cell:.{digits}f}"
    if isinstance(cell, float):
        form = f".{digits}f" if digits <= MAX_DECIMALS else ".1e"
        return "–" if pd.isna(cell) else f"{cell:{form}}".replace("-", "−")
    return str(cell)


def _size(cell: Any) -> float:
    return abs(cell) if isinstance(cell, float) else math.nan
