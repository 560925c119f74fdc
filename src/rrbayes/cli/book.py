"""The `rrbayes book` command."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from rrbayes import defaults


def book(
    *,
    out: Path = Path("build"),
    replicates: int | None = None,
    seed: int = defaults.SEED,
    method: Literal["bayes", "nuts"] = defaults.METHOD,
    scheduler: str | None = None,
    solutions: Annotated[bool, Parameter(negative="--no-solutions")] = True,
) -> None:
    """Run every notebook that is out of date, and build the book.

    Parameters
    ----------
    out
        The folder for the book, its tables and the cached results.
    replicates
        Data sets per scenario; the papers' 1,000 if not given.
    seed
        The seed of every simulation.
    method
        What computes the tables' posteriors: the fast engine, or PyMC's NUTS.
    scheduler
        The address of a Dask scheduler to spread replicates over.
    solutions
        With --no-solutions, build the students' edition.
    """
    from rrbayes.study.run import Run

    given = {"replicates": replicates, "seed": seed, "method": method}
    settings = Run(**{name: value for name, value in given.items() if value is not None})
    if scheduler:
        from rrbayes.study.workers import use_scheduler

        use_scheduler(scheduler)
    from rrbayes.publish.book import build

    print(f"Open {build(settings, out, solutions)}")
