"""What `rrbayes fit` and the survey notebook ask of a fit, beyond what they always show."""

from collections.abc import Callable
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator

from rrbayes.study import parameters
from rrbayes.survey import hypotheses
from rrbayes.survey.exhibits import Exhibit
from rrbayes.survey.fit import OrdinalFit


def _listed(value: Any) -> Any:
    return value.split(";") if isinstance(value, str) else value


Several = Annotated[tuple[str, ...] | None, BeforeValidator(_listed)]


class Questions(parameters.Parameters):
    by: str | None = None
    test: Several = None
    parallel: Several = None
    contrast: Several = None
    compare: Several = None

    def answers(self, fit: OrdinalFit, refit: Callable[[str], OrdinalFit]) -> dict[str, Exhibit]:
        """By name. `refit` fits another formula to the same rows."""
        found = [fit.exhibit("prevalence", self.by)] if self.by else []
        if self.by and not fit.is_grouped_by(self.by):
            found.append(fit.exhibit("differences", self.by))
        tests = {f"no {terms.strip()}": fit.test(*_terms(terms)) for terms in self.test or ()}
        for terms in self.parallel or ():
            tests[f"one slope for {terms.strip()}"] = fit.test_parallel_slopes(*_terms(terms))
        tests |= {formula.strip(): fit.likelihood_ratio(refit(formula)) for formula in self.compare or ()}
        if tests:
            explanation = "A small p is evidence against the hypothesis, or the smaller model."
            found.append(Exhibit("hypotheses", "Your hypotheses", explanation, hypotheses.table(tests)))
        if self.contrast:
            table = pd.DataFrame([fit.contrast(text.strip()) for text in self.contrast]).rename_axis(
                "contrast"
            )
            found.append(Exhibit("contrasts", "Contrasts", "On the scale of the coefficients.", table))
        return {each.name: each for each in found}


def _terms(text: str) -> list[str]:
    """Split at each plus that no bracket or backtick encloses."""
    terms, depth, quoted = [""], 0, False
    for letter in text:
        quoted ^= letter == "`"
        depth += ((letter in "([") - (letter in ")]")) * (not quoted)
        if letter == "+" and not depth and not quoted:
            terms.append("")
        else:
            terms[-1] += letter
    return [term.strip() for term in terms]
