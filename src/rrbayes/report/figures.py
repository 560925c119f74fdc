"""Figures that set published cells, or the arms of an experiment, against each other."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from rrbayes.papers.experiments import Experiment
from rrbayes.report import show
from rrbayes.report.labels import label
from rrbayes.study.performance import Estimate

SMALLEST_DRAWN = 0.01
VERDICT_STYLE = {
    "reproduced": (show.PALETTE[0], "o"),
    "inconclusive": (show.PALETTE[7], "s"),
    "differs": (show.PALETTE[3], "X"),
    "reconstructed": (show.PALETTE[2], "^"),
}


def against_published(cells: pd.DataFrame, ax: Axes, what: str, log: bool = True) -> None:
    """Replicated against published, with two Monte Carlo errors each way and the line of equality."""
    for verdict, (colour, marker) in VERDICT_STYLE.items():
        part = cells[cells["verdict"] == verdict]
        if len(part):
            errors = 2 * part["mcse"].fillna(0)
            ax.errorbar(
                part["published"],
                part["replicated"],
                errors,
                fmt=marker,
                c=colour,
                ms=4,
                lw=0.7,
                label=verdict,
            )
    values = cells[["published", "replicated"]].stack()
    ax.plot(*[[values.min(), values.max()]] * 2, c="0.6", lw=0.8, zorder=0)
    if log and 0 < values.min() < values.max() / 4:
        ax.set(xscale="log", yscale="log", ylim=(values.min() / 1.4, values.max() * 1.4))
        plain_log_ticks(ax.xaxis, ax.yaxis, wide=values.max() > 100 * values.min())
    ax.set(xlabel=f"Published {what}", ylabel=f"Replicated {what}")


def table_figure(cells: pd.DataFrame, panels: dict[str, list[str]]) -> None:
    """One `against_published` panel for each group of measures."""
    figure, axes = plt.subplots(1, len(panels))
    for ax, (what, measures) in zip(axes, panels.items(), strict=True):
        against_published(cells[cells["measure"].isin(measures)], ax, what, log="coverage" not in measures)
    legend = {
        name: handle for ax in axes for handle, name in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(legend.values(), legend.keys(), loc="outside upper center", ncols=4)


def every_cell(tables: dict[str, pd.DataFrame]) -> None:
    """Where each published figure lies, with our own at 0 and the ends of its range at 1 and -1."""
    cells = pd.concat(tables, names=["table"]).reset_index(level="table")
    gap = cells["published"] - cells["replicated"]
    distance = gap / (cells["high"].where(gap > 0, cells["low"]) - cells["replicated"]).abs()
    distance = distance.where(np.isfinite(distance))
    row = cells["table"].map({name: k for k, name in enumerate(tables)})
    height = row + np.random.default_rng(0).uniform(-0.3, 0.3, len(cells))
    figure, ax = plt.subplots(figsize=(7, 4.4))
    ax.axvspan(-1, 1, color="0.93", zorder=0)
    for verdict, (colour, marker) in VERDICT_STYLE.items():
        chosen = (cells["verdict"] == verdict).to_numpy()
        ax.scatter(
            distance[chosen],
            height[chosen],
            s=16,
            c=colour,
            marker=marker,
            lw=0,
            label=f"{verdict} ({chosen.sum()})",
        )
    ax.set_xscale("symlog", linthresh=1.5, linscale=2)
    ax.set_xticks([-100, -10, -1, 0, 1, 10, 100], ["−100", "−10", "−1", "0", "1", "10", "100"])
    ax.set_yticks(range(len(tables)), [name.replace("-table", ", Table ").capitalize() for name in tables])
    reach = 1.5 * np.fmax(2, distance.abs().max())
    ax.set(
        xlim=(-reach, reach),
        xlabel="Published minus ours, as a multiple of the way to the end of the range",
        ylabel="Published table",
    )
    ax.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=4, handletextpad=0.1, columnspacing=0.8)


def intervals(
    estimates: dict[str, Estimate], xlabel: str, marks: dict[str, float], ax: Axes | None = None
) -> None:
    """A row per estimate, with two Monte Carlo errors each way, against named vertical lines."""
    ax = ax or plt.subplots(figsize=(7, 1.2 + 0.35 * len(estimates)))[1]
    values, errors = np.transpose(list(estimates.values()))
    ax.errorbar(values, [label(name) for name in estimates], xerr=2 * np.nan_to_num(errors), fmt="o")
    for (name, position), style in zip(marks.items(), ("--", ":"), strict=False):
        ax.axvline(position, c="0.3", ls=style, lw=1, label=name)
    ax.set(xlabel=xlabel, ylim=(len(estimates) - 0.5, -0.5))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)


def experiment(
    arms: Experiment, measure: str, xlabel: str, marks: dict[str, float], term: str | None = None
) -> None:
    intervals({name: arm.estimates(term)[measure] for name, arm in arms.items()}, xlabel, marks)


def log_estimates(fits: pd.DataFrame, ax: Axes, what: str) -> None:
    """Each estimator's estimates on a log axis. Those that it cannot hold are counted in the legend."""
    largest = np.nanmax([1, fits["estimate"].max()])
    edges = np.linspace(np.log10(SMALLEST_DRAWN), np.log10(largest), 36)
    ax.set_xscale("log")
    for name, part in fits.groupby("estimator", sort=False):
        drawn = part["estimate"][part["estimate"] >= SMALLEST_DRAWN]
        left_out = f" ({len(part) - len(drawn)} not shown)" if len(drawn) < len(part) else ""
        style = {"color": show.COLOURS[str(name)], "label": f"{label(name)}{left_out}"}
        sns.histplot(x=drawn, bins=edges, element="step", alpha=0.25, ax=ax, **style)
    if (truth := fits["truth"].iloc[0]) > 0:
        ax.axvline(truth, c="0.2", ls="--", lw=1)
    ax.set(xlabel=f"Estimated {what}", ylabel="Data sets")
    plain_log_ticks(ax.xaxis, wide=True)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(fontsize="small", loc="lower left", bbox_to_anchor=(0, 1))


def plain_log_ticks(*axes: plt.Axis, wide: bool) -> None:
    for axis in axes:
        axis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())
