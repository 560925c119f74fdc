"""The `rrbayes run` command."""

from pathlib import Path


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
    if scheduler:
        from rrbayes.study.workers import use_scheduler

        use_scheduler(scheduler)
    from rrbayes.publish.rerun import rerun

    done = rerun(notebook, list(parameters), out)
    print(f"{done.result}\n\nNotebook: {done.notebook}\nHTML:     {done.html}")
