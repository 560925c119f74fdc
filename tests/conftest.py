from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the R packages' data sets in ../shared/data, which are not ours to distribute")
    return folder


@pytest.fixture(autouse=True)
def results_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RRBAYES_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
