import shutil
import subprocess
import sys
import threading
import time

import distributed
import nbformat
import pandas as pd
import pytest

from rrbayes.publish import rerun
from rrbayes.report import catalogue
from rrbayes.study import cache, ordinal, store, workers
from rrbayes.study import cluster as sending

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and two worker processes on loopback. The workers' cache folder must stay unmade."""
    folder = tmp_path_factory.mktemp("cluster")
    common = ["--scheduler-file", folder / "address", "--host", "127.0.0.1", "--no-dashboard"]
    dask = [sys.executable, "-m", "dask"]
    scheduler = [*dask, "scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", *common]
    worker = [*dask, "worker", "--nthreads", "1", "--no-nanny", *common]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(cache.CACHE_VARIABLE, str(folder / "unmade"))
        processes = [
            subprocess.Popen(c, cwd=folder, stderr=subprocess.DEVNULL) for c in (scheduler, worker, worker)
        ]
    try:
        with distributed.Client(scheduler_file=str(folder / "address"), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, *processes[1:]
        assert not (folder / "unmade").exists()
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_the_command_uses_the_cluster(cluster, tmp_path):
    command = [sys.executable, "-m", "rrbayes", "run", "ordinal/fit", "replicates=20"]
    local = subprocess.check_output([*command, "--out", tmp_path / "local"], text=True)
    remote = subprocess.check_output(
        [*command, "--out", tmp_path / "remote", "--scheduler", cluster[0]], text=True
    )
    assert remote.split("Notebook:")[0] == local.split("Notebook:")[0]
    with distributed.Client(cluster[0]) as client:
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 0


def test_a_study_defined_in_a_notebook_gives_the_same_rows_anywhere(cluster, tmp_path):
    notebook = nbformat.read(catalogue.source_of("my_study"), 4)
    check = f"""
import os

def where(data, rng):
    return correct(data, rng).summary().assign(process=os.getpid())

places = [{{"cores": 1}}, {{"cores": 2}}, {{"scheduler": {cluster[0]!r}}}]
study = generate, {{"m": where}}, {{"n": 99, "g": 0.8}}, 1000
one, two, remote = (rb.simulate(*study, **place).rows for place in places)
processes = [set(rows.pop("process")) for rows in (one, two, remote)]
assert one.equals(two) and one.equals(remote) and one.estimate.nunique() == 1000
print([len(each) for each in processes], os.getpid() in processes[2])
"""
    notebook.cells.append(nbformat.v4.new_code_cell(check, metadata={"tags": ["result"]}))
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    assert rerun.rerun(str(tmp_path / "mine.ipynb"), [], tmp_path).result.endswith("[1, 2, 2] False\n")


def test_results_equal_local_ones_when_a_worker_is_killed_midway(cluster, results_cache, monkeypatch):
    address, victim, _ = cluster
    scenario, estimator = ordinal.Scenario(n=375, replicates=2000), ordinal.Estimator()
    monkeypatch.setattr(store, "SAVE_SECONDS", 0)
    local = ordinal.fit(scenario, estimator)
    shutil.rmtree(results_cache)
    stored_at_kill = []

    def kill_midway():
        deadline = time.monotonic() + 60
        while len(list(results_cache.glob("*/*/*.parquet"))) < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        victim.kill()
        stored_at_kill.append(len(list(results_cache.glob("*/*/*.parquet"))))

    killer = threading.Thread(target=kill_midway)
    killer.start()
    monkeypatch.setenv(workers.SCHEDULER_VARIABLE, address)
    remote = ordinal.fit(scenario, estimator)
    killer.join()
    assert 3 <= stored_at_kill[0] < len(list(results_cache.glob("*/*/*.parquet")))
    pd.testing.assert_frame_equal(remote, local, check_exact=True)


def test_the_death_of_every_worker_is_an_error(cluster, monkeypatch):
    address, *victims = cluster
    monkeypatch.setenv(workers.SCHEDULER_VARIABLE, address)
    monkeypatch.setattr(sending, "REPLACEMENT_TIMEOUT", 1)
    monkeypatch.setattr(sending, "CONNECT_TIMEOUT", 2)
    pieces = workers.run(len, [range(1)] * 100)
    next(pieces)
    for victim in victims:
        victim.kill()
    with pytest.raises(ConnectionError, match=f"{address}.*every worker has died"):
        list(pieces)
