"""A design's columns as people speak of them: by a short name, or by the term that made them."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from rrbayes.data.design import Design

_POWERS = {"2": "²", "3": "³"}


@dataclass(frozen=True)
class Terms:
    design: Design

    @cached_property
    def short(self) -> list[str]:
        """Such as "region: North vs East" for C(region)[T.North]. Two that would be alike stay in full."""
        names = list(self.design.names)
        for factors, places in self._made:
            pattern = "".join(
                rf"(?:({re.escape(f.replace('`', ''))})(?:\[(.*?)\])?(?::|$))?" for f in factors
            )
            for place in places:
                if match := re.fullmatch(pattern, names[place], re.DOTALL):
                    parts = zip(factors, match.groups()[::2], match.groups()[1::2], strict=True)
                    alone = len(factors) == 1
                    names[place] = " × ".join(self._part(f, level, alone) for f, used, level in parts if used)
        uses = Counter(names)
        return [new if uses[new] == 1 else old for new, old in zip(names, self.design.names, strict=True)]

    @cached_property
    def columns(self) -> dict[str, list[int]]:
        """Of each term of the formula, by its short name."""
        found: dict[str, list[int]] = {}
        for factors, places in self._made:
            name = " × ".join(map(self._subject, factors))
            found[":".join(factors) if name in found else name] = places
        return found

    def places(self, name: str) -> list[int]:
        """The columns of a coefficient, a term of the formula, or else all terms made from a column."""
        wanted, factors = _bare(name), self.design.factors
        for names in (self.design.names, self.short):
            if found := [place for place, each in enumerate(names) if _bare(each) == wanted]:
                return found
        for (texts, places), short in zip(self._made, self.columns, strict=True):
            spellings = (texts, [factors[text].expression.subject for text in texts], [short])
            if any(wanted == _bare(":".join(each[::way])) for each in spellings for way in (1, -1)):
                return places
        made = [p for texts, places in self._made for p in places if self._uses(texts, name)]
        if not made:
            raise ValueError(
                f"The model has no term {name!r}. Its terms are "
                f"{', '.join(map(repr, self.columns)) or 'none'}."
            )
        return made

    @cached_property
    def _made(self) -> list[tuple[list[str], list[int]]]:
        """Each term's factors and columns."""
        made, first = [], int(self.design.has_intercept)
        for term, places in self.design.spec.term_indices.items():
            factors = [factor.expr for factor in term.factors if factor.expr in self.design.factors]
            if factors and places:
                made.append((factors, [place - first for place in places]))
        return made

    def _uses(self, factors: list[str], column: str) -> bool:
        return any(column in self.design.factors[text].expression.columns for text in factors)

    def _subject(self, factor: str) -> str:
        expression = self.design.factors[factor].expression
        if expression.is_column:
            return factor
        text = re.sub(r"^(\w+)\(([^(),]+),.*\)$", r"\1(\2)", expression.subject.replace("`", ""))
        return re.sub(r" ?\*\* ?([23])(?![\d.])", lambda power: _POWERS[power[1]], text)

    def _part(self, factor: str, level: str | None, alone: bool) -> str:
        subject = self._subject(factor)
        if level is None:
            return subject
        if not level.startswith("T."):
            return f"{subject}: {level}"
        base = (self.design.levels(factor) or [""])[0]
        return f"{subject}: {level[2:]}" + f" vs {base}" * alone


def _bare(name: str) -> str:
    return re.sub(r"[\s`]", "", name)
