"""Every notebook, the parameters it takes, and the runs of it that make up the book."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rrbayes.inference.sources import SOURCES, digest
from rrbayes.papers import experiments, explanations
from rrbayes.papers import mixed as second_paper
from rrbayes.papers import ordinal as first_paper
from rrbayes.papers.alternatives import ALTERNATIVES
from rrbayes.report.labels import label
from rrbayes.study import mixed, one_fit, ordinal
from rrbayes.study.parameters import Parameters
from rrbayes.study.run import Run

STUDY_NOTEBOOKS: dict[str, tuple[type[Parameters], ...]] = {
    "ordinal/generate": (ordinal.Scenario,),
    "ordinal/fit": (ordinal.Scenario, ordinal.Estimator),
    "ordinal/metrics": (ordinal.Scenario, ordinal.Comparison),
    "ordinal/mle_comparison": (ordinal.Scenario, ordinal.Comparison),
    "mixed/generate": (mixed.Scenario,),
    "mixed/fit": (mixed.Scenario, mixed.Estimator),
    "mixed/metrics": (mixed.Scenario, mixed.Comparison),
    "ordinal/one_fit": (one_fit.Ordinal,),
    "explanation": (explanations.Settings,),
    "mixed/one_fit": (one_fit.Mixed,),
}
CHAPTERS = ("ordinal/one_fit", "mixed/one_fit")
"""Notebooks that the book runs once, as pages of its own."""
STEP_TITLES = {
    "generate": "Data",
    "fit": "Fits",
    "metrics": "Performance",
    "mle_comparison": "ML against Bayes",
}
ADDRESS_KEYS = {
    "ordinal": {
        *ordinal.Scenario.STREAM_KEYS,
        "prior",
        "method",
        "anchors",
        "laplace",
        "cauchy_bound",
        "mistake",
    },
    "mixed": {*mixed.Scenario.STREAM_KEYS, "prior", "method", "paper_priors"},
}
"""Any other parameter enters a page's address only away from its default, so adding one moves no page."""


def notebook_names() -> list[str]:
    folder = SOURCES / "notebooks"
    found = (path.relative_to(folder).with_suffix("").as_posix() for path in sorted(folder.rglob("*.ipynb")))
    return [name for name in found if ".ipynb_checkpoints" not in name]


def source_of(notebook: str) -> Path:
    return SOURCES / "notebooks" / f"{notebook}.ipynb"


@dataclass(frozen=True)
class NotebookRun:
    step: str
    scenario: ordinal.Scenario | mixed.Scenario
    settings: Parameters | None = None
    experiment: str = ""
    """Its name, and that of the arm, for a run that is behind none of the papers' tables."""
    arm: str = ""

    @property
    def model(self) -> str:
        return "ordinal" if isinstance(self.scenario, ordinal.Scenario) else "mixed"

    @property
    def notebook(self) -> str:
        return f"{self.model}/{self.step}"

    @property
    def parameters(self) -> dict[str, Any]:
        return self.scenario.values() | (self.settings.values() if self.settings else {})

    @property
    def page(self) -> str:
        """Its place in the book, which stays the same whatever the seed and the number of replicates."""
        design = {
            name: value
            for part in filter(None, (self.scenario, self.settings))
            for name, value in part.values().items()
            if name in ADDRESS_KEYS[self.model] or value != type(part)().values()[name]
        } | {"seed": None, "replicates": None}
        page = f"appendix/{self.model}-{self.step}-{digest(design)[:8]}"
        # An experiment has fewer replicates than the table whose design it repeats.
        return f"{page}-experiment" if self.experiment and page in _table_pages() else page

    @property
    def home(self) -> str:
        return experiments.PAGES[self.experiment] if self.experiment else f"{self.model}/tables"

    @property
    def design(self) -> str:
        if isinstance(self.scenario, ordinal.Scenario):
            return first_paper.label(self.scenario)
        return second_paper.label(self.scenario)

    @property
    def title(self) -> str:
        estimator = f", {label(self.settings.name)}" if self.step == "fit" else ""  # type: ignore[union-attr]
        about = f" ({self.experiment}: {label(self.arm)})" if self.experiment else ""
        return f"{STEP_TITLES[self.step]}: {self.design}{estimator}{about}"


@dataclass(frozen=True)
class ExplanationRun:
    alternative: str
    run: Run

    step = notebook = "explanation"
    home = "findings/explanations"

    @property
    def parameters(self) -> dict[str, Any]:
        return self.run.values() | {"alternative": self.alternative}

    @property
    def page(self) -> str:
        return f"appendix/explanation-{self.alternative.replace('_', '-')}"

    @property
    def title(self) -> str:
        return f"An explanation: {ALTERNATIVES[self.alternative].name}"


type BookRun = NotebookRun | ExplanationRun


def table_runs(run: Run) -> list[NotebookRun]:
    """The runs behind the papers' tables."""
    runs = []
    comparison = ordinal.Comparison(method=run.method)
    for scenario in first_paper.scenarios(run):
        runs.append(NotebookRun("generate", scenario))
        runs += [NotebookRun("fit", scenario, estimator) for estimator in comparison.bayesian]
        runs.append(NotebookRun("metrics", scenario, comparison))
    runs.append(NotebookRun("mle_comparison", first_paper.table6_scenario(run), comparison))
    both = mixed.Comparison(method=run.method)
    for grouped in second_paper.scenarios(run):
        runs.append(NotebookRun("generate", grouped))
        runs += [NotebookRun("fit", grouped, estimator) for estimator in both.estimators]
        runs.append(NotebookRun("metrics", grouped, both))
    return runs


def experiment_runs(run: Run) -> list[NotebookRun]:
    """Experiments that share an arm share its notebook."""
    runs = [NotebookRun("generate", experiments.printed_thresholds(run), None, "thresholds", "as printed")]
    for name, arms in experiments.experiments(run).items():
        runs += [NotebookRun("fit", *arm, name, label) for label, arm in arms.items()]
    return list({each.page: each for each in reversed(runs)}.values())[::-1]


def book_runs(run: Run) -> list[BookRun]:
    return [*table_runs(run), *experiment_runs(run), *(ExplanationRun(key, run) for key in ALTERNATIVES)]


@cache
def _table_pages() -> set[str]:
    return {each.page for each in table_runs(Run())}
