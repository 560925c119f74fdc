import ast
import os
import shutil
import subprocess
import sys
from importlib import metadata

import pytest

from rrbayes.inference import sources
from rrbayes.study import fingerprint

MODELS = ("ordinal", "mixed")


@pytest.fixture
def package(tmp_path, monkeypatch):
    copy = shutil.copytree(
        sources.PACKAGE, tmp_path / "rrbayes", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(sources, "PACKAGE", copy)
    return copy


def append(path, line):
    with path.open("a") as file:
        file.write(f"\n{line}\n")


def fingerprints():
    return {model: fingerprint.of_code(f"import rrbayes.study.{model}") for model in MODELS}


@pytest.mark.parametrize(
    ("file", "addition", "changed"),
    [
        ("study/mistakes.py", "LIMIT = 10", {"ordinal"}),
        ("inference/importance.py", "MIN_EFFECTIVE_SIZE = 10", {"ordinal", "mixed"}),
        ("ordinal/priors/__init__.py", "LIMIT = 10", {"ordinal", "mixed"}),
        ("ordinal/ml.py", '# A comment\n"""A docstring."""', set()),
        ("report/show.py", "DPI = 1", set()),
        ("defaults.py", "SEED = 1", {"ordinal", "mixed"}),
        ("survey/loo.py", "DRAWS = 10", set()),
    ],
)
def test_an_edit_changes_the_fingerprints_that_depend_on_it(package, file, addition, changed):
    before = fingerprints()
    append(package / file, addition)
    assert {model for model, after in fingerprints().items() if after != before[model]} == changed


@pytest.mark.parametrize(
    "statement", ["from . import extra", "from .extra import A", "from ..ordinal import extra"]
)
def test_relative_imports_are_followed(package, statement):
    append(package / "ordinal/ml.py", statement)
    append(package / "ordinal/extra.py", "A = 1")
    before = fingerprints()
    append(package / "ordinal/extra.py", "A = 2")
    assert fingerprints()["ordinal"] != before["ordinal"]


@pytest.mark.parametrize("library", ["arviz", "arviz-stats", "pytensor", "llvmlite"])
def test_a_librarys_version_is_part_of_the_fingerprint(monkeypatch, library):
    before = fingerprints()
    version = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: "0" if name == library else version(name))
    monkeypatch.setattr(fingerprint, "versions", sources.versions.__wrapped__)
    assert fingerprints()["ordinal"] != before["ordinal"]


def test_every_library_that_a_study_imports_is_fingerprinted_or_computes_nothing():
    plumbing = {"IPython", "distributed", "filelock", "joblib", "platformdirs", "psutil", "pyarrow"}
    plumbing |= {"pydantic", "threadpoolctl", "tqdm", "rrbayes", "cloudpickle", "matplotlib", "seaborn"}
    imported = set()
    for module in sources.imported_by("import rrbayes.study.ordinal, rrbayes.study.mixed"):
        for node in ast.walk(ast.parse(sources._file_of(module).read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {getattr(node, "module", alias.name).split(".")[0] for alias in node.names}
    assert imported - plumbing - sys.stdlib_module_names <= set(fingerprint.NUMERICAL_LIBRARIES)


def test_nothing_is_stored_once_the_sources_differ_from_what_is_loaded(package, results_cache):
    script = """
import pathlib, rrbayes.ordinal.priors as priors
with pathlib.Path(priors.__file__).open("a") as file:
    file.write("LIMIT = 1")
from rrbayes.study import ordinal
print(len(ordinal.generate(ordinal.Scenario(replicates=2))))
"""
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "6\n"
    assert not results_cache.exists()
