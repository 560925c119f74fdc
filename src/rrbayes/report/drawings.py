"""Drawings that lessons and chapters share. Each leaves its figure open, for `show.figure`."""

from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon

if TYPE_CHECKING:
    from rrbayes.ordinal.device import Device

GREEN, BLUE, ORANGE = "#8fd9bf", "#0173b2", "#d55e00"
BALLS_IN_A_ROW = 6
JAR_SIZES = range(19, 44)


def device(device: "Device") -> Axes:
    """A forced-response device as a jar: green balls ask for the truth, blue ones force an answer."""
    truthful, forced = _jar_shares(np.asarray(device.matrix))
    counts = _ball_counts(np.r_[truthful, forced])
    balls = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    _, ax = plt.subplots(figsize=(6, 3.4))
    # The first ball has dropped into the neck, and the others lie in rows above it.
    rows, columns = np.divmod(np.arange(len(balls) - 1), BALLS_IN_A_ROW)
    places = [(0, -1.6), *zip(columns - (BALLS_IN_A_ROW - 1) / 2, rows, strict=True)]
    for ball, place in zip(balls, places, strict=True):
        _ball(ax, place, str(ball) if ball else "")
    side, top = BALLS_IN_A_ROW / 2 + 0.1, rows[-1] + 1
    half = np.array([(0.6, -2.2), (0.6, -1.0), (side, -0.5), (side, top)])
    ax.add_patch(Polygon(np.vstack([half, half[::-1] * (-1, 1)]), fill=False, edgecolor="0.3", linewidth=2))
    key = [
        ("", top - 1, f"Green, chance {truthful:.2f}:\ngive your true category"),
        ("$j$", top - 3, f"Blue, chance {forced.sum():.2f}:\ngive the number on the ball"),
    ]
    for label, height, text in key:
        _ball(ax, (side + 1.2, height), label)
        ax.text(side + 2, height, text, va="center")
    ax.annotate(
        "Only you see\nthe ball in the neck",
        (0.7, -1.6),
        (side + 2, -1.6),
        va="center",
        arrowprops={"arrowstyle": "->", "color": "0.3"},
    )
    ax.set(xlim=(-side - 0.2, side + 9), ylim=(-2.5, top + 0.2), aspect="equal")
    ax.set_axis_off()
    return ax


def zip_plot(fits: pd.DataFrame, ax: Axes) -> Axes:
    """Each replicate's interval for one term, stacked so that those which miss the truth are on top.

    Intervals are ranked by the estimate's error, as a share of its distance from the interval's end on
    the truth's side. A share above 1 is a miss, even if the interval is not symmetric.
    """
    if fits["term"].nunique() != 1:
        raise ValueError(f"fits has the terms {fits['term'].unique().tolist()}; pass the rows of one term.")
    drawn = fits.dropna(subset=["estimate", "lower", "upper"])
    truth, estimate, lower, upper = drawn[["truth", "estimate", "lower", "upper"]].to_numpy(float).T
    covers = (lower <= truth) & (truth <= upper)
    reach = np.where(truth < estimate, estimate - lower, upper - estimate)
    order = np.lexsort((np.abs(estimate - truth) / np.maximum(reach, 1e-12), ~covers))
    centile = 100 * (np.argsort(order) + 0.5) / max(len(drawn), 1)
    width = np.clip(200 / max(len(drawn), 1), 0.4, 2)
    for chosen, colour, label in (covers, BLUE, "Covers"), (~covers, ORANGE, "Misses"):
        label = f"{label}: {chosen.sum():,}"
        ax.hlines(centile[chosen], lower[chosen], upper[chosen], colour, linewidth=width, label=label)
    if len(drawn) < len(fits):
        ax.plot([], [], " ", label=f"No interval: {len(fits) - len(drawn):,}")
    ax.axvline(fits["truth"].iloc[0], color="black", linewidth=1)
    ax.axhline(95, color="black", linewidth=1, linestyle="--")
    ax.set(
        xlabel=f"95% interval for {fits['term'].iloc[0]}", ylabel="Centile of relative error", ylim=(0, 101)
    )
    plt.setp(ax.legend(loc="lower right", frameon=True, handlelength=1).get_lines(), linewidth=3)
    return ax


def _jar_shares(matrix: np.ndarray) -> tuple[float, np.ndarray]:
    """The chance of a green ball, and of a blue ball with each number."""
    forced = matrix.min(axis=0)
    truthful = 1 - forced.sum()
    if len(matrix) != len(forced) or not np.allclose(matrix, truthful * np.eye(len(forced)) + forced):
        raise ValueError(f"device has the matrix {matrix.tolist()}, which no jar gives; use Device.forced.")
    return float(truthful), forced


def _ball_counts(shares: np.ndarray) -> np.ndarray:
    """The jar that comes nearest to the shares; the smallest, if several do."""
    jars = [np.diff(np.rint(size * shares.cumsum()), prepend=0).astype(int) for size in JAR_SIZES]
    return min(jars, key=lambda counts: np.abs(counts / counts.sum() - shares).max().round(9))


def _ball(ax: Axes, place: tuple[float, float], label: str) -> None:
    ax.add_patch(Circle(place, 0.46, facecolor=BLUE if label else GREEN, edgecolor="0.3", linewidth=0.5))
    ax.text(*place, label, color="white", weight="bold", ha="center", va="center_baseline")
