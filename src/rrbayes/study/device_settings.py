"""A device as the command line and the notebooks state it: a name and some probabilities."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from rrbayes import defaults
from rrbayes.data.columns import numbers
from rrbayes.data.design import column_of
from rrbayes.ordinal.device import Device
from rrbayes.study import parameters

NEEDS = {
    "forced": ["truthful"],
    "direct": [],
    "warner": ["p"],
    "crosswise": ["p"],
    "unrelated": ["truthful", "prevalence"],
    "triangular": ["p"],
    "mangat": ["p"],
    "kuk": ["p1", "p2"],
    "matrix": ["matrix"],
}


def at_commas(value: Any) -> Any:
    """Split text into a list whose items may hold spaces, as labels and column names do."""
    if isinstance(value, list | tuple) and len(value) == 1 and isinstance(value[0], str):
        value = value[0]
    if isinstance(value, str):
        return [item.strip("'\" ") for item in value.strip().removeprefix("[").removesuffix("]").split(",")]
    return [value] if isinstance(value, int | float) else value


def _matrix_rows(value: Any) -> Any:
    return value.replace("],", ";").split(";") if isinstance(value, str) else value


class DeviceSettings(parameters.Parameters):
    """Each probability is a number, a fraction, or the name of a column that holds one per row."""

    device: defaults.DeviceKind | None = None
    truthful: float | str | None = None
    shares: Annotated[tuple[float | str, ...] | None, BeforeValidator(at_commas)] = None
    p: float | str | None = None
    p1: float | str | None = None
    p2: float | str | None = None
    prevalence: float | str | None = None
    matrix: Annotated[tuple[parameters.Numbers, ...] | None, BeforeValidator(_matrix_rows)] = None

    def stated(self) -> set[str]:
        return {name for name in DeviceSettings.model_fields if getattr(self, name) is not None}

    def columns(self) -> set[str]:
        """The words that may name one."""
        values = (self.truthful, self.p, self.p1, self.p2, self.prevalence, *(self.shares or ()))
        return {value for value in values if isinstance(value, str)}

    def kind(self) -> str:
        """Which device this is, once it is clear that nothing is lacking or left over."""
        if not self.stated():
            raise ValueError(
                "Say how the answers were randomized: give truthful and categories for forced response, or "
                "set "
                f"device to one of {', '.join(NEEDS)}. Use device direct if they were not."
            )
        kind = self.device or ("forced" if self.matrix is None else "matrix")
        for name in sorted(self.stated() - {"device", *NEEDS[kind], "shares" if kind == "forced" else ""}):
            raise ValueError(f"The {kind} device has no use for {name}: leave it out, or set another device.")
        for name in sorted(set(NEEDS[kind]) - self.stated()):
            raise ValueError(f"The {kind} device needs {name}.")
        return kind

    def build(self, categories: int | None, data: pd.DataFrame | None = None) -> Device:
        kind = self.kind()
        values: list[Any] = [_value(name, getattr(self, name), data) for name in NEEDS[kind]]
        if kind == "direct" or (kind == "forced" and self.shares is None and np.all(values[0] == 1)):
            return Device.direct(categories)
        if kind == "forced":
            shares = self.shares and np.stack(
                np.broadcast_arrays(*(_value("shares", s, data) for s in self.shares)), -1
            )
            return Device.forced(values[0], categories, shares)
        device = getattr(Device, "from_matrix" if kind == "matrix" else kind)(*values)
        if categories not in (None, device.categories):
            raise ValueError(f"The {kind} device has {device.categories} categories here, not {categories}.")
        return device


def _value(name: str, value: Any, data: pd.DataFrame | None) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return float(parameters.number(value))
    except ValueError:
        complaint = f"{name} is {value!r}, which is not a number such as 0.75 or 2/3."
        if data is None:
            raise ValueError(complaint) from None
        try:
            column = column_of(data, value)
        except ValueError as error:
            raise ValueError(f"{complaint} {error}") from None
        return numbers(column)
