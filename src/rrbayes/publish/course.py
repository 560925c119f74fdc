"""The course's files: a handout and an assignment for each week, and the assignments' solutions."""

import json
from collections.abc import Mapping
from pathlib import Path

import nbformat

from rrbayes.inference.sources import BOOK
from rrbayes.publish import pages
from rrbayes.publish.handouts import Handouts

ASSIGNMENTS = BOOK / "assignments"


def weeks() -> list[tuple[str, Path]]:
    """Each one's lesson, as a page, and its assignment's source."""
    lessons = sorted(f"lessons/{path.stem}" for path in BOOK.glob("lessons/*.md"))
    return list(zip(lessons, sorted(ASSIGNMENTS.glob("*.md")), strict=True))


def for_students(executed: Mapping[str, bytes]) -> dict[str, bytes]:
    """`executed` holds the lessons, by page."""
    handouts, files = _handouts(), {}
    for lesson, assignment in weeks():
        files[f"{lesson}.ipynb"] = handouts.of(nbformat.reads(executed[lesson].decode(), 4), lesson)
        page = f"assignments/{assignment.stem}"
        files[f"{page}.ipynb"] = handouts.of(pages.notebook(assignment), page)
    return files


def solved() -> dict[str, bytes]:
    handouts, sources = _handouts(), {f"solutions/{path.stem}": path for _, path in weeks()}
    return {f"{page}.ipynb": handouts.of(pages.notebook(path), page, True) for page, path in sources.items()}


def with_downloads(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The lessons among these staged `files`, each with links to its week's notebooks under its title."""
    linked = {}
    for week, (lesson, assignment) in enumerate(weeks(), start=1):
        page = json.loads(files[f"{lesson}.ipynb"])
        title, _, rest = "".join(page["cells"][0]["source"]).partition("\n")
        page["cells"][0]["source"] = (
            f"{title}\n\nWeek {week} · "
            f"{{download}}`This lesson as a notebook <../downloads/{lesson}.ipynb>` · "
            f"{{download}}`The assignment <../downloads/assignments/{assignment.stem}.ipynb>`\n{rest}"
        )
        linked[f"{lesson}.ipynb"] = json.dumps(page).encode()
    return linked


def _handouts() -> Handouts:
    return Handouts({pages.name_of(path): path.read_text("utf-8") for path in BOOK.rglob("*.md")})
