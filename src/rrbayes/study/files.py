"""Where the project's sources are, and how it writes a file."""

import os
import threading
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (PACKAGE / "sources").is_dir() and PACKAGE.parent.name != "src"
SOURCES = PACKAGE / "sources" if INSTALLED else PACKAGE.parents[1]
"""The folder that holds `notebooks` and `book`: inside the wheel, or the checkout."""


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the whole new one, even if this process is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_if_changed(path: Path, content: str | bytes) -> None:
    """Leave an unchanged file's date alone, which tells Sphinx that it has nothing to redo."""
    data = content.encode() if isinstance(content, str) else content
    if not path.is_file() or path.read_bytes() != data:
        write_atomically(path, data)
