"""What a survey's design and answers can say of respondents who evade."""

import numpy as np

from rrbayes.inference.estimates import Maximum
from rrbayes.inference.profile import DROP
from rrbayes.ordinal import design_based, information, ml, search
from rrbayes.ordinal.device import EVADERS
from rrbayes.ordinal.likelihood import Responses
from rrbayes.survey import averages
from rrbayes.survey.answers import Answers
from rrbayes.survey.uncertainty import Uncertainty

CONFOUNDED = 1e-9
"""The share of the information on evasion that the other parameters leave, below which it is rounding."""


def check_identified(data: Responses) -> None:
    if not _is_identified(data, 1.0):
        raise ValueError(
            "This design cannot identify evasion: more of it and a higher prevalence give the same answers. "
            "It takes arms with different devices, such as Device.by_label(...), and a formula that does not "
            "give each arm its own prevalence. To assume a share instead, use device.with_evasion(0.2)."
        )


def notes(answers: Answers) -> list[str]:
    data, found = answers.responses, []
    if not _is_identified(data, 0.0):
        found.append(
            "The design does not identify evasion: that takes arms with different devices. Here it rests "
            f"on the shape of the {data.link.name} curve alone, so distrust it, and the prevalence."
        )
    (other,) = set(EVADERS) - {answers.evaders}
    fields = {name: getattr(data, name) for name in ("x", "weights", "link", "clusters")}
    rival = Responses.through(answers.device, answers.codes, other, **fields)
    own, theirs = ml.maximum(data), ml.maximum(rival)
    lead = own.log_likelihood - theirs.log_likelihood
    lead /= design_based.Inflation(data).typical() if data.clusters else 1
    if lead < DROP:
        verdict = (
            f"cannot tell evasion by {answers.evaders!r} from evasion by {other!r}"
            if lead > -DROP
            else f"favour evasion by {other!r}"
        )
        found.append(
            f"The answers {verdict}: the log-likelihoods differ by {abs(lead):.2f}. By maximum likelihood, "
            f"{_reading(own, data)} with {answers.evaders!r}, and {_reading(theirs, rival)} with {other!r}."
        )
    return found


def _is_identified(data: Responses, strength: float) -> bool:
    """At slopes of this length. With none, only a difference between devices can tell."""
    slopes = np.cos(1.0 + np.arange(data.covariates))
    cuts = np.linspace(-1.3, 1.7, data.categories + 1)[1:-1]
    start = search.unpack(search.moment_start(data), data)
    anywhere = start._replace(slopes=strength * slopes / (np.linalg.norm(slopes) or 1), cuts=cuts)
    matrix, place = information.expected(data, anywhere), data.layout["evasion"].start
    own, shared = matrix[place, place], matrix[place, :place]
    return own - shared @ np.linalg.solve(matrix[:place, :place], shared) > CONFOUNDED * own


def _reading(maximum: Maximum, data: Responses) -> str:
    at = Uncertainty.of(maximum, data).centre()
    carriers = 1 - averages.Rows.of(data.x, data.weights).probabilities(at)[0, 0]
    return f"{carriers:.0%} are carriers and {at.usual.evasion.item():.0%} evade"
