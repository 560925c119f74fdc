"""The commands on an awkward machine."""

import os
import signal
import subprocess
import sys
import time

import arviz as az
import nbformat
import psutil
import pytest

import rrbayes as rb
from rrbayes.report import catalogue
from rrbayes.study import ordinal

RRBAYES = [sys.executable, "-m", "rrbayes"]
ON_WORKERS = """
import pathlib, time
from rrbayes.study import workers

def work(piece):
    time.sleep(0.3)
    if piece.start > 3:
        pathlib.Path("spread").touch()

list(workers.run(work, [range(10_000)]))
"""


def notebook(folder, source):
    cells = [nbformat.v4.new_code_cell(source, metadata={"tags": ["result"]})]
    metadata = nbformat.read(catalogue.source_of("plan"), 4).metadata
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), folder / "mine.ipynb")
    return "mine.ipynb"


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process(tmp_path, sent):
    with (
        (tmp_path / "stderr").open("w") as stderr,
        subprocess.Popen(
            [*RRBAYES, "run", notebook(tmp_path, ON_WORKERS)],
            cwd=tmp_path,
            env=os.environ | {"RRBAYES_JOBS": "2"},
            stderr=stderr,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs ignore it
        ) as process,
    ):
        while not (tmp_path / "spread").exists():
            assert process.poll() is None
            time.sleep(0.05)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(sent)
        assert process.wait(60) != 0
    assert len(children) >= 3
    for _ in range(300):
        if not any(map(is_alive, children)):
            break
        time.sleep(0.1)
    assert not any(map(is_alive, children))
    if sent == signal.SIGINT:
        assert (tmp_path / "stderr").read_text() == "rrbayes: interrupted.\n"


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_run_under_a_long_tmpdir(tmp_path):
    (folder := tmp_path / ("t" * 94)).mkdir()
    command = [*RRBAYES, "run", notebook(tmp_path, "6 * 7")]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(folder)})
    assert printed.startswith(b"42")


def test_output_that_cannot_spell_a_label_stops_nothing(tmp_path):
    data = ordinal.Scenario().dataset(0).assign(town=["Kraków", "Łódź"] * 62 + ["Łódź"])
    data.to_csv(tmp_path / "survey.csv", index=False)
    options = ["--formula", "y ~ town", "--truthful", "2/3", "--categories", "3", "--output", "out.csv"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output(
        [*RRBAYES, "fit", "survey.csv", *options], cwd=tmp_path, env=environment
    )
    assert r"\u0141ód\u017a" in printed.decode("cp1252")
    assert "Łódź" in (tmp_path / "out.csv").read_text("utf-8")


@pytest.mark.parametrize("method", ["bayes", pytest.param("nuts", marks=pytest.mark.slow)])
def test_a_posterior_is_saved_as_netcdf(tmp_path, method):
    scenario = ordinal.Scenario(n=375)
    tree = rb.fit_ordinal("y ~ I(x1 / 2)", scenario.dataset(0), scenario.device, method=method).to_arviz()
    tree.to_netcdf(tmp_path / "fit.nc")
    with az.from_netcdf(tmp_path / "fit.nc") as read:
        assert read.posterior.to_dataset().equals(tree.posterior.to_dataset())
