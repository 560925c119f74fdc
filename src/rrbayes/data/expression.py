"""One factor of a formula, such as `log(income)`, as code that can give any row its value.

A row's value must not depend on the rows beside it. So each statistic, whether that of `scale(age)` or
`age.mean()`, is kept in a `Memory` when the model is fitted, and recalled for other rows.
"""

import ast
import builtins
import re
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from rrbayes.data.columns import label_key

type Memory = dict[int, Any]

TYPE_MARKERS = ("C", "number", "days")
"""Wrapped round a column, these say how to read it."""
_FROM_R = {
    "factor": "Write C(x).",
    "ordered": "Write C(x).",
    "relevel": "Write C(x, contr.treatment('base')).",
    "ifelse": "Write np.where(condition, a, b).",
    "ns": "Write cr(x, df=3, constraints='center').",
    "cut": "Write C(np.digitize(x, [30, 50])).",
    "cbind": "Give the successes as the outcome, and a column of trials.",
    "offset": "Offsets are not supported: give that column a slope of its own, without offset().",
}


class Expression:
    def __init__(self, code: str, known: Mapping[str, str]) -> None:
        """`known` maps the words that stand for columns to their names."""
        self.text = re.sub(r"\b_column\d+_\b", lambda word: known.get(word[0], word[0]), code)
        self.text = re.sub(r"^Q\((.*)\)$", r"Q('\1')", self.text)
        self.columns: dict[str, None] = {}
        self.markers: dict[str, tuple[str, Any]] = {}
        """For each column in a type marker: that marker, and its date format if it has one."""
        tree = ast.parse(code.strip(), mode="eval")
        self.is_column = isinstance(tree.body, ast.Name)
        inner = _unwrapped(tree.body)
        self.chooses = isinstance(inner, ast.Call) and getattr(inner.func, "attr", "") in ("where", "select")
        """Whether it picks one of its columns for each row, rather than combining them."""
        self.subject = Expression(ast.unparse(inner), known).text if inner is not tree.body else self.text
        """Its text without an outer C() or I()."""
        self._code = compile(ast.fix_missing_locations(_Rewriter(self, known, tree).visit(tree)), "", "eval")

    def evaluate(self, rows: Mapping[str, pd.Series], memory: Memory, learning: bool) -> Any:
        if self.is_column:
            return rows[self.text]
        size = len(next(iter(rows.values()), ()))

        def recalled(place: int, compute: Callable[[], Any]) -> Any:
            if not learning and place in memory:
                return memory[place]
            value = compute()
            if learning and _is_statistic(value, size):
                memory[place] = value
            return value

        def stateful(place: int, transform: Any) -> Any:
            return partial(transform, _state=memory.setdefault(place, {}))

        hooks = {"_rows": rows, "_recalled": recalled, "_stateful": stateful}
        return eval(self._code, _FUNCTIONS | hooks | {"_equals": partial(_equals, learning)})


class _Rewriter(ast.NodeTransformer):
    """Finds the columns, and routes statistics and truth values through the functions below."""

    def __init__(self, expression: Expression, known: Mapping[str, str], tree: ast.AST) -> None:
        self.expression, self.known, self.places = expression, known, iter(range(10**9))
        self.local = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        self.local |= {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}

    def visit_Name(self, node: ast.Name) -> ast.AST:
        function = node.id in _FUNCTIONS or hasattr(builtins, node.id)
        if node.id in self.local or (
            function and node.id not in self.known and not self.expression.is_column
        ):
            return node
        name = self.known.get(node.id, node.id)
        self.expression.columns[name] = None
        return ast.Subscript(ast.Name("_rows", ast.Load()), ast.Constant(name), ast.Load())

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function, varies = node.func, self._varies(node)
        if isinstance(function, ast.Name):
            self._check_function(function.id)
            if function.id in TYPE_MARKERS:
                self._mark(function.id, node.args)
            if getattr(_FUNCTIONS.get(function.id), "__is_stateful_transform__", False):
                function = _call("_stateful", ast.Constant(next(self.places)), function)
        else:
            function = self.visit(function)
        call = ast.Call(function, [*map(self.visit, node.args)], [*map(self.visit, node.keywords)])
        return call if varies else self._recalled(call)

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> ast.AST:
        varies = self._varies(node)
        return self.generic_visit(node) if varies else self._recalled(self.generic_visit(node))

    visit_Subscript = visit_Attribute

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        """Conditions on columns are joined row by row."""
        if self.local or not all(isinstance(each, ast.Compare | ast.BoolOp) for each in node.values):
            return self.generic_visit(node)
        operator = ast.BitAnd() if isinstance(node.op, ast.And) else ast.BitOr()
        return self.visit(reduce(lambda left, right: ast.BinOp(left, operator, right), node.values))

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.BitXor):
            raise ValueError(f"In {self.expression.text}, '^' is not a power. Write I(x ** 2).")
        kind = "_truths" if isinstance(node.op, ast.BitAnd | ast.BitOr) else "_counts"
        return ast.BinOp(_call(kind, self.visit(node.left)), node.op, _call(kind, self.visit(node.right)))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        kind = "_truths" if isinstance(node.op, ast.Invert | ast.Not) else "_counts"
        return ast.UnaryOp(node.op, _call(kind, self.visit(node.operand)))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) > 1 or not isinstance(node.ops[0], ast.Eq | ast.NotEq) or self._varies(node):
            left, *rest = (_call("_codes", self.visit(side)) for side in (node.left, *node.comparators))
            return ast.Compare(left, node.ops, list(rest))
        same = ast.Constant(isinstance(node.ops[0], ast.Eq))
        return ast.Compare(
            _call("_equals", *map(self.visit, [node.left, *node.comparators])), [ast.Eq()], [same]
        )

    def _varies(self, node: ast.AST) -> bool:
        """Whether it uses the variable of a lambda or a comprehension."""
        return any(isinstance(each, ast.Name) and each.id in self.local for each in ast.walk(node))

    def _recalled(self, node: Any) -> ast.AST:
        later = ast.Lambda(ast.arguments([], [], None, [], [], None, []), node)
        return _call("_recalled", ast.Constant(next(self.places)), later)

    def _check_function(self, name: str) -> None:
        if name not in _FUNCTIONS and name not in self.local and not hasattr(builtins, name):
            advice = _FROM_R.get(name) or (f"Write np.{name}." if hasattr(np, name) else "NumPy's are in np.")
            raise ValueError(f"Cannot evaluate {self.expression.text}: there is no function {name}. {advice}")

    def _mark(self, marker: str, arguments: list[ast.expr]) -> None:
        first, *rest = [_unwrapped(each, "Q") for each in arguments] or [ast.Constant(None)]
        if isinstance(first, ast.Name):
            form = getattr(rest[0], "value", None) if marker == "days" and rest else None
            self.expression.markers[self.known.get(first.id, first.id)] = marker, form
        elif marker != "C":
            raise ValueError(f"In {self.expression.text}, {marker}() must hold a column's name alone.")


def _call(name: str, *arguments: Any) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def _unwrapped(node: ast.expr, wrappers: str = "CI") -> ast.expr:
    wrapped = isinstance(node, ast.Call) and node.args and getattr(node.func, "id", None) in list(wrappers)
    return node.args[0] if isinstance(node, ast.Call) and wrapped else node


def _is_statistic(value: Any, rows: int) -> bool:
    if isinstance(value, np.ndarray | pd.Series):
        return value.shape[:1] != (rows,)
    return isinstance(value, int | float | str | np.generic)


def _codes(value: Any) -> Any:
    """To compute with a factor whose labels are numbers is to mean those numbers."""
    coded = isinstance(getattr(value, "dtype", None), pd.CategoricalDtype)
    return (
        value.astype(value.dtype.categories.dtype)
        if coded and value.dtype.categories.dtype.kind in "biuf"
        else value
    )


def _counts(value: Any) -> Any:
    """True + True is 2, where NumPy would make it True."""
    value = _codes(value)
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        raise ValueError(f"{value.name!r} holds labels. Compare it with one, as in I(x == 'Yes')")
    return value.astype(np.int64) if getattr(getattr(value, "dtype", None), "kind", "") == "b" else value


def _truths(value: Any) -> Any:
    """A column of 0 and 1 can be negated or joined, where NumPy would work on its bits."""
    value = _codes(value)
    if getattr(getattr(value, "dtype", None), "kind", "") not in ("i", "u", "f"):
        return value
    if not np.isin(value, (0, 1)).all():
        raise ValueError("&, | and ~ need truth values. Put each comparison in brackets: (a > 1) & (b > 1)")
    return value.astype(bool)


def _equals(learning: bool, left: Any, right: Any) -> Any:
    """A label is found whatever its case and spacing, and one that no row has is taken for a slip."""
    column, label = (right, left) if isinstance(right, pd.Series) else (left, right)
    if not isinstance(column, pd.Series) or not np.isscalar(label):
        return np.asarray(left) == np.asarray(right)
    if column.dtype.kind in "biuf" and not isinstance(label, str):
        return column == label
    seen = column.dropna().unique().tolist()
    matches = [label] if label in seen else [each for each in seen if label_key(each) == label_key(label)]
    if learning and not matches:
        raise ValueError(f"no row of {column.name!r} has {label!r}. Its values include {seen[:10]}")
    return column.isin(matches)


def _itself(column: Any, *_: Any) -> Any:
    return column


_FUNCTIONS: dict[str, Any] = TRANSFORMS | dict.fromkeys(("number", "days", "Q"), _itself)
_FUNCTIONS |= {"_codes": _codes, "_counts": _counts, "_truths": _truths}
