"""Rows that repeat, which need be computed only once."""

import numpy as np

GLANCE = 200
"""So many rows show whether merging could pay."""


def kinds(rows: np.ndarray, most: float) -> tuple[np.ndarray, np.ndarray] | None:
    """The first row of each kind, and each row's kind; or None if the kinds are over `most` of the rows."""
    glance = np.ascontiguousarray(rows[:: 1 + len(rows) // GLANCE])
    if len(np.unique(_keys(glance))) > max(most, 0.9) * len(glance):
        return None
    _, first, codes = np.unique(_keys(np.ascontiguousarray(rows)), return_index=True, return_inverse=True)
    return (first, codes) if len(first) <= most * len(rows) else None


def _keys(rows: np.ndarray) -> np.ndarray:
    return rows.view(f"V{rows[0].nbytes}")[:, 0] if rows.size else np.zeros(len(rows))
