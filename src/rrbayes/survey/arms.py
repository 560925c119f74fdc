"""The arms of a survey, which are its respondents by device, and the record of what each arm used."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rrbayes.ordinal.device import Device

MAX_ARMS = 8
"""More unlabelled devices than this are put in bands of like ones."""
MAX_WRITTEN = 6
"""Categories, past which a named device's matrix is left to its name."""


class Arms(NamedTuple):
    codes: np.ndarray
    names: list[str]
    """Empty if all used one device."""

    @classmethod
    def of(cls, device: Device) -> Arms:
        if device.choice is None:
            return cls(np.zeros(0, int), [])
        used, codes = np.unique(device.choice, return_inverse=True)
        if device.arms:
            places, labels = pd.factorize(np.array([f"arm {device.arms[each][0]}" for each in used]))
            return cls(places[codes], labels.tolist())
        order = np.lexsort(device.matrices[used, :, 0].T[::-1]).argsort()
        count = len(used) if len(used) <= MAX_ARMS else MAX_ARMS // 2
        return cls((order * count // len(used))[codes], [f"arm {k + 1}" for k in range(count)])


def record(device: Device) -> str:
    """With every probability, or its range where it differs within an arm."""
    if device.choice is None:
        return device.name + _chances(device.matrices, device.items is None, "\n")
    arms, lines = Arms.of(device), [str(device)]
    for place, name in enumerate(arms.names):
        rows = arms.codes == place
        used = np.unique(device.choice[rows])
        own = f": {device.arms[used[0]][1]}" if device.arms else ""
        lines.append(f"{name} ({rows.sum():,} rows){own}{_chances(device.matrices[used], True, '; ')}")
    return "\n".join(lines)


def _chances(matrices: np.ndarray, needed: bool, separator: str) -> str:
    categories = matrices.shape[-1]
    if (matrices == np.eye(categories)).all() or (categories > MAX_WRITTEN and not needed):
        return ""
    rows = [
        ", ".join(
            f"{low:.4g}" + f" to {high:.4g}" * bool(high > low) for low, high in zip(*ends, strict=True)
        )
        for ends in zip(matrices.min(axis=0), matrices.max(axis=0), strict=True)
    ]
    return f"{separator}P(answer) by truth: " + " ".join(f"[{row}]" for row in rows)
