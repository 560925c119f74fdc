"""Drawings that lessons and chapters share. Each leaves its figure open, for `show.figure`."""

from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon

from rrbayes.study.plots import BLUE, zip_plot

if TYPE_CHECKING:
    from rrbayes.ordinal.device import Device

__all__ = ["device", "zip_plot"]

GREEN = "#8fd9bf"
BALLS_IN_A_ROW = 6
JAR_SIZES = range(19, 44)


def device(device: Device) -> Axes:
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
