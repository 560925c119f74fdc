"""Turning staged sources into HTML with Jupyter Book. Warnings are errors."""

import json
from pathlib import Path

from jupyter_book.sphinx import build_sphinx

from rrbayes.data.writing import write_atomically, write_if_changed


def typeset(files: dict[str, bytes], out: Path, edition: str) -> None:
    staged, html = out / "staged", out / "html"
    manifest, finished = staged / ".manifest.json", staged / ".finished"
    # Only files that an earlier build listed as its own are ever removed.
    for name in set(json.loads(manifest.read_bytes()) if manifest.is_file() else []) - set(files):
        (staged / name).unlink(missing_ok=True)
        if name.endswith((".md", ".ipynb")):
            (html / name).with_suffix(".html").unlink(missing_ok=True)
    write_if_changed(manifest, json.dumps(sorted(files)))
    for name, content in files.items():
        write_if_changed(staged / name, content)
    # After a failed or killed run, Sphinx's own records cannot be trusted, and would hide its warnings.
    # Those of another edition could keep its text.
    afresh = not finished.exists() or finished.read_text("utf-8") != edition
    finished.unlink(missing_ok=True)
    if afresh:  # Sphinx never drops a word from its index, even when no page has it
        (html / "searchindex.js").unlink(missing_ok=True)
    outcome = build_sphinx(
        staged,
        html,
        path_config=str(staged / "_config.yml"),
        doctreedir=out / "doctrees",
        confoverrides={"external_toc_path": str(staged / "_toc.yml"), "latex_individualpages": False},
        noconfig=True,
        freshenv=afresh,
        force_all=afresh,
        warningiserror=True,
        keep_going=True,
        quiet=True,
    )
    if isinstance(outcome, KeyboardInterrupt):
        raise outcome
    if isinstance(outcome, OSError):
        raise OSError(outcome.errno, outcome.strerror, outcome.filename or str(html))
    if outcome:
        raise ValueError("Jupyter Book stopped on the warnings or errors above.")
    write_atomically(finished, edition)
