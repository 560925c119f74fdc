"""Putting an outcome's values in order. Where the order is not certain, the user must give it."""

from collections.abc import Iterable, Set
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rrbayes.data.columns import cell, header_advice, label_key
from rrbayes.data.missing import sounds_missing

_ASK = "Give levels: all the categories, from the lowest to the highest."
_NO = {0.0, "no", "non", "nein", "nee", "não", "never"}


class Question(NamedTuple):
    """What the way of asking says of the answers."""

    categories: int
    """Or 0, if it leaves their number open."""
    most_categories: int
    is_sum: bool
    is_symmetric: bool


def code_answers(
    outcome: pd.Series, levels: Iterable[Any] | None, question: Question, notes: list[str]
) -> tuple[np.ndarray, list[Any]]:
    """The answers as 0, 1, ..., and their levels."""
    categories, limit = question.categories, question.most_categories
    codes, distinct = pd.factorize(outcome, use_na_sentinel=False)
    keys = [label_key(value) for value in distinct[: 20 * limit]]
    if len(set(keys)) > limit or len(keys) < len(distinct):
        raise ValueError(
            f"The outcome {outcome.name!r} has {len(distinct):,} different values, over the limit of "
            f"{limit} categories. Group them, or check that it is the right column."
        )
    if levels is not None:
        order = _given(levels)
    elif question.is_sum:
        order = list(range(categories))
    else:
        order = _evident(outcome, keys, categories)
        _check_meaning(outcome, order, question)
    places = {label_key(level): place for place, level in enumerate(order)}
    if len(places) < len(order):
        raise ValueError(f"levels {order} repeats a category (case and spacing are ignored): list each once.")
    if categories and len(order) != categories:
        raise ValueError(
            f"The outcome {outcome.name!r} has {len(order)} levels, {order}, but the device has {categories} "
            "categories. Correct the device, or give levels."
        )
    if not 2 <= len(order) <= limit:
        raise ValueError(f"The outcome {outcome.name!r} needs 2 to {limit} levels, not {order}. {_ASK}")
    answers = np.array([places.get(key, -1) for key in keys])[codes]
    if answers.min() < 0:
        raise ValueError(
            f"{cell(outcome, answers < 0)}, which is not among the levels {order}. Correct it, add it to "
            f"levels, or list it in missing if it means no answer.{header_advice(answers < 0)}"
        )
    if len(set(keys)) < len(keys):
        notes.append(f"In {outcome.name!r}, labels that differ only in case or spacing were merged.")
    return answers, order


def _check_meaning(outcome: pd.Series, order: list[Any], question: Question) -> None:
    """An order may be plain from the codes and still not be that of the answers' meaning."""
    for level in filter(sounds_missing, order):
        raise ValueError(
            f"The outcome {outcome.name!r} has {level!r} among its categories {order}. If it means no "
            "answer, list it in missing when reading the file. If it is a category, give levels."
        )
    if (
        len(order) == 2 == question.categories
        and not question.is_symmetric
        and label_key(order[0]) not in _NO
    ):
        raise ValueError(
            f"The outcome {outcome.name!r} has the answers {order}, and the device treats yes and no "
            f"differently. Give levels, with no first: {order} or {order[::-1]}."
        )


def _given(levels: Iterable[Any]) -> list[Any]:
    if isinstance(levels, str | Set) or not isinstance(levels, Iterable):
        raise ValueError(
            f"levels is {levels!r}, but must be a list in order, such as ['never', 'once', 'often']."
        )
    return [level.item() if isinstance(level, np.generic) else level for level in levels]


def _evident(outcome: pd.Series, keys: list[float | str], categories: int) -> list[Any]:
    if isinstance(outcome.dtype, pd.CategoricalDtype) and outcome.dtype.ordered:
        declared = outcome.dtype.categories.tolist()
        chosen = [level for level in declared if label_key(level) in keys]
        return chosen if len(chosen) == categories else declared
    if isinstance(outcome.iloc[0], bool | np.bool_) and set(keys) <= {0.0, 1.0}:
        return [False, True]
    words = sorted({key for key in keys if isinstance(key, str)})
    values = sorted({key for key in keys if isinstance(key, float)})
    if words and values:
        wrong = outcome.map(lambda value: isinstance(label_key(value), str)).to_numpy(bool)
        raise ValueError(
            f"{cell(outcome, wrong)}, among numbers. Correct it, list it in missing if it means no answer, "
            f"or give levels.{header_advice(wrong)}"
        )
    if words:
        raise ValueError(
            f"The outcome {outcome.name!r} holds words, whose order is unknown: {words}. {_ASK} "
            "List any that means no answer in missing, when reading the file."
        )
    span = values[-1] - values[0] + 1
    if all(value.is_integer() for value in values) and span == (categories or len(values)):
        return list(range(int(values[0]), int(values[-1]) + 1))
    found = f"The outcome {outcome.name!r} has the values {', '.join(f'{value:g}' for value in values)}"
    if span < categories and len(values) < categories:
        raise ValueError(
            f"{found}, but the device has {categories} categories, so it is unclear which nobody chose. "
            f"{_ASK}"
        )
    wanted = (
        f"the device's {categories} categories in consecutive codes" if categories else "consecutive codes"
    )
    raise ValueError(
        f"{found}, which are not {wanted}. Empty any code that means no answer, and check the device. "
        "If the codes are right, give levels: all the categories, from the lowest to the highest."
    )
