"""Parsing a formula, and finding the columns that it uses.

The formula is code, and runs. Nothing from the data does: a column's name is only ever looked up.
"""

import ast
import builtins
import difflib
import math
import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from formulaic import Formula
from formulaic.errors import FormulaicError
from formulaic.transforms import TRANSFORMS
from formulaic.utils.code import sanitize_variable_names

MAX_TERMS = 200
MAX_LENGTH = 10_000
MAX_PRODUCTS = 10_000
_QUOTABLE = re.compile(r"(?!\d*\.?\d*$)[\w.]+(?: [\w.]+)*")
_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""


class Parsed(NamedTuple):
    outcome: str
    """A column's name, or else an expression in `outcome_columns`."""
    outcome_columns: tuple[str, ...]
    right: Any
    covariates: tuple[str, ...]
    as_factors: frozenset[str]
    """The columns that are wrapped in C()."""
    crossings: tuple[tuple[str, ...], ...]
    """For each term, the columns that it multiplies as they are or as factors."""


@lru_cache(maxsize=128)
def parse(formula: str, columns: tuple[Hashable, ...]) -> Parsed:
    names = [name for name in columns if isinstance(name, str)]
    quoted = _backtick(formula[: MAX_LENGTH + 1], names)
    _check_expansion(quoted, len(names))
    try:
        whole: Any = Formula(quoted, _context={"__formulaic_variables_available__": names})
    except (FormulaicError, SyntaxError, RecursionError) as error:
        raise ValueError(
            f"Cannot read the formula {formula!r}: {str(error).splitlines()[0]} Write it like 'y ~ x1 + x2', "
            "with backticks round unusual column names."
        ) from None
    left, right = getattr(whole, "lhs", None), getattr(whole, "rhs", None)
    if left is None or right is None or isinstance(left, tuple) or isinstance(right, tuple):
        raise ValueError(f"The formula {formula!r} must have the form 'outcome ~ covariates', with no '|'.")
    if len(left) != 1 or len(left[0].factors) != 1:
        raise ValueError(f"The formula {formula!r} needs one outcome. To add columns, write I(a + b) ~ x.")
    if len(right) > MAX_TERMS + 1:
        raise ValueError(f"The formula has {len(right) - 1} terms, over the limit of {MAX_TERMS}: use fewer.")
    uses = {factor.expr: _uses(factor, names) for term in right for factor in term.factors}
    covariates = tuple(dict.fromkeys(name for used, _ in uses.values() for name in used))
    as_factors = frozenset(name for _, wrapped in uses.values() for name in wrapped)
    crossings = tuple(
        tuple(name for factor in term.factors for name in uses[factor.expr][1] or [factor.expr])
        for term in right
    )
    outcome = left[0].factors[0]
    outcome_columns = tuple(_uses(outcome, names)[0])
    if not outcome_columns or outcome.expr in covariates:
        raise ValueError(f"The outcome of {formula!r} must be a column that is not among the covariates.")
    return Parsed(outcome.expr, outcome_columns, right, covariates, as_factors, crossings)


def require_column(name: Any, columns: Sequence[Hashable]) -> None:
    if name not in columns:
        known = [str(column) for column in columns]
        folded = {column.strip().casefold(): column for column in known}
        close = difflib.get_close_matches(str(name).casefold(), list(folded), 1)
        listing = ", ".join(repr(column[:40]) for column in known[:12]) + (", ..." if len(known) > 12 else "")
        hint = f"Did you mean {folded[close[0]]!r}? " if close else ""
        raise ValueError(f"The data have no column {name!r}. {hint}The columns are {listing}.")


def _check_expansion(formula: str, columns: int) -> None:
    """Crossing multiplies the terms, so a short formula could take hours to expand."""
    bare, nested = re.sub(_QUOTED, "x", formula), 1
    while nested:  # a function call is one factor, whatever is in it
        bare, nested = re.subn(r"(?<![\w.])[\w.]+\([^()]*\)|\{[^{}]*\}", "x", bare)
    arithmetic = re.sub(r"[\w.]+", lambda word: _size_of(word[0], columns), bare.replace("%in%", ":"))
    arithmetic = arithmetic.translate(str.maketrans({":": "@", "^": "**", "~": "+", "\n": " "}))
    try:
        products = _products(ast.parse(arithmetic.strip(), mode="eval").body)
    except SyntaxError:
        products = 0  # formulaic explains it better
    except RecursionError:
        products = math.inf
    if len(formula) > MAX_LENGTH or products > MAX_PRODUCTS:
        raise ValueError(
            f"The formula is too large: the limits are {MAX_LENGTH:,} characters and {MAX_TERMS} terms. "
            "Cross fewer variables."
        )
    if power := re.search(r"(?<![\w.])[\w.]+\s*(?:\*\*|\^)\s*\d+", bare):
        raise ValueError(f"In a formula, {power[0]!r} is not a power and adds nothing. Write I(x ** 2).")


def _size_of(word: str, columns: int) -> str:
    """A dot stands for every column, and a number may be a power."""
    return str(columns) if word == "." else str(int(word[:4])) if word.isdecimal() else "1"


def _products(node: ast.expr) -> float:
    """At most how many products of factors the formula's arithmetic makes."""
    if isinstance(node, ast.UnaryOp):
        return _products(node.operand)
    if not isinstance(node, ast.BinOp):
        return float(getattr(node, "value", 1))
    left, right = (min(_products(side), MAX_PRODUCTS + 1) for side in (node.left, node.right))
    if isinstance(node.op, ast.Pow):
        return left ** min(right, 20)
    crossed = left * right * (not isinstance(node.op, ast.Add | ast.Sub))
    return crossed + (left + right) * (not isinstance(node.op, ast.MatMult))


def _backtick(formula: str, names: list[str]) -> str:
    """Quote the columns whose names have dots or spaces, which Python would misread."""
    awkward = [name for name in names if not name.isidentifier() and name in formula]
    awkward = sorted(filter(_QUOTABLE.fullmatch, awkward), key=len, reverse=True)
    if not awkward:
        return formula
    pattern = rf"{_QUOTED}|(?<![\w.])({'|'.join(map(re.escape, awkward))})(?![\w.(])"
    return re.sub(pattern, lambda match: f"`{match[1]}`" if match[1] else match[0], formula)


def _uses(factor: Any, names: list[str]) -> tuple[list[str], list[str]]:
    """The columns in one factor of a term, and those of them that are wrapped in C()."""
    if factor.eval_method.value == "literal":
        return [], []
    if factor.eval_method.value == "lookup":
        require_column(factor.expr, names)
        return [factor.expr], []
    aliases: dict[str, str] = {}
    nodes = list(ast.walk(ast.parse(sanitize_variable_names(factor.expr, {}, aliases, template="_{}_"))))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    functions = {call.func for call in calls}
    factors = {call.args[0] for call in calls if call.args and getattr(call.func, "id", None) == "C"}
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    quoted = {call.args[0] for call in calls if call.args and getattr(call.func, "id", None) == "Q"}
    used, wrapped = [], []
    for node in nodes:
        if isinstance(node, ast.Constant) and node in quoted:
            require_column(node.value, names)
            used.append(str(node.value))
        elif isinstance(node, ast.Name) and node not in functions and node.id not in local:
            name = aliases.get(node.id, node.id)
            if name in names or not (name in TRANSFORMS or hasattr(builtins, name)):
                require_column(name, names)
                used.append(name)
                wrapped += [name] * (node in factors)
    return used, wrapped
