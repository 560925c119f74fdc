"""Hashes of the package's source files. Comments, docstrings and layout do not count."""

import ast
import hashlib
import json
import os
from collections.abc import Iterable
from functools import cache
from importlib import metadata, util
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (PACKAGE / "sources").is_dir() and PACKAGE.parent.name != "src"
SOURCES = PACKAGE / "sources" if INSTALLED else PACKAGE.parents[1]
"""The folder that holds `notebooks` and `book`: inside the wheel, or the checkout."""
BOOK = SOURCES / "book"
_DATES = {path: path.stat().st_mtime_ns for path in PACKAGE.rglob("*.py") if path.is_file()}


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@cache
def versions(libraries: tuple[str, ...]) -> dict[str, str]:
    return {name: metadata.version(name) for name in libraries}


def imported_by(source: str) -> dict[str, str]:
    """The hash of every module of ours that `source` imports, directly or not, by name."""
    pending, hashes = _imports(ast.parse(source), package=""), {}
    while pending:
        name = pending.pop()
        if name not in hashes and (path := _file_of(name)):
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            code, imported = _parsed(path.read_bytes(), package)
            tables = sorted(path.parent.glob(f"published/{path.stem}-*.csv"))
            hashes[name] = digest(code, [table.read_text("utf-8") for table in tables])
            pending |= imported
    return hashes


def edited(modules: Iterable[str]) -> bool:
    """Whether any has been saved since this process began on the package, and may differ from what runs."""
    try:
        return any(os.stat(path).st_mtime_ns != date for path, date in map(_as_begun, modules))  # noqa: PTH116
    except OSError:
        return True


@cache
def _as_begun(module: str) -> tuple[str, int | None]:
    path = _file_of(module) or Path()
    return str(path), _DATES.get(path)


def _file_of(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


@cache
def _parsed(text: bytes, package: str) -> tuple[str, set[str]]:
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                s for s in node.body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))
            ]
    return digest(ast.unparse(tree)), _imports(tree, package)


def _imports(tree: ast.AST, package: str) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = util.resolve_name("." * node.level + (node.module or ""), package)
            # A module is taken alone, as the package around it may name every other.
            parts = {f"{module}.{alias.name}" for alias in node.names}
            names |= parts if all(map(_file_of, parts)) else {module, *parts}
    return {name for name in names if name.split(".")[0] == PACKAGE.name}
