"""A study's results as figures: a measure over the grid, and zip plots."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rrbayes.inference.weighted import LEVEL
from rrbayes.study.grid import describe
from rrbayes.study.parameters import as_text
from rrbayes.survey.display import figure_text

BLUE, ORANGE = "#0173b2", "#d55e00"
MAX_PANELS = 24
ACROSS = 3
MAX_TICKS = 8
SHARES = ("coverage", "power")
WIDE = 50
"""Values that differ by this factor get a logarithmic axis."""
IDEALS = {"bias": 0.0, "coverage": LEVEL}
TITLES = {"mse": "MSE", "rmse": "RMSE", "median_mse": "MSE of the median", "length": "Interval length"}


def over_grid(table: pd.DataFrame, x: str, hue: str, by: list[str]) -> np.ndarray:
    """One measure's rows of a performance table, with two Monte Carlo errors each way."""
    measure = table["measure"].iloc[0]
    is_numeric = pd.api.types.is_any_real_numeric_dtype(table[x]) and np.isfinite(table[x]).all()
    is_numeric = is_numeric and x != "seed"
    codes, levels = pd.factorize(table[x], use_na_sentinel=False)
    names = table[hue].map(_literal)
    order = names.unique().tolist()
    position = table[x].to_numpy(float) if is_numeric else codes.astype(float)
    ticks = np.unique(position)
    # Set a little apart, so that equal results do not hide each other.
    gap = (np.ptp(ticks) / 16 if len(ticks) > 1 else 0.2) if is_numeric else 0.5
    dodge = (names.map(order.index) - (len(order) - 1) / 2) * gap / len(order) * (hue != x)
    table = table.assign(
        _x=position + dodge, _hue=names, value=table["value"].where(np.isfinite(table["value"]))
    )
    colours = dict(
        zip(order, sns.color_palette("colorblind" if len(order) <= 10 else "husl", len(order)), strict=True)
    )
    panels = _panels(table, by, height=2.5)
    for ax, part in panels:
        if is_numeric and len(ticks) > 1:
            sns.lineplot(
                part, x="_x", y="value", hue="_hue", palette=colours, estimator=None, legend=False, ax=ax
            )
        for name, line in part.groupby("_hue"):
            value, margin = line["value"], 2 * line["mcse"].fillna(0)
            errors = (
                (np.minimum(margin, value), np.minimum(margin, 1 - value)) if measure in SHARES else margin
            )
            ax.errorbar(line["_x"], value, errors, fmt="o", ms=4, lw=1, color=colours[name])
        _rescale(ax, table if "term" not in by else part)
        if measure in IDEALS:
            ax.axhline(IDEALS[measure], color="0.4", linestyle="--", linewidth=1, zorder=0)
        if not is_numeric:
            _name_ticks(ax, [_literal(level) for level in levels], wide=len(panels) == 1)
        elif len(ticks) <= MAX_TICKS and np.diff(ticks).min(initial=np.inf) > np.ptp(ticks) / 10:
            ax.set_xticks(ticks, [f"{tick:.6g}" if tick % 1 == 0 else f"{tick:.3g}" for tick in ticks])
        else:
            ax.xaxis.set_major_locator(MaxNLocator(5))
        ax.set(xlabel=_literal(x), ylabel=TITLES.get(measure, measure.capitalize()))
    if hue != x and len(order) > 1:
        handles = [plt.Line2D([], [], marker="o", color=colour) for colour in colours.values()]
        ax.figure.legend(handles, order, title=_literal(hue), loc="outside right center", frameon=False)
    return _finished(panels)


def zips(rows: pd.DataFrame, by: list[str]) -> np.ndarray:
    panels = _panels(rows, by, height=3.2, share_x=rows["term"].nunique() == 1)
    for ax, part in panels:
        zip_plot(part, ax)
    for ax, part in panels:
        drawn = rows if rows["term"].nunique() == 1 else part
        _trim(
            ax, drawn[["lower", "upper", "truth"]].sub(drawn["truth"] * (part["truth"].nunique() > 1), axis=0)
        )
    return _finished(panels)


def zip_plot(fits: pd.DataFrame, ax: Axes) -> Axes:
    """Each replicate's interval for one term, stacked so that those which miss the truth are on top.

    Intervals are ranked by the estimate's error, as a share of its distance from the interval's end on
    the truth's side. A share above 1 is a miss, even if the interval is not symmetric.
    """
    if fits["term"].nunique() != 1:
        raise ValueError(f"fits has the terms {fits['term'].unique().tolist()}; pass the rows of one term.")
    drawn = fits.dropna(subset=["estimate", "lower", "upper"])
    truth, estimate, lower, upper = drawn[["truth", "estimate", "lower", "upper"]].to_numpy(float).T
    varies = len(np.unique(truth)) > 1
    if varies:  # then there is no one line to draw, so each interval is measured from its own truth
        truth, estimate, lower, upper = 0 * truth, estimate - truth, lower - truth, upper - truth
    covers = (lower <= truth) & (truth <= upper)
    reach = np.where(truth < estimate, estimate - lower, upper - estimate)
    order = np.lexsort((np.abs(estimate - truth) / np.maximum(reach, 1e-12), ~covers))
    centile = 100 * (np.argsort(order) + 0.5) / max(len(drawn), 1)
    ends = np.array([lower, upper, truth])
    ends = ends[np.isfinite(ends)]
    if len(ends):  # an endless interval runs to the edge
        lower, upper = lower.clip(ends.min()), upper.clip(max=ends.max())
    width = np.clip(200 / max(len(drawn), 1), 0.4, 2)
    for chosen, colour, label in (covers, BLUE, "Covers"), (~covers, ORANGE, "Misses"):
        label = f"{label}: {chosen.sum():,}"
        ax.hlines(centile[chosen], lower[chosen], upper[chosen], colour, linewidth=width, label=label)
    if len(drawn) < len(fits):
        ax.plot([], [], " ", label=f"No interval: {len(fits) - len(drawn):,}")
    ax.axvline(0 if varies else fits["truth"].max(), color="black", linewidth=1)
    ax.axhline(95, color="black", linewidth=1, linestyle="--")
    what = f"95% interval for {_literal(fits['term'].iloc[0])}{', less the truth' * varies}"
    ax.set(xlabel=what, ylabel="Centile of relative error", ylim=(0, 101))
    plt.setp(ax.legend(loc="lower right", frameon=True, handlelength=1).get_lines(), linewidth=3)
    return ax


def _panels(
    table: pd.DataFrame, by: list[str], height: float, share_x: bool = True
) -> list[tuple[Any, pd.DataFrame]]:
    parts = list(table.groupby(by, sort=False, dropna=False)) if by else [((), table)]
    if len(parts) > MAX_PANELS:
        raise ValueError(
            f"That would be {len(parts):,} panels, and the limit is {MAX_PANELS}. "
            f"Choose some first, as in results.where({by[0]}={table[by[0]].tolist()[0]!r})."
        )
    across = 2 if len(parts) == 4 else min(ACROSS, len(parts))
    down, share_y = math.ceil(len(parts) / across), "term" not in by or not share_x
    figure = plt.figure(figsize=(min(8, 4.5 + 1.4 * across), 0.4 + height * down), layout="constrained")
    axes = figure.subplots(down, across, sharex=share_x, sharey=share_y, squeeze=False).ravel()
    for spare in range(len(parts), len(axes)):
        axes[spare].remove()
        axes[spare - across].tick_params(labelbottom=True)
    for ax, (key, _) in zip(axes, parts, strict=False):
        title = describe(dict(zip(by, key, strict=True))).replace("method=", "").replace("term=", "")
        ax.set_title(_literal(textwrap.fill(title, 90 // across - 4)), fontsize="medium")
    return [(ax, part) for ax, (_, part) in zip(axes, parts, strict=False)]


def _finished(panels: Sequence[tuple[Any, pd.DataFrame]]) -> np.ndarray:
    for ax, _ in panels:
        sns.despine(ax=ax)
        ax.xaxis.label.set_visible(True)
        if not ax.get_subplotspec().is_first_col():
            ax.set_ylabel("")
    return np.array([ax for ax, _ in panels])


def _rescale(ax: Axes, table: pd.DataFrame) -> None:
    """A few wild scenarios must not flatten the rest."""
    values, measure = table["value"].dropna(), table["measure"].iloc[0]
    if measure in SHARES or values.empty:
        return
    if measure in TITLES and 0 < WIDE * values.min() < values.max():
        ax.set(yscale="log", ylim=(values.min() / 2, values.max() * 3))
    elif 0 < WIDE * (typical := values.abs().median()) < values.abs().max():
        ax.set_yscale("symlog", linthresh=10 ** math.ceil(math.log10(typical)))


def _trim(ax: Axes, ends: pd.DataFrame) -> None:
    """One wild interval must not flatten the rest."""
    ends = ends.where(np.isfinite(ends))
    low, high = ends.quantile(0.03).min(), ends.quantile(0.97).max()
    if low < high:
        left, right = ax.get_xlim()
        ax.set_xlim(max(left, low - (high - low) / 2), min(right, high + (high - low) / 2))


def _name_ticks(ax: Axes, names: list[str], wide: bool) -> None:
    step = math.ceil(len(names) / (30 if wide else 12))
    is_crowded = sum(len(name) + 2 for name in names[::step]) > (70 if wide else 26)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(range(0, len(names), step), names[::step], **slant)
    ax.set_xlim(-0.5, len(names) - 0.5)


def _literal(label: object) -> str:
    return figure_text("None" if label != label else as_text(label))
