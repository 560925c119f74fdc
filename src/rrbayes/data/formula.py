"""Parsing a formula, and finding the columns that it uses.

The formula is code, and runs. Nothing from the data does: a column's name is only ever looked up.
"""

import difflib
import keyword
import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from formulaic import Formula
from formulaic.errors import FormulaicError
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.types import Factor, Term

from rrbayes.data.expression import Expression

MAX_TERMS = 200
_QUOTABLE = re.compile(r"(?!\d*\.?\d*$)[\w.]+(?: [\w.]+)*")
_OPERATORS = {"and", "or", "not", "in", "is", "if", "else", "for", "lambda", "True", "False", "None"}


class Parsed(NamedTuple):
    outcome: Expression
    right: Any
    """The terms, as formulaic's formula. Each factor in it is a key of `factors`, or a literal."""
    factors: dict[str, Expression]

    @property
    def covariates(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for factor in self.factors.values() for name in factor.columns))


@lru_cache(maxsize=128)
def parse(formula: str, columns: tuple[Hashable, ...], reserved: tuple[str, ...] = ()) -> Parsed:
    """A dot stands for all the columns but the outcome's and the `reserved` ones."""
    names = [name for name in columns if isinstance(name, str)]
    aliases = {name: f"_column{place}_" for place, name in enumerate(names) if not _is_plain(name)}
    available = [aliases.get(name, name) for name in names if name not in reserved]
    aliased = _with_aliases(formula, names, aliases)
    try:
        whole: Any = Formula(aliased, _context={"__formulaic_variables_available__": available})
    except (FormulaicError, SyntaxError, RecursionError) as error:
        if re.search(r"\bas\.\w+\(", formula):
            raise ValueError(f"{formula!r} uses R's as.: write C(x) for a factor, or number(x).") from None
        for name in re.findall(r"\b[A-Za-z]\w*(?:\.\d\w*)+", aliased):
            require_column(name, names)
        raise ValueError(
            f"Cannot read the formula {formula!r}: {str(error).splitlines()[0]} Write it like 'y ~ x1 + x2', "
            "with backticks round unusual column names."
        ) from None
    left, right = getattr(whole, "lhs", None), getattr(whole, "rhs", None)
    if left is None or right is None or isinstance(left, tuple) or isinstance(right, tuple):
        raise ValueError(
            f"The formula {formula!r} must have the form 'outcome ~ covariates'. For groups, add (1 | group)."
        )
    if len(left) != 1 or len(left[0].factors) != 1:
        raise ValueError(f"The formula {formula!r} needs one outcome. To add columns, write I(a + b) ~ x.")
    if len(right) > MAX_TERMS + 1:
        raise ValueError(f"The formula has {len(right) - 1} terms, over the limit of {MAX_TERMS}: use fewer.")
    for before, token in pairwise(tokenize(aliased)):
        if token.token.startswith(("^", "**")) and before.token != ")":
            raise ValueError(
                f"In {formula!r}, {token.token!r} is not a power and adds nothing. Write I(x ** 2)."
            )

    known = {aliases.get(name, name): name for name in names}
    factors: dict[str, Expression] = {}

    def named(factor: Any) -> Any:
        if factor.eval_method.value == "literal":
            return factor
        expression = _expression(factor.expr, known)
        return Factor(factors.setdefault(expression.text, expression).text, eval_method="lookup")

    terms = Formula([Term(map(named, term.factors)) for term in right])
    parsed = Parsed(_expression(left[0].factors[0].expr, known), terms, factors)
    if not parsed.outcome.columns or parsed.outcome.text in parsed.covariates:
        raise ValueError(f"The outcome of {formula!r} must be a column that is not among the covariates.")
    return parsed


def require_column(name: Any, columns: Sequence[Hashable]) -> None:
    if name not in columns:
        known = [str(column) for column in columns]
        folded = {column.strip().casefold(): column for column in known}
        close = difflib.get_close_matches(str(name).casefold(), list(folded), 1)
        listing = ", ".join(repr(column[:40]) for column in known[:12]) + (", ..." if len(known) > 12 else "")
        hint = f"Did you mean {folded[close[0]]!r}? " if close else ""
        raise ValueError(f"The data have no column {name!r}. {hint}The columns are {listing}.")


def _expression(code: str, known: dict[str, str]) -> Expression:
    if "(" not in code and _QUOTABLE.fullmatch(code) and code not in known:
        require_column(code, list(known.values()))
    expression = Expression(code, known)
    for name in expression.columns:
        require_column(name, list(known.values()))
    return expression


def _is_plain(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name)


def _with_aliases(formula: str, names: list[str], aliases: dict[str, str]) -> str:
    """Stand a plain word in for each column's name that Python would misread, backticked or not."""
    bare = [name for name in aliases if name in formula and name not in _OPERATORS]
    bare = sorted(filter(_QUOTABLE.fullmatch, bare), key=len, reverse=True)
    pattern = (
        r"""`([^`]*)`|(?<![\w.])Q\((?:"([^"]*)"|'([^']*)')\)|"[^"]*"|'[^']*'"""
        rf"|(?<![\w.])({'|'.join(map(re.escape, bare)) or '(?!)'})(?![\w(]|\.(?![A-Za-z_]+[(.]))"
    )

    def alias(match: re.Match[str]) -> str:
        if not match.lastindex:
            return match[0]
        name = match[match.lastindex]
        require_column(name, names)
        return ("Q({})" if match.lastindex in (2, 3) else "{}").format(aliases.get(name, name))

    return re.sub(pattern, alias, formula)
