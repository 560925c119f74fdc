"""Building the book: execute the notebooks and pages, write the files that they attach, then typeset."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock
from rich.console import Console

from rrbayes.data.writing import write_together
from rrbayes.inference.slope_prior import FAMILIES
from rrbayes.inference.sources import BOOK
from rrbayes.papers.alternatives import JAGS_RECORD
from rrbayes.publish import appendix, course, pages, pipeline, typeset
from rrbayes.report import catalogue, record, replication
from rrbayes.report.labels import RECORDED_LIBRARIES, RUN_VARIABLE
from rrbayes.study import cache, cores, fingerprint
from rrbayes.study.run import Run

# Kernels run one to a core, and whatever they write to stderr fails the build.
KERNEL_ENVIRONMENT = cores.ONE_CORE | {"TQDM_DISABLE": "1"}
PAGE_INPUTS = {"article": ("references.bib", "_article/*"), "explorers": ("_explorer/*",)}
STATING_COMMIT = ("article", "appendix/index")


def build(run: Run, out: Path, solutions: bool = True) -> Path:
    """Bring `out` up to date, and return the book's first page."""
    console, started = Console(highlight=False, markup=False, soft_wrap=True), time.perf_counter()
    out = out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    os.environ[cache.CACHE_VARIABLE] = str(out / "cache")
    try:
        lock = filelock.FileLock(out / ".build.lock").acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(
            f"Another build is writing to {out}. Wait for it, or choose another --out."
        ) from None
    with lock:
        runs = catalogue.book_runs(run)
        chapters = {pages.name_of(path): path for path in _sources() if pages.is_executed(path)}
        tasks = _tasks(run, runs, chapters, out / "executed", solutions)
        executed = pipeline.execute(
            tasks, KERNEL_ENVIRONMENT | {RUN_VARIABLE: run.model_dump_json()}, console
        )
        files, attached = _staged_files(runs, chapters, out)
        write_together({out / name: content for name, content in attached.items()})
        _write_solutions(out, solutions)
        console.print(f"Ran {executed} of {len(tasks)} notebooks and pages. Typesetting.")
        typeset.typeset(files, out, edition="full" if solutions else "students")
    console.print(f"Built in {time.perf_counter() - started:.0f} s. {replication.describe(run)}")
    return out / "html" / "index.html"


def _sources() -> list[Path]:
    return [path for path in sorted(BOOK.rglob("*")) if path.is_file() and path.parent != course.ASSIGNMENTS]


def _write_solutions(out: Path, wanted: bool) -> None:
    """They stay out of the book's own folder, even in the full edition."""
    solved = {out / name: content for name, content in course.solved().items()}
    if wanted:
        write_together(solved)
        return
    for path in solved:
        path.unlink(missing_ok=True)
    with suppress(OSError):  # it is absent, or holds files of the user's
        next(iter(solved)).parent.rmdir()


def _tasks(
    run: Run, runs: list[catalogue.BookRun], chapters: dict[str, Path], folder: Path, solutions: bool
) -> list[pipeline.Task]:
    shared = fingerprint.versions(RECORDED_LIBRARIES) | {"files": _digest(JAGS_RECORD)}

    def notebook(name: str, parameters: dict[str, Any], page: str) -> pipeline.Task:
        return pipeline.Task(
            catalogue.source_of(name), parameters, folder / f"{page}.ipynb", json.dumps(shared)
        )

    def notebooks(*steps: str) -> list[pipeline.Task]:
        return [
            notebook(each.notebook, each.parameters, each.page)
            for s in steps
            for each in runs
            if each.step == s
        ]

    def chapter(page: str) -> pipeline.Task:
        context = run.values() | shared | ({"commit": record.commit()} if page in STATING_COMMIT else {})
        context["own"] = _digest(
            *(path for pattern in PAGE_INPUTS.get(page, ()) for path in sorted(BOOK.glob(pattern)))
        )
        return pipeline.Task(chapters[page], {}, folder / f"{page}.ipynb", json.dumps(context), solutions)

    # Each model's first posterior compiles its kernels. Side by side, no core repeats the other's compiling.
    fits = [each for each in runs if each.step == "fit" and each.parameters["method"] != "ml"]
    firsts = list({each.notebook: each for each in reversed(fits)}.values())
    # A scenario's other priors would only wait for its first, which fits them all.
    rest = sorted(runs, key=lambda each: each.parameters.get("prior") in FAMILIES[1:])
    runs = firsts + [each for each in rest if each not in firsts]
    # Pages that need every explanation wait behind those that need none, and the shortest notebooks go last.
    return [
        *notebooks("generate", "fit", "mle_comparison", "explanation"),
        *(notebook(name, {"seed": run.seed}, name) for name in catalogue.CHAPTERS),
        *map(
            chapter,
            sorted(
                chapters,
                key=lambda page: not page.startswith(("lessons/", "laboratory", "explorers", "projects")),
            ),
        ),
        *notebooks("metrics"),
    ]


def _digest(*paths: Path) -> str:
    return fingerprint.digest([path.read_text("utf-8") for path in paths])


def _staged_files(
    runs: list[catalogue.BookRun], chapters: dict[str, Path], out: Path
) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """The sources that Jupyter Book reads, with executed pages for their Markdown; and other output."""

    def executed(page: str) -> bytes:
        return (out / "executed" / f"{page}.ipynb").read_bytes()

    plain = [path for path in _sources() if path not in chapters.values()]
    files = {path.relative_to(BOOK).as_posix(): path.read_bytes() for path in plain}
    attached: dict[str, bytes] = {}
    for page in chapters:
        files[f"{page}.ipynb"], own = pages.detached(executed(page))
        attached |= own
    attached |= course.for_students({page: executed(page) for page, _ in course.weeks()})
    files |= course.with_downloads(files)
    for page in catalogue.CHAPTERS:
        files |= appendix.files(executed(page), page, None, None)
    for each in runs:
        files |= appendix.files(executed(each.page), each.page, each.title, each.home)
    for name in files:
        if name.endswith((".md", ".ipynb")):
            linked = pages.link_to_notebooks(files[name].decode(), name, chapters)
            files[name] = pages.with_named_downloads(linked, name).encode()
    return files | {f"downloads/{name}": content for name, content in attached.items()}, attached
