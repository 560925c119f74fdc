"""The large-sample variances of a planned survey, from the information in one answer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

from rrbayes.ordinal.device import Device
from rrbayes.ordinal.link import LINKS, PROBIT


@dataclass(frozen=True, eq=False, repr=False)
class Precision:
    """Variances are multiplied by the number of respondents."""

    device: Device
    expected: np.ndarray
    effect: float
    covariate: str
    link: str
    evasion: float
    evaders: str
    cluster_size: int
    icc: float
    shared_covariate: bool

    @cached_property
    def cuts(self) -> np.ndarray:
        """The cuts that give the expected shares in the whole population."""
        x, weights = _population(self.covariate)

        def excess(cut: float, below: float) -> float:
            return weights @ LINKS[self.link].cdf(cut - self.effect * x) - below

        return np.array(
            [optimize.brentq(excess, -200, 200, (below,)) for below in self.expected.cumsum()[:-1]]
        )

    @cached_property
    def _matrix(self) -> np.ndarray:
        return self.device.with_evasion(self.evasion, self.evaders).matrix

    @cached_property
    def _variance(self) -> float:
        """Of the estimated effect. Each pair in a cluster adds the covariance of its two scores."""
        x, weights = _population(self.covariate)
        link, matrix, eta = LINKS[self.link], self._matrix, self.effect * x
        answers = link.probabilities(eta, self.cuts) @ matrix
        by_cut = link.density(self.cuts - eta[:, None])[:, :, None] * -np.diff(matrix, axis=0)
        gradients = np.concatenate([-x[:, None, None] * by_cut.sum(axis=1, keepdims=True), by_cut], axis=1)
        scores = gradients / answers.clip(1e-15)[:, None]
        bread = np.linalg.inv(np.einsum("xia,xja,x->ij", gradients, scores, weights))[0]
        influence = np.einsum("xa,uxa->ux", bread @ scores, self._truths @ matrix)
        return float(bread[0] + self._added_by_clusters(influence))

    @cached_property
    def _prevalence_variances(self) -> np.ndarray:
        """Of each category's, estimated without covariates."""
        alone = self.expected @ self._matrix @ np.linalg.inv(self._matrix) ** 2 - self.expected**2
        return alone + self._added_by_clusters((self._truths - self.expected).transpose(2, 0, 1))

    @cached_property
    def _truths(self) -> np.ndarray:
        """By the cluster's normal effect, the covariate and the category. The link holds overall."""
        below = LINKS[self.link].cdf(self.cuts - self.effect * _population(self.covariate)[0][:, None])
        shifts = np.sqrt(self.icc) * _population("normal")[0][:, None, None]
        return np.diff(
            special.ndtr((special.ndtri(below) - shifts) / np.sqrt(1 - self.icc)), prepend=0, append=1
        )

    def _added_by_clusters(self, means: np.ndarray) -> np.ndarray:
        """`means` are those of a respondent's error, by the cluster's effect and the covariate."""
        weights = _population(self.covariate)[1]
        squares = means**2 @ weights if self.shared_covariate else (means @ weights) ** 2
        return (self.cluster_size - 1) * squares @ _population("normal")[1]


def _population(covariate: str) -> tuple[np.ndarray, np.ndarray]:
    if covariate == "binary":
        return np.array([0.0, 1.0]), np.array([0.5, 0.5])
    x = np.linspace(-7, 7, 281)
    heights = PROBIT.density(x)
    return x, heights / heights.sum()
