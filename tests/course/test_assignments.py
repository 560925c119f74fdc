"""Each assignment, run as a student's notebook is: blank, solved, and with the common mistakes."""

import json

import numpy as np
import pandas as pd
import pytest

from rrbayes import course
from rrbayes.course import surveys
from rrbayes.course.task import Task
from rrbayes.publish import course as files
from rrbayes.publish import editions, pages

SAMPLED = (5, 11)


def run(week, student, solutions):
    cells = editions.cells_of(pages.notebook(files.weeks()[week - 1][1]), solutions)
    names = {"student": student}
    for cell in cells:
        if cell.cell_type == "code" and "parameters" not in cell.metadata.get("tags", []):
            exec(cell.source, names)
    return names


@pytest.mark.parametrize("week", course.WEEKS)
def test_the_solution_passes_for_its_own_student_alone(week, capsys):
    for student in ["Ana"] if week in SAMPLED else [1, 17, "Ana"]:
        names = run(week, student, solutions=True)
        assert list(names["work"].passed.values()) == [True] * 3, capsys.readouterr().out
    assert "6 of 6 points" in capsys.readouterr().out
    other = course.assignment(week, 2)
    for name in other.passed:
        other.check(name, names[name])
    assert not all(other.passed.values())


@pytest.mark.parametrize("week", course.WEEKS)
def test_the_blank_runs_to_its_end_and_fails_every_check(week, capsys):
    assert not any(run(week, 1, solutions=False)["work"].passed.values())
    printed = capsys.readouterr().out
    assert printed.count("not answered yet") == 3 and "0 of 6 points" in printed


@pytest.mark.parametrize("week", course.WEEKS)
def test_each_known_mistake_fails_with_its_own_hint(week):
    for student in range(2 if week in SAMPLED else 12):
        for task in course.assignment(week, student)._tasks.values():
            plain = Task(task.expected, task.hint, task.tolerance, task.mistakes)
            assert {hint: plain.hint_for(value) for hint, value in task.mistakes.items()} == {
                hint: hint for hint in task.mistakes
            }, student


def test_any_wrong_answer_gets_a_hint_and_no_traceback(capsys):
    work = course.assignment(4, " 17 ")
    assert work.data.yeses == course.assignment(4, 17).data.yeses
    stuck = np.arange(4.0)[:, None] + np.random.default_rng(0).normal(0, 0.01, (4, 500))
    for name, answer, hint in [
        ("factor", "high", "cannot be read"),
        ("factor", [1, 2], "give 1 number, not 2"),
        ("factor", np.nan, "largest eigenvalue"),
        ("log_posterior", lambda a: 1 / 0, "ZeroDivisionError"),
        ("draws", stuck, "R-hat is"),
        ("draws", stuck.T, "one to a row"),
    ]:
        work.check(name, answer)
        assert hint in capsys.readouterr().out
    with pytest.raises(ValueError, match="no task 'drawz'"):
        work.check("drawz", 1)
    with pytest.raises(ValueError, match="student is None"):
        course.assignment(1, None)


def test_each_assignment_names_its_weeks_lesson_and_has_a_model_answer():
    for (lesson, _), solved in zip(files.weeks(), files.solved().values(), strict=True):
        text = "".join("".join(cell["source"]) for cell in json.loads(solved)["cells"])
        assert f"../{lesson}.ipynb" in text and "A good answer" in text and "## Rubric" in text


def test_the_real_counts_are_those_of_the_packages(shared_data):
    assert (
        pd.read_csv(shared_data / "rr_nigeria.csv")["rr.q1"].agg(["sum", "count"]).tolist()
        == surveys.nigeria().tolist()
    )
    counted = pd.read_csv(shared_data / "rrreg_minarets.csv").groupby("condition").rrt.agg(["sum", "size"])
    assert (counted.loc[[1, 2, 0]].to_numpy() == surveys.minarets()[["yeses", "asked"]].to_numpy()).all()
