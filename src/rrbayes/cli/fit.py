"""The `rrbayes fit` command."""

import os
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

_MODEL, _DEVICE, _READING, _WRITING = map(Group.create_ordered, ["Model", "Device", "Reading", "Writing"])
_SEVERAL = Parameter(consume_multiple=True, negative=())


def fit(
    file: Path,
    *,
    formula: Annotated[str, Parameter(group=_MODEL)],
    group: Annotated[str | None, Parameter(group=_MODEL)] = None,
    levels: Annotated[list[str] | None, _SEVERAL, Parameter(group=_MODEL)] = None,
    weights: Annotated[str | None, Parameter(group=_MODEL)] = None,
    method: Annotated[Literal["bayes", "nuts", "ml"], Parameter(group=_MODEL)] = "bayes",
    link: Annotated[Literal["probit", "logit"], Parameter(group=_MODEL)] = "probit",
    prior: Annotated[Literal["normal", "laplace", "student_t", "cauchy"], Parameter(group=_MODEL)] = "normal",
    prior_scale: Annotated[float | None, Parameter(group=_MODEL)] = None,
    anchors: Annotated[list[str] | None, _SEVERAL, Parameter(group=_MODEL)] = None,
    paper_priors: Annotated[bool, Parameter(group=_MODEL, negative=())] = False,
    draws: Annotated[int | None, Parameter(group=_MODEL)] = None,
    seed: Annotated[int, Parameter(group=_MODEL)] = 2024,
    device: Annotated[
        Literal["forced", "direct", "warner", "crosswise", "unrelated", "matrix"] | None,
        Parameter(group=_DEVICE),
    ] = None,
    truthful: Annotated[str | None, Parameter(group=_DEVICE)] = None,
    categories: Annotated[int | None, Parameter(group=_DEVICE)] = None,
    items: Annotated[int | None, Parameter(group=_DEVICE)] = None,
    shares: Annotated[list[str] | None, _SEVERAL, Parameter(group=_DEVICE)] = None,
    p: Annotated[str | None, Parameter(name="--p", group=_DEVICE)] = None,
    prevalence: Annotated[str | None, Parameter(group=_DEVICE)] = None,
    matrix: Annotated[str | None, Parameter(group=_DEVICE)] = None,
    missing: Annotated[list[str] | None, _SEVERAL, Parameter(group=_READING)] = None,
    not_missing: Annotated[list[str] | None, _SEVERAL, Parameter(group=_READING)] = None,
    sheet: Annotated[str | None, Parameter(group=_READING)] = None,
    skip_rows: Annotated[int, Parameter(group=_READING)] = 0,
    header_rows: Annotated[int, Parameter(group=_READING)] = 1,
    separator: Annotated[str | None, Parameter(group=_READING)] = None,
    decimal: Annotated[str | None, Parameter(group=_READING)] = None,
    encoding: Annotated[str | None, Parameter(group=_READING)] = None,
    output: Annotated[Path | None, Parameter(group=_WRITING)] = None,
    report: Annotated[Path | None, Parameter(group=_WRITING)] = None,
) -> None:
    """Fit an ordinal or binary regression to your own randomized-response survey.

    Example: rrbayes fit survey.csv --formula "y ~ age + region" --truthful 2/3 --categories 4

    A device's probabilities may be numbers, fractions, or columns that hold one per row.

    Args:
        file: A CSV, Excel, Parquet, SPSS or Stata file with one row per respondent.
        formula: Such as "y ~ age + C(region)". It runs as code, so never take one from a stranger.
        group: A column, such as school, whose values each get a random intercept. Or add (1 | school).
        levels: The outcome's categories from lowest to highest, such as never,once,often.
        weights: A column that says how many respondents each row stands for.
        method: Importance sampling, PyMC's sampler, or maximum likelihood.
        link: The distribution of the latent error: normal or logistic.
        prior: The family of the slopes' prior.
        prior_scale: Fixes its scale, in standard deviations of the latent error. Otherwise it adapts.
        anchors: Report on the scale with these outer cuts, such as 3.7,6.2.
        paper_priors: Use the simulation study's literal priors, which need anchors.
        draws: The least effective size for bayes, or each chain's length for nuts.
        seed: For the Bayesian methods' random numbers.
        device: How the answers were randomized. Giving --truthful alone means forced.
        truthful: Forced or unrelated: the chance of answering the sensitive question.
        categories: How many answers were possible.
        items: The outcome adds up so many yes-or-no questions, each randomized alone by the device.
        shares: Forced: the shares among forced answers, summing to 1. Equal unless given.
        p: Warner: the chance of the sensitive statement. Crosswise: the innocuous question's prevalence.
        prevalence: Unrelated: the share of yes to the unrelated question.
        matrix: The chances of the answers, one row per truth, such as "0.8,0.2; 0.1,0.9".
        missing: Codes that mean no answer, in every column, such as 99,Refused or -8 -9.
        not_missing: Labels to keep that would otherwise mean no answer, such as NA.
        sheet: The Excel sheet, if not the first visible table.
        skip_rows: How many rows lie above the column names.
        header_rows: How many rows the header takes, such as 3 from Qualtrics.
        separator: The character between a text file's cells, or tab, where its rows do not show it.
        decimal: The decimal mark, where the numbers do not show it.
        encoding: Such as cp1252, if not UTF-8 or what the file declares.
        output: Write the estimates to this .csv file.
        report: Write a report with plots and checks to this .html file.
    """
    given = {name: value for name, value in locals().items() if name not in ("output", "report")}
    _check_target("--output", output, (".csv",), file)
    _check_target("--report", report, (".html", ".htm"), file)

    from rrbayes.data.writing import write_together
    from rrbayes.report.survey_settings import SurveySettings
    from rrbayes.survey.display import as_text
    from rrbayes.survey.report import estimates_csv

    given["anchors"] = anchors and ",".join(anchors)
    settings = SurveySettings(**given)
    fitted = settings.fit(settings.read())
    print(fitted, flush=True)
    print(f"\nPrevalence of the true categories\n{as_text(fitted.prevalence())}")
    if fitted.groups:
        print(f"\n{as_text(fitted.intraclass_correlation().to_frame().T)}")
    # Both are made before either is written, so that a failure leaves neither.
    contents = {output: estimates_csv(fitted)} if output else {}
    contents |= {report: fitted.to_html(file.name)} if report else {}
    write_together(contents)
    for path in contents:
        print(f"Wrote {path}")


def _check_target(flag: str, path: Path | None, endings: tuple[str, ...], source: Path) -> None:
    if path is None:
        return
    if path.exists() and source.expanduser().exists() and path.samefile(source.expanduser()):
        raise ValueError(f"{flag} {path} would overwrite the data: choose another name.")
    if path.suffix.lower() not in endings or path.is_dir():
        raise ValueError(f"{flag} is {path}, but must name a file that ends in {endings[0]}.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ValueError(
            f"{flag} {path} cannot be written, as {folder} is not a folder that you can write to."
        )
