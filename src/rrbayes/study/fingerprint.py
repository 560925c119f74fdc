"""Hashes of the code behind a result. Comments, docstrings and layout do not count."""

import ast
import hashlib
import json
from functools import cache
from importlib import metadata
from pathlib import Path

from rrbayes.study.files import PACKAGE

NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "pymc", "nutpie")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def of_code(source: str) -> str:
    """Covers every module of ours that `source` imports, directly or not, and the numerical libraries."""
    pending, hashes = _imports(ast.parse(source)), {}
    while pending:
        path = pending.pop()
        if path not in hashes:
            hashes[path], imported = _module(path)
            pending |= imported
    return digest(sorted(hashes.values()), versions(NUMERICAL_LIBRARIES))


@cache
def versions(libraries: tuple[str, ...]) -> dict[str, str]:
    return {name: metadata.version(name) for name in libraries}


@cache
def _module(path: Path) -> tuple[str, set[Path]]:
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                s for s in node.body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))
            ]
    tables = [table.read_text("utf-8") for table in sorted(path.parent.glob(f"published/{path.stem}-*.csv"))]
    return digest(ast.unparse(tree), tables), _imports(tree)


def _imports(tree: ast.AST) -> set[Path]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    ours = (name.split(".")[1:] or ["__init__"] for name in names if name.split(".")[0] == PACKAGE.name)
    return {path for parts in ours if (path := PACKAGE.joinpath(*parts).with_suffix(".py")).is_file()}
