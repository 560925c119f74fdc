"""Copies of the notebooks for a user to edit, so that the originals keep the manual's defaults."""

import hashlib
import json
from pathlib import Path

from rrbayes.data.writing import write_together
from rrbayes.report import catalogue

RECORD = ".copied.json"
"""The hash of each copy as it was made, which tells an untouched one from a user's work."""


def copy_notebooks(folder: Path) -> list[Path]:
    """Never over an existing file, which may hold the user's edits."""
    targets = [folder / name for name in _originals()]
    if existing := [path for path in targets if path.exists()]:
        raise ValueError(f"{existing[0]} already exists, so nothing was copied. Choose another folder.")
    refresh_notebooks(folder)
    return targets


def refresh_notebooks(folder: Path) -> list[Path]:
    """Add the copies that are lacking, and renew those never saved since they were made.

    Returns the user's copies whose originals have changed since.
    """
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except FileNotFoundError, ValueError:  # every copy then counts as the user's
        record = {}
    contents: dict[Path, str | bytes] = {}
    outdated = []
    for name, original in _originals().items():
        path = folder / name
        current = _hash(path.read_bytes()) if path.exists() else None
        if current in (None, record.get(name), _hash(original)):
            record[name] = _hash(original)
            contents |= {} if current == record[name] else {path: original}
        elif record.get(name) != _hash(original):
            outdated.append(path)
    write_together(contents | {folder / RECORD: json.dumps(record, indent=1)})
    return outdated


def _originals() -> dict[str, bytes]:
    return {f"{name}.ipynb": catalogue.source_of(name).read_bytes() for name in catalogue.notebook_names()}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
