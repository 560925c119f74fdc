"""A small kernel in a copy of the package, whose constant comes from another file."""

import os
import shutil
import subprocess
import sys

import pytest

from rrbayes.inference.sources import PACKAGE

KERNEL = """
from rrbayes.inference.compiled import compiled
from rrbayes.ordinal.constants import CURVATURE

@compiled
def bend(x):
    return CURVATURE * x
"""
CALL = (
    "from rrbayes.ordinal.toy import bend; print(bend(2), 'stored' if bend.stats.cache_hits else 'compiled')"
)


@pytest.fixture
def call(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "rrbayes", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "rrbayes/ordinal/toy.py").write_text(KERNEL)
    (tmp_path / "rrbayes/ordinal/constants.py").write_text("CURVATURE = 1.5")

    def run(first="", **variables):
        variables = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")} | variables
        command = [sys.executable, "-B", "-c", f"{first}\n{CALL}"]
        return subprocess.check_output(command, env=os.environ | variables, text=True).strip()

    return run


def test_an_edit_in_another_file_or_another_library_recompiles(call, tmp_path):
    assert [call(), call()] == ["3.0 compiled", "3.0 stored"]
    (tmp_path / "rrbayes/ordinal/constants.py").write_text("CURVATURE = 2.5")
    assert call() == "5.0 compiled"
    other_scipy = (
        "import importlib.metadata as m; v = m.version; m.version = lambda n: v(n) + '1' * (n == 'scipy')"
    )
    assert call(other_scipy) == "5.0 compiled"


@pytest.mark.parametrize("suffix", ["nbc", "nbi"])
def test_a_truncated_file_is_replaced(call, tmp_path, suffix):
    call()
    [path] = tmp_path.glob(f"kernels/**/*.{suffix}")
    os.truncate(path, path.stat().st_size // 2)
    assert [call(), call()] == ["3.0 compiled", "3.0 stored"]


def test_with_nowhere_to_write_it_compiles_in_memory(call, tmp_path):
    # A file in a folder's place stops root too.
    blocked = tmp_path / "rrbayes/ordinal/__pycache__"
    blocked.touch()
    assert (
        call(**dict.fromkeys(["NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME"], str(blocked))) == "3.0 compiled"
    )


def test_pytensor_loads_without_a_home_to_write_to(call, tmp_path):
    (tmp_path / "file").touch()
    assert (
        call("import rrbayes.inference.compiled, pytensor", HOME=str(tmp_path / "file/home"))
        == "3.0 compiled"
    )


def test_on_a_full_disk_it_compiles_in_memory(call):
    assert call("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))") == "3.0 compiled"
