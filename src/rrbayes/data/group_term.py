"""The (1 | group) of a formula."""

import re
from collections.abc import Collection
from typing import Any

_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'""")
_WRAPPED = re.compile(r"""(?:C|factor|Q)\(\s*["']?(.*?)["']?\s*\)""")
_ONE_GROUPING = "A second grouping, nested or crossed, is not supported"


def split_group(formula: Any, group: Any, columns: Collection[Any]) -> tuple[str, str | None]:
    """The formula without its random intercept, and the column that it, or else `group`, names."""
    if not isinstance(formula, str):
        raise ValueError(f"formula must be text such as 'y ~ x', not a {type(formula).__name__}.")
    if not isinstance(group, str | None):
        raise ValueError(f"group is {group!r:.60}, but must be one column's name. {_ONE_GROUPING}.")
    terms = _barred(formula)
    if not terms:
        return formula, group
    for start, bar, end in terms:
        if formula[start + 1 : bar].strip() != "1":
            raise ValueError(
                f"Random slopes, as in {formula[start : end + 1]}, are not supported: only an intercept can "
                "vary between groups. Write the covariate as an ordinary term, and add (1 | group)."
            )
    start, bar, end = terms[0]
    name = formula[bar:end].lstrip("|").strip()
    if name not in columns and (wrapped := _WRAPPED.fullmatch(name)):
        name = wrapped[1]
    name = name[1:-1] if _QUOTED.fullmatch(name) else name
    if name not in columns and "(" in name:
        raise ValueError(f"The group must be a column, but is {name!r}: compute that as a column first.")
    if len(terms) > 1 or (name not in columns and re.search(r"[/:+*]", name)):
        raise ValueError(
            f"{_ONE_GROUPING}, but {formula!r} has one. Keep one (1 | group), and make a grouping of few "
            "levels a factor. To group by two columns together, combine them into one."
        )
    if group not in (None, name):
        raise ValueError(f"The formula groups by {name!r}, but group is {group!r}. {_ONE_GROUPING}.")
    before, after = formula[:start].rstrip(), formula[end + 1 :].strip()
    if not before.endswith(("~", "+")) or "~" not in before or after[:1] not in ("", "+", "-"):
        raise ValueError(f"In {formula!r}, add {formula[start : end + 1]} to the other terms, with a '+'.")
    return f"{before.removesuffix('+').rstrip()} {'1 ' * before.endswith('~')}{after}".strip(), name


def _barred(formula: str) -> list[tuple[int, int, int]]:
    """Where each outermost bracket that holds a bar, and is no function's, opens, has the bar, and closes."""
    masked = _QUOTED.sub(lambda match: "_" * len(match[0]), formula)
    found, depth, start, bar = [], 0, 0, None
    for place, letter in enumerate(masked):
        if letter in "([{":
            start, bar = (start, bar) if depth else (place, None)
            depth += 1
        elif letter == "|" and depth == 1:
            bar = bar or place
        elif letter in ")]}":
            depth -= 1
            is_call = bool(re.search(r"[\w)\]]\s*$", masked[max(start - 50, 0) : start]))
            if not depth and bar and masked[start] == "(" and not is_call:
                found.append((start, bar, place))
    return found
