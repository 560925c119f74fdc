"""The rrbayes command. Each command imports what it needs when it runs, so that --help is quick."""

import io
import os
import signal
import sys
from pathlib import Path
from typing import Literal

import cyclopts

from rrbayes.cli_fit import fit

app = cyclopts.App(
    name="rrbayes",
    help="Rebuild the book, rerun one of its notebooks, or fit a randomized-response survey.",
    default_parameter=cyclopts.Parameter(negative=()),
    suppress_keyboard_interrupt=False,
)
app.command(fit)


@app.command
def book(
    *,
    out: Path = Path("build"),
    replicates: int | None = None,
    seed: int | None = None,
    method: Literal["bayes", "nuts"] = "bayes",
    scheduler: str | None = None,
) -> None:
    """Run every notebook that is out of date, and build the book.

    Parameters
    ----------
    out
        The folder for the book, its tables and the cached results.
    replicates
        Data sets per scenario; the papers' 1,000 if not given.
    seed
        The seed of every simulation; 2024 if not given.
    method
        What computes the tables' posteriors: the fast engine, or PyMC's NUTS.
    scheduler
        The address of a Dask scheduler to spread replicates over.
    """
    from rrbayes.study.run import Run

    given = {"replicates": replicates, "seed": seed, "method": method}
    settings = Run(**{name: value for name, value in given.items() if value is not None})
    _use_scheduler(scheduler)
    from rrbayes.report.book import build

    print(f"Open {build(settings, out)}")


@app.command
def run(notebook: str, /, *parameters: str, out: Path = Path("build"), scheduler: str | None = None) -> None:
    """Run one notebook with new parameters, as in: rrbayes run ordinal/fit prior=cauchy n=200

    Parameters
    ----------
    notebook
        A name such as ordinal/fit, mixed/metrics, survey or plan; or the path of an .ipynb file.
    parameters
        Each as name=value. Fractions (g=2/3) and lists (slopes=10,5) are understood.
    out
        The folder for the executed notebook and the cached results.
    scheduler
        The address of a Dask scheduler to spread replicates over.
    """
    _use_scheduler(scheduler)
    from rrbayes.report.rerun import rerun

    done = rerun(notebook, list(parameters), out)
    print(f"{done.result}\n\nNotebook: {done.notebook}\nHTML:     {done.html}")


@app.command
def notebooks(folder: Path = Path("notebooks"), /, *, refresh: bool = False) -> None:
    """Copy the notebooks out for editing. A file that you have saved is never replaced.

    Parameters
    ----------
    folder
        Where to put them.
    refresh
        Accept a folder that has copies: add those that it lacks, and renew those that you never saved.
    """
    from rrbayes.report import copies

    if not refresh:
        print(*copies.copy_notebooks(folder), sep="\n")
        return
    for path in copies.refresh_notebooks(folder):
        print(f"Kept your {path}, though its original has changed. Move it away to get the new one.")


def _use_scheduler(address: str | None) -> None:
    if address:
        from rrbayes.study import workers

        workers.check_scheduler(address)
        os.environ[workers.SCHEDULER_VARIABLE] = address


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack a label's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (ValueError, OSError) as error:
        sys.exit(f"rrbayes: {error}")
    except KeyboardInterrupt:
        print("rrbayes: interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
