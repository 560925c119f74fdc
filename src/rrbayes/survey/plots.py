"""Plots of a fit's tables. They show estimates and counts, never a respondent's answers."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import pyplot as plt
from matplotlib import ticker

from rrbayes.survey.display import figure_text

MARKERS = "osD^vPX"
QUANTITIES = {
    "coefficients": "Coefficient",
    "cuts": "Estimate",
    "odds_ratios": "Odds ratio",
    "differences": "Difference in prevalence",
    "prevalence": "Share of the population",
    "effects": "Change in probability",
    "sensitivity": "Estimate",
}
MOST_NAMED, MOST_DRAWN = 50, 200
"""Groups, in a caterpillar plot."""
SMALLEST_VISIBLE = 1 / 50
"""Of the axis: a term that reaches less far is magnified."""


def draw(table: pd.DataFrame, kind: str, ax: Any = None) -> Any:
    if table.empty:
        raise ValueError(f"There are no {kind} to plot: add a covariate to the formula.")
    if ax is None:
        ax = plt.subplots(figsize=size(table, kind), layout="constrained")[1]
    if kind == "check":
        _counts(table, ax)
    elif kind == "groups":
        _caterpillar(table, ax)
    else:
        table = table.swaplevel() if kind == "sensitivity" else table
        if kind == "odds_ratios":
            with np.errstate(divide="ignore"):
                table = table.assign(**{end: np.log(table[end]) for end in ("estimate", "lower", "upper")})
            _label_as_ratios(ax, table)
        _intervals(table, ax, magnify=kind not in ("prevalence", "differences", "odds_ratios"))
        ax.set_xlabel(f"{QUANTITIES[kind]}, with 95% interval")
        if kind == "prevalence":
            by = table.index.names[0]
            ax.set(xlim=(0, None), ylabel="True category" if by == "category" else _plain([by])[0])
        else:
            ax.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    sns.despine(ax=ax)
    return ax


def size(table: pd.DataFrame, kind: str) -> tuple[float, float]:
    if kind == "groups":
        return 7, max(1.2 + 0.2 * len(table), 3) if _has_names(table) else 4.5
    per_row = 0.3 if table.index.nlevels == 1 else 0.13
    return 7, 3.5 if kind == "check" else float(np.clip(1.2 + per_row * len(table), 2.2, 30))


def _intervals(table: pd.DataFrame, ax: Any, magnify: bool) -> None:
    """One line per value of the index's first level, and one colour per value of its second."""
    places, names = pd.factorize(table.index.get_level_values(0))
    ends, names = table[["estimate", "lower", "upper"]], _plain(names)
    if magnify:
        reaches = ends.where(np.isfinite(ends)).abs().max(axis=1).groupby(places).max()
        factors = _magnifications(reaches.to_numpy())
        ends = ends.mul(factors[places], axis=0)
        names = [f"{name} (× {k:,.0f})" if k > 1 else name for name, k in zip(names, factors, strict=True)]
    # An interval with no end is drawn past all the others, to an arrowhead.
    known = np.append(ends.to_numpy()[np.isfinite(ends)], 0)
    edges = np.array([known.min(), known.max()]) + np.array([-0.1, 0.1]) * (np.ptp(known) or 1)
    several = table.index.nlevels > 1
    hues, labels = pd.factorize(table.index.get_level_values(1) if several else np.zeros(len(table)))
    for hue, colour in enumerate(sns.color_palette("colorblind", len(labels))):
        part, y = ends[hues == hue], places[hues == hue] + 0.7 * ((hue + 0.5) / len(labels) - 0.5)
        ax.hlines(y, part["lower"].clip(*edges), part["upper"].clip(*edges), color=colour)
        for end, edge, arrow in zip(("lower", "upper"), edges, "<>", strict=True):
            if (endless := np.isinf(part[end]).to_numpy()).any():
                ax.scatter(np.full(endless.sum(), edge), y[endless], 25, [colour], marker=arrow)
        ax.plot(part["estimate"], y, MARKERS[hue % len(MARKERS)], color=colour, markersize=4.5)
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    if several:
        _legend(ax, ax.lines[-len(labels) :], labels, str(table.index.names[1]).capitalize())


def _label_as_ratios(ax: Any, logs: pd.DataFrame) -> None:
    ends = logs[["lower", "upper"]].to_numpy()
    ends = np.append(ends[np.isfinite(ends)], 0).clip(-700, 700)
    powers = ticker.LogLocator(subs=(1, 2, 5) if np.ptp(ends) < np.log(1000) else (1,), numticks=9)
    locator = powers if np.ptp(ends) > np.log(5) else ticker.MaxNLocator(6)
    ticks = np.array(locator.tick_values(*np.exp([ends.min() - 0.01, ends.max() + 0.01])))
    ax.xaxis.set_major_locator(ticker.FixedLocator(np.log(ticks[ticks > 0]).tolist()))
    ax.xaxis.set_major_formatter(lambda place, _: f"{np.exp(place):.3g}")


def _caterpillar(table: pd.DataFrame, ax: Any) -> None:
    shown = table.sort_values("estimate", kind="stable")
    shown = shown.iloc[np.linspace(0, len(table) - 1, min(len(table), MOST_DRAWN)).round().astype(int)]
    y, colour, room = (
        np.arange(len(shown)),
        sns.color_palette("colorblind")[0],
        min(1, MOST_NAMED / len(shown)),
    )
    ax.hlines(
        y,
        shown["lower"],
        shown["upper"],
        color=colour,
        linewidth=max(1.5 * room, 0.6),
        alpha=0.4 + 0.6 * room,
    )
    ax.plot(shown["estimate"], y, "o", color=colour, markersize=max(4.5 * room, 1.8))
    ax.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    ax.set_xlabel("The group's intercept, with 95% interval")
    if _has_names(table):
        ax.set_yticks(y, _plain(shown.index))
        ax.set_ylabel(*_plain([table.index.name]))
    else:
        some = f"{len(shown)} evenly spaced, of " * (len(shown) < len(table))
        ax.set(yticks=[], ylabel=f"{some}{len(table):,} groups, in order")


def _has_names(table: pd.DataFrame) -> bool:
    return table.index.name is not None and len(table) <= MOST_NAMED


def _magnifications(reaches: np.ndarray) -> np.ndarray:
    """A power of ten for each term. A slope per unit of currency would be a dot at zero beside the cuts."""
    largest = reaches[np.isfinite(reaches)].max(initial=0)
    small = (reaches > 0) & (reaches < SMALLEST_VISIBLE * largest)
    return 10 ** np.floor(np.log10(np.divide(largest, reaches, out=np.ones(len(reaches)), where=small)))


def _counts(table: pd.DataFrame, ax: Any) -> None:
    if len(table.index.unique("group")) > 1:
        table = table.drop("all", level="group")
    groups, answers = table.index.unique("group"), table.index.unique("answer")
    frame = table.assign(
        place=groups.get_indexer(table.index.get_level_values(0)),
        hue=answers.get_indexer(table.index.get_level_values(1)),
    )
    palette = sns.color_palette("colorblind", len(answers))
    sns.barplot(
        frame, x="place", y="observed", hue="hue", palette=palette, errorbar=None, legend=False, ax=ax
    )
    bars = [container[0] for container in ax.containers[-len(answers) :]]
    x = frame["place"] + 0.8 * ((frame["hue"] + 0.5) / len(answers) - 0.5)
    marks = ax.plot(x, frame["expected"], "D", color="black", markeredgecolor="white", markersize=6)
    ax.set_xticks(range(len(groups)), _plain(groups), rotation=30 * (len(groups) > 6))
    ways = {"score": "from low to high fitted score", "arm": "by device"}
    shown = [way for start, way in ways.items() if groups.str.startswith(start).any()]
    ax.set(xlabel=f"Respondents, {' and '.join(shown)}" * bool(shown), ylabel="Answers")
    _legend(ax, bars + marks, [*answers, "fitted"], "Answer")


def _legend(ax: Any, handles: Any, labels: Any, title: str) -> None:
    ax.legend(handles, _plain(labels), title=title, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _plain(labels: Any) -> list[str]:
    return [figure_text(str(label)[:60]) for label in labels]
