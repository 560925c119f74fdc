"""What `rrbayes fit` and the survey notebook are told, and the fit that follows from it."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from rrbayes import defaults
from rrbayes.data.files import read_survey
from rrbayes.data.sampling import Sampling
from rrbayes.data.subset import members
from rrbayes.ordinal.device import Device
from rrbayes.ordinal.simulate import simulate
from rrbayes.report import arm_settings
from rrbayes.report.survey_questions import Questions
from rrbayes.study import parameters
from rrbayes.study.device_settings import DeviceSettings, at_commas
from rrbayes.survey.api import fit_ordinal
from rrbayes.survey.exhibits import Exhibit
from rrbayes.survey.fit import OrdinalFit

EXAMPLE_FORMULA = "answer ~ age + town"
EXAMPLE_ROWS, EXAMPLE_SCHOOLS = 1200, 40

Labels = Annotated[tuple[Any, ...] | None, BeforeValidator(at_commas)]


class SurveySettings(DeviceSettings, Questions):
    """With no file, the data are a simulated example, which brings its own formula and device."""

    file: Path | None = None
    formula: str | None = None
    group: str | None = None
    categories: int | None = None
    items: int | None = None
    levels: Labels = None
    arm: str | None = None
    devices: arm_settings.Arms | None = None
    evasion: defaults.Evaders | None = None
    weights: str | None = None
    weights_are_counts: bool = False
    sampling_weights: str | None = None
    strata: str | None = None
    clusters: str | None = None
    population: Annotated[float | str | None, Field(union_mode="left_to_right")] = None
    subset: str | None = None
    method: defaults.Method = defaults.METHOD
    prior: defaults.Family = defaults.PRIOR
    prior_scale: parameters.Number | None = None
    draws: int | None = None
    link: defaults.LinkName = defaults.LINK
    anchors: parameters.Numbers | None = None
    paper_priors: bool = False
    seed: int = Field(defaults.SEED, ge=0)
    sheet: Annotated[str | None, Field(coerce_numbers_to_str=True)] = None
    skip_rows: int = Field(defaults.SKIP_ROWS, ge=0)
    header_rows: int = Field(defaults.HEADER_ROWS, ge=1)
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    missing: Labels = None
    not_missing: Labels = None

    def read(self) -> pd.DataFrame:
        if self.file is None:
            return self._example()
        self._check_device()  # a lacking device is reported before a large file is read
        names = {
            "sheet",
            "skip_rows",
            "header_rows",
            "separator",
            "decimal",
            "encoding",
            "missing",
            "not_missing",
        }
        return self._spelt_as_given(read_survey(self.file.expanduser(), **self.model_dump(include=names)))

    def _spelt_as_given(self, table: pd.DataFrame) -> pd.DataFrame:
        """Rename each column that matches a name in the formula, and alone does so, but for its case."""
        words = re.findall(r"`([^`]+)`|([\w.]+)(?![\w.(])", self.formula or "")
        named = {self.weights, self.group, self.by, self.arm, *self._design.values()}
        for name in {quoted or bare for quoted, bare in words} | {
            name for name in named if isinstance(name, str)
        }:
            matches = [column for column in table.columns if column.casefold() == name.casefold()]
            if len(matches) == 1 and not any(matches[0] in word for word in words):
                table = table.rename(columns={matches[0]: name})
        return table

    def ask(self, fit: OrdinalFit, data: pd.DataFrame) -> dict[str, Exhibit]:
        """The answers to the questions among the settings."""
        kept = fit.answers.design.kept
        return self.answers(fit, lambda formula: self.but(formula=formula).fit(data, kept))

    def fit(self, data: pd.DataFrame, rows: np.ndarray | None = None) -> OrdinalFit:
        if self.file is not None and self.formula is None:
            raise ValueError(f"Give a formula, such as 'y ~ x', from the columns of {self.file}.")
        names = ["prior", "prior_scale", "anchors", "paper_priors"]
        names += ["method", "draws", "seed", "link", "levels", "weights", "group"]
        names += ["weights_are_counts", "evasion", "subset"]
        options = {name: getattr(self, name) for name in names}
        options |= {"sampling": Sampling(**self._design)} if self._design else {}
        options |= {} if rows is None else {"subset": rows}
        formula, device = self.formula or EXAMPLE_FORMULA, self._device(data)
        if self.file is None and self.levels is None:
            options["levels"] = range(1, device.categories + 1)
        # A dot in the formula must not take in the columns that state the device.
        stated = self.columns().union(
            *(arm.columns() for arm in (self.devices or {}).values()), [self.arm or ""]
        )
        stated -= {self.weights, self.group, self.by, *self._design.values()}
        unused = [
            name
            for name in data
            if name in stated and not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", formula)
        ]
        if unused and re.search(r"(?<![\w.])\.(?![\w.])", formula):
            options["subset"], data = members(data, options["subset"]), data.drop(columns=unused)
        return fit_ordinal(formula, data, device, **options)

    @property
    def _design(self) -> dict[str, Any]:
        given = {"weights": self.sampling_weights} | self.model_dump(
            include={"strata", "clusters", "population"}
        )
        return {name: value for name, value in given.items() if value is not None}

    def _check_device(self) -> None:
        if (self.arm is None) != (self.devices is None) or (
            self.arm and (self.stated() or self.file is None)
        ):
            raise ValueError(
                "For a device in each arm, give a file, its column as arm, and devices such as "
                f"{arm_settings.EXAMPLE}. Leave out the settings of a single device."
            )
        for each in self.devices.values() if self.devices else [self]:
            each.kind()

    def _device(self, data: pd.DataFrame | None) -> Device:
        categories = len(self.levels) if self.categories is None and self.levels else self.categories
        stated = self if self.stated() or self.file is not None else self.but(truthful=defaults.TRUTHFUL)
        build: Any = stated.build
        if self.arm or self.devices:
            self._check_device()
            assert self.arm and self.devices and data is not None
            build = partial(arm_settings.build, self.devices, self.arm, members(data, self.subset))
        if self.items is not None:
            if categories not in (None, 2, self.items + 1):
                raise ValueError(
                    f"A sum of {self.items} items has {self.items + 1} categories, not {categories}."
                )
            return Device.sum_of(build(2, data), self.items)
        any_number = self.file is None and stated.kind() in ("forced", "direct") and stated.shares is None
        return build(categories or (3 if any_number else None), data)

    def _example(self) -> pd.DataFrame:
        rng, device = np.random.default_rng(self.seed), self._device(None)
        age, city = rng.integers(18, 80, EXAMPLE_ROWS), rng.integers(2, size=EXAMPLE_ROWS)
        cuts = np.linspace(-1.8, 0.6, device.categories + 1)[1:-1]
        x, slopes, more = np.c_[age, city], np.array([-0.025, 0.5]), {}
        if "school" in f"{self.group} {self.formula}":
            more["school"] = rng.integers(EXAMPLE_SCHOOLS, size=EXAMPLE_ROWS) + 1
            x, slopes = np.c_[x, rng.normal(size=EXAMPLE_SCHOOLS)[more["school"] - 1]], np.append(slopes, 0.5)
        answers = simulate(x, 0, slopes, cuts, 1, device, rng).answers
        return pd.DataFrame(
            {"answer": answers + 1, "age": age, "town": np.where(city, "large", "small"), **more}
        )
