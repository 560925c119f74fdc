"""One student's copy of one week's assignment."""

from importlib import import_module
from types import SimpleNamespace
from typing import Any

import numpy as np

from rrbayes.course.task import Week

WEEKS = range(1, 13)
POINTS = 2
"""For each checked task."""


class Assignment:
    def __init__(self, week: int, student: str, built: Week) -> None:
        self.week, self.student = week, student
        given, self._tasks = built
        plain = {name: each.item() if isinstance(each, np.generic) else each for name, each in given.items()}
        self.data = SimpleNamespace(**plain)
        self.passed = dict.fromkeys(self._tasks, False)

    def check(self, name: str, answer: Any) -> None:
        """Say whether the answer is right, or else give a hint. The last attempt counts."""
        if name not in self._tasks:
            raise ValueError(f"Week {self.week} has no task {name!r}. It has {', '.join(self._tasks)}.")
        hint = self._tasks[name].hint_for(answer)
        self.passed[name] = hint is None
        print(f"✓ {name}: right." if hint is None else f"✗ {name}: {hint}")

    def score(self) -> None:
        left = [name for name, passed in self.passed.items() if not passed]
        points = f"{POINTS * sum(self.passed.values())} of {POINTS * len(self.passed)} points"
        print(f"Week {self.week}, student {self.student}: {points} from the checks.")
        if left:
            print(f"Still to do: {', '.join(left)}.")


def assignment(week: int, student: int | str) -> Assignment:
    """`student` is any number or name. It alone decides the data."""
    if week not in WEEKS:
        raise ValueError(f"week is {week!r}, but must be from {WEEKS[0]} to {WEEKS[-1]}.")
    if not isinstance(student, int | str) or not (name := str(student).strip()):
        raise ValueError(f"student is {student!r}, but must be your number or name, such as student = 17.")
    rng = np.random.default_rng([week, *name.encode()])
    return Assignment(week, name, import_module(f"rrbayes.course.week{week:02}").build(rng))
