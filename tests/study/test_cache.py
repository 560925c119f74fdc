import shutil

import pandas as pd
import pytest

from rrbayes.study import cache, fingerprint, ordinal, workers
from rrbayes.study.files import PACKAGE

ESTIMATOR = ordinal.Estimator(prior="laplace")


@pytest.fixture
def computed(monkeypatch):
    """The indices of the replicates that get computed."""
    indices, run = [], workers.run
    monkeypatch.setattr(cache, "BLOCK", 4)

    def spy(work, jobs):
        indices.extend(index for job in jobs for index in job)
        return run(work, jobs)

    monkeypatch.setattr(workers, "run", spy)
    return indices


def fit(replicates, **changes):
    return ordinal.fit(ordinal.Scenario(n=375, replicates=replicates, **changes), ESTIMATOR)


def test_raising_the_count_computes_only_the_new_replicates(computed, results_cache):
    few, many, fewer = fit(6), fit(10), fit(3)
    assert computed == list(range(10))
    pd.testing.assert_frame_equal(few, many.head(6))
    assert len(fewer) == 3
    shutil.rmtree(results_cache)
    pd.testing.assert_frame_equal(fit(10), many)


def test_other_parameters_are_not_served_from_the_cache():
    assert fit(2).estimate[0] not in (fit(2, seed=1).estimate[0], fit(2, g=0.7).estimate[0])


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_block_is_recomputed(computed, results_cache, kept):
    before = fit(8)
    [block] = results_cache.glob("*/4.parquet")
    block.write_bytes(block.read_bytes()[: int(kept * block.stat().st_size)])
    pd.testing.assert_frame_equal(fit(8), before)
    assert computed[8:] == [4, 5, 6, 7]


def test_results_do_not_depend_on_the_number_of_processes(computed, results_cache, monkeypatch):
    alone = fit(16)
    shutil.rmtree(results_cache)
    monkeypatch.setattr(workers, "WORTH_SPREADING", 0)
    monkeypatch.setenv(workers.JOBS_VARIABLE, "2")
    pd.testing.assert_frame_equal(fit(16), alone, check_exact=True)


def test_a_worker_with_other_code_is_refused():
    with pytest.raises(RuntimeError, match="other code"):
        cache._compute(ordinal._count_one, "another version", (ordinal.Scenario(),), range(1))


@pytest.mark.parametrize(
    ("file", "addition", "changed"),
    [
        ("ordinal/priors.py", "MEAN_EXTRA_DF = 30.0", {"ordinal"}),
        ("inference/importance.py", "MIN_EFFECTIVE_SIZE = 10", {"ordinal", "mixed"}),
        ("ordinal/priors.py", '# A comment\n"""A docstring."""', set()),
        ("report/show.py", "DPI = 1", set()),
    ],
)
def test_an_edit_changes_the_fingerprints_that_depend_on_it(tmp_path, monkeypatch, file, addition, changed):
    before = {model: fingerprint.of_code(f"import rrbayes.study.{model}") for model in ("ordinal", "mixed")}
    copy = shutil.copytree(PACKAGE, tmp_path / "rrbayes", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / file).write_text(f"{(copy / file).read_text()}\n{addition}\n")
    monkeypatch.setattr(fingerprint, "PACKAGE", copy)
    assert {m for m in before if fingerprint.of_code(f"import rrbayes.study.{m}") != before[m]} == changed
