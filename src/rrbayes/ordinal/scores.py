"""Each answer's own log probability and its derivatives, without groups.

With evasion, an answer's probability mixes that of an obedient respondent with that of an evasive one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rrbayes.inference.compiled import compiled
from rrbayes.inference.newton import Derivatives
from rrbayes.ordinal import answer
from rrbayes.ordinal.blocks import Blocks
from rrbayes.ordinal.link import Link

type Chances = Sequence[Any]
"""Of each row's answer by true category: if the device is obeyed and, where that is modelled, if evaded."""


class Scores(NamedTuple):
    log_chance: np.ndarray
    by_cut: np.ndarray
    by_evasion: np.ndarray
    """With one column, or none."""
    crossed: np.ndarray
    """With evasion: the second derivative by it and by each cut."""

    def by_parameter(self, x: np.ndarray) -> np.ndarray:
        """A slope acts as minus a shift of all cuts, in proportion to its covariate."""
        return np.hstack([x * -self.by_cut.sum(axis=1, keepdims=True), self.by_cut, self.by_evasion])

    def with_evasion(self, found: Derivatives, x: np.ndarray, weights: np.ndarray) -> Derivatives:
        """Add its derivatives to those by the slopes and cuts."""
        own, hessian = self.by_evasion[:, 0], np.pad(found[2], (0, 1))
        by_slopes = -(weights * self.crossed.sum(axis=1)) @ x
        hessian[-1] = hessian[:, -1] = [*by_slopes, *weights @ self.crossed, -weights @ own**2]
        return found[0], np.append(found[1], weights @ own), hessian


def mixed(chances: Chances, evasion: np.ndarray) -> np.ndarray:
    return chances[0] + evasion[0] * (chances[1] - chances[0]) if len(evasion) else chances[0]


def of(chances: Chances, x: np.ndarray, whitened: Blocks, link: Link) -> Scores:
    distances = whitened.cuts - (x @ whitened.slopes)[:, None]
    log_obeyed, obeyed, _ = by_row(chances[0], distances, link.is_logit)
    if not len(whitened.evasion):
        return Scores(log_obeyed, obeyed, obeyed[:, :0], obeyed[:, :0])
    log_evaded, evaded, _ = by_row(chances[1], distances, link.is_logit)
    share = float(whitened.evasion[0].clip(1e-100, 1 - 1e-15))
    log_chance = np.logaddexp(log_obeyed + np.log1p(-share), log_evaded + np.log(share)).clip(-1e300)
    if_obeyed, if_evaded = (np.exp(each - log_chance)[:, None] for each in (log_obeyed, log_evaded))
    obeyed, evaded, by_evasion = if_obeyed * obeyed, if_evaded * evaded, if_evaded - if_obeyed
    by_cut = (1 - share) * obeyed + share * evaded
    return Scores(log_chance, by_cut, by_evasion, evaded - obeyed - by_evasion * by_cut)


@compiled
def by_row(chances: np.ndarray, cuts: np.ndarray, logit: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row has its own `cuts`, measured from its score.

    Gives the log probability, and by each cut the `first` and `second` of `answer.Scratch`.
    """
    at, log_chance = answer.scratch(cuts.shape[1], 1), np.empty(len(cuts))
    first, second = np.zeros(cuts.shape), np.zeros(cuts.shape)
    for row in range(len(cuts)):
        count = answer.chance_of_row(chances, row, cuts[row], logit, at, 1)
        answer.differentiate(count, at, 1)
        log_chance[row] = answer.log_chance(at, 0)
        for a in range(count):
            first[row, at.active[a]], second[row, at.active[a]] = at.first[a, 0], at.second[a, 0]
    return log_chance, first, second
