"""A device for each arm of an experiment, as the command line and the survey notebook state them."""

import shlex
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from rrbayes.data.columns import is_missing, label_key
from rrbayes.data.design import column_of
from rrbayes.ordinal.device import Device
from rrbayes.study.device_settings import DeviceSettings

EXAMPLE = '"1: triangular p=10/12 | 2: forced truthful=3/4"'


def _by_label(value: Any) -> Any:
    if isinstance(value, str | list | tuple):
        arms = [
            arm for text in ([value] if isinstance(value, str) else value) for arm in str(text).split("|")
        ]
        value = {label.strip(): rest for label, _, rest in (arm.rpartition(":") for arm in arms)}
        if "" in value or len({*map(label_key, value)}) < len(arms):
            raise ValueError(f"give each arm's label once, and then its device, as in {EXAMPLE}")
    return {str(label): _stated(each) for label, each in value.items()} if isinstance(value, dict) else value


def _stated(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    pairs: list[Any] = [
        word.split("=", 1) if "=" in word else ("device", word.lower()) for word in shlex.split(value)
    ]
    if len(dict(pairs)) < len(pairs):
        raise ValueError(f"write a device's name and its probabilities with no other spaces, as in {EXAMPLE}")
    return dict(pairs)


Arms = Annotated[dict[str, DeviceSettings], BeforeValidator(_by_label)]


def build(arms: Arms, name: str, used: np.ndarray, categories: int | None, data: pd.DataFrame) -> Device:
    """Rows that are not `used` need no device."""
    column, keys = column_of(data, name), {label_key(label): label for label in arms}
    column = column.astype(object).where(used & ~is_missing(column))
    if column.isna().all():
        raise ValueError(f"Column {name!r} is empty, so no row has an arm.")
    labels = column.map({each: keys.get(label_key(each), each) for each in column.dropna().unique()})
    if any(arm.kind() not in ("forced", "direct", "matrix") for arm in arms.values()):
        categories = categories or 2
    devices: dict[Any, Device] = {}
    for label, arm in arms.items():
        try:
            if (rows := labels == label).any():
                devices[label] = arm.build(categories, data[rows])
        except ValueError as error:
            raise ValueError(f"In arm {label!r}: {error}") from None
    return Device.by_label(labels, devices)
