import shutil
import subprocess

import pytest

from rrbayes.inference.sources import SOURCES
from rrbayes.publish import copies
from rrbayes.report import catalogue


def test_copying_never_replaces_an_edit(tmp_path):
    made = copies.copy_notebooks(tmp_path)
    assert made[-1].read_bytes() == catalogue.source_of("survey").read_bytes()
    made[-1].write_text("edited")
    with pytest.raises(ValueError, match="already exists"):
        copies.copy_notebooks(tmp_path)
    assert made[-1].read_text() == "edited"


def test_refreshing_renews_only_untouched_copies(tmp_path, monkeypatch):
    originals, mine = shutil.copytree(SOURCES / "notebooks", tmp_path / "notebooks"), tmp_path / "mine"
    monkeypatch.setattr(catalogue, "SOURCES", tmp_path)
    copies.refresh_notebooks(mine)
    (mine / "survey.ipynb").write_text("edited")
    (mine / "mixed/fit.ipynb").unlink()
    assert copies.refresh_notebooks(mine) == []
    for name in ("survey", "plan"):
        (originals / f"{name}.ipynb").write_text("newer")
    assert copies.refresh_notebooks(mine) == [mine / "survey.ipynb"]
    assert (mine / "plan.ipynb").read_text() == "newer" and (mine / "mixed/fit.ipynb").exists()
    (mine / copies.RECORD).write_text("{")
    copies.refresh_notebooks(mine)
    assert (mine / "survey.ipynb").read_text() == "edited"


def test_make_lab_opens_copies_that_git_ignores():
    *_, copying, opening = subprocess.check_output(
        ["make", "-sn", "lab"], cwd=SOURCES, text=True
    ).splitlines()
    folder = opening.split()[-1]
    assert copying.endswith(f"notebooks --refresh {folder}")
    assert f"/{folder}/" in (SOURCES / ".gitignore").read_text().split()
