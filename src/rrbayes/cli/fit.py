"""The `rrbayes fit` command."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from rrbayes import defaults

_MODEL, _DEVICE, _SAMPLING, _QUESTIONS, _READING, _WRITING = map(
    Group.create_ordered, ["Model", "Device", "Sampling", "Questions", "Reading", "Writing"]
)
_SEVERAL = Parameter(consume_multiple=True, negative=())


def fit(
    file: Path,
    *,
    formula: Annotated[str, Parameter(group=_MODEL)],
    group: Annotated[str | None, Parameter(group=_MODEL)] = None,
    levels: Annotated[list[str] | None, _SEVERAL, Parameter(group=_MODEL)] = None,
    subset: Annotated[str | None, Parameter(group=_MODEL)] = None,
    evasion: Annotated[defaults.Evaders | None, Parameter(group=_MODEL)] = None,
    method: Annotated[defaults.Method, Parameter(group=_MODEL)] = defaults.METHOD,
    link: Annotated[defaults.LinkName, Parameter(group=_MODEL)] = defaults.LINK,
    prior: Annotated[defaults.Family, Parameter(group=_MODEL)] = defaults.PRIOR,
    prior_scale: Annotated[float | None, Parameter(group=_MODEL)] = None,
    anchors: Annotated[list[str] | None, _SEVERAL, Parameter(group=_MODEL)] = None,
    paper_priors: Annotated[bool, Parameter(group=_MODEL, negative=())] = False,
    draws: Annotated[int | None, Parameter(group=_MODEL)] = None,
    seed: Annotated[int, Parameter(group=_MODEL)] = defaults.SEED,
    device: Annotated[defaults.DeviceKind | None, Parameter(group=_DEVICE)] = None,
    truthful: Annotated[str | None, Parameter(group=_DEVICE)] = None,
    categories: Annotated[int | None, Parameter(group=_DEVICE)] = None,
    items: Annotated[int | None, Parameter(group=_DEVICE)] = None,
    shares: Annotated[list[str] | None, _SEVERAL, Parameter(group=_DEVICE)] = None,
    p: Annotated[str | None, Parameter(name="--p", group=_DEVICE)] = None,
    p1: Annotated[str | None, Parameter(name="--p1", group=_DEVICE)] = None,
    p2: Annotated[str | None, Parameter(name="--p2", group=_DEVICE)] = None,
    prevalence: Annotated[str | None, Parameter(group=_DEVICE)] = None,
    matrix: Annotated[str | None, Parameter(group=_DEVICE)] = None,
    arm: Annotated[str | None, Parameter(group=_DEVICE)] = None,
    devices: Annotated[list[str] | None, _SEVERAL, Parameter(group=_DEVICE)] = None,
    weights: Annotated[str | None, Parameter(group=_SAMPLING)] = None,
    weights_are_counts: Annotated[bool, Parameter(group=_SAMPLING, negative=())] = False,
    sampling_weights: Annotated[str | None, Parameter(group=_SAMPLING)] = None,
    strata: Annotated[str | None, Parameter(group=_SAMPLING)] = None,
    clusters: Annotated[str | None, Parameter(group=_SAMPLING)] = None,
    population: Annotated[str | None, Parameter(group=_SAMPLING)] = None,
    by: Annotated[str | None, Parameter(group=_QUESTIONS)] = None,
    test: Annotated[list[str] | None, _SEVERAL, Parameter(group=_QUESTIONS)] = None,
    parallel: Annotated[list[str] | None, _SEVERAL, Parameter(group=_QUESTIONS)] = None,
    contrast: Annotated[list[str] | None, _SEVERAL, Parameter(group=_QUESTIONS)] = None,
    compare: Annotated[list[str] | None, _SEVERAL, Parameter(group=_QUESTIONS)] = None,
    missing: Annotated[list[str] | None, _SEVERAL, Parameter(group=_READING)] = None,
    not_missing: Annotated[list[str] | None, _SEVERAL, Parameter(group=_READING)] = None,
    sheet: Annotated[str | None, Parameter(group=_READING)] = None,
    skip_rows: Annotated[int, Parameter(group=_READING)] = defaults.SKIP_ROWS,
    header_rows: Annotated[int, Parameter(group=_READING)] = defaults.HEADER_ROWS,
    separator: Annotated[str | None, Parameter(group=_READING)] = None,
    decimal: Annotated[str | None, Parameter(group=_READING)] = None,
    encoding: Annotated[str | None, Parameter(group=_READING)] = None,
    output: Annotated[Path | None, Parameter(group=_WRITING)] = None,
    report: Annotated[Path | None, Parameter(group=_WRITING)] = None,
    tables: Annotated[Path | None, Parameter(group=_WRITING)] = None,
) -> None:
    """Fit an ordinal or binary regression to your own randomized-response survey.

    Example: rrbayes fit survey.csv --formula "y ~ age + region" --truthful 2/3 --categories 4

    A device's probabilities may be numbers, fractions, or columns that hold one per row.

    Args:
        file: A CSV, Excel, Parquet, SPSS or Stata file with one row per respondent.
        formula: Such as "y ~ age + C(region)". It runs as code, so never take one from a stranger.
        group: A column, such as school, whose values each get a random intercept. Or add (1 | school).
        levels: The outcome's categories from lowest to highest, such as never,once,often.
        subset: The rows to analyse, such as "age >= 18". It keeps the whole sampling design.
        evasion: Estimate the share who give the lowest answer whatever the device says.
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
        p: Warner: the chance of the sensitive statement. Crosswise or triangular: the innocuous question's
            prevalence. Mangat: the chance that a non-carrier says no.
        p1: Kuk: the share of red cards in the carriers' deck.
        p2: Kuk: that in the others' deck.
        prevalence: Unrelated: the share of yes to the unrelated question.
        matrix: The chances of the answers, one row per truth, such as "0.8,0.2; 0.1,0.9".
        arm: A column that says which device each row used.
        devices: One for each of its labels, such as "1: triangular p=10/12" "2: direct".
        weights: A column that says how many respondents each row of a frequency table stands for.
        weights_are_counts: Confirms it, where they look like sampling weights.
        sampling_weights: A column that says how many of the population each respondent stands for.
        strata: The column of the sampling design's strata.
        clusters: The column of the units drawn at its first stage.
        population: How many such units the stratum has in the population: a column, or one number.
        by: A column for whose values to give the prevalence, with differences.
        test: Terms to test jointly, such as region or "age + region".
        parallel: Terms in which to test one slope for all cuts.
        contrast: Sums of coefficients to estimate, such as "x1 - x2".
        compare: Smaller formulas to test by likelihood ratio, on the same rows. Needs ml.
        missing: Codes that mean no answer, in every column, such as 99,Refused or -8 -9.
        not_missing: Labels to keep that would otherwise mean no answer, such as NA.
        sheet: The Excel sheet, if not the first visible table.
        skip_rows: How many rows lie above the column names.
        header_rows: How many rows the header takes, such as 3 from Qualtrics.
        separator: The character between a text file's cells, or tab, where its rows do not show it.
        decimal: The decimal mark, where the numbers do not show it.
        encoding: Such as cp1252, if not UTF-8 or what the file declares.
        output: Write the estimates to this .csv or .tex file.
        report: Write a report with plots and checks to this .html file.
        tables: Write each of the report's tables to this folder, as CSV and as LaTeX.
    """
    given = {name: value for name, value in locals().items() if name not in ("output", "report", "tables")}
    _check_target("--output", output, (".csv", ".tex"), file)
    _check_target("--report", report, (".html", ".htm"), file)

    _check_target("--tables", tables and tables / "coefficients.csv", (".csv",), file)

    from rrbayes.data.writing import write_together
    from rrbayes.report.survey_settings import SurveySettings
    from rrbayes.survey import display
    from rrbayes.survey import report as page
    from rrbayes.survey.exhibits import ENDINGS

    given["anchors"] = anchors and ",".join(anchors)
    settings = SurveySettings(**given)
    fitted = settings.fit(data := settings.read())
    print(fitted, flush=True)
    shown = {each.name: each for each in fitted.headlines()} | settings.ask(fitted, data)
    for each in shown.values():
        print(f"\n{display.wrapped(each.caption)}\n{display.as_text(each.table)}")
    # All are made before any is written, so that a failure leaves none.
    contents, record = {}, fitted.record()
    if output:
        is_csv = output.suffix.lower() == ".csv"
        contents[output] = (
            display.as_csv(fitted.summary())
            if is_csv
            else fitted.exhibit("coefficients").file(output, record)
        )
    exhibits = fitted.exhibits(by, shown) if report or tables else []
    if report:
        contents[report] = page.html(fitted, file.name, exhibits, record)
    for each in exhibits if tables else []:
        for path in (Path(tables or "", each.name + ending) for ending in ENDINGS if each.kind != "groups"):
            _check_target("--tables", path, ENDINGS, file)
            contents[path] = each.file(path, record)
    write_together(contents)
    for path in filter(None, (output, report, tables)):
        print(f"Wrote {path}")


def _check_target(flag: str, path: Path | None, endings: tuple[str, ...], source: Path) -> None:
    if path is None:
        return
    if path.exists() and source.expanduser().exists() and path.samefile(source.expanduser()):
        raise ValueError(f"{flag} {path} would overwrite the data: choose another name.")
    if path.suffix.lower() not in endings or path.is_dir():
        raise ValueError(f"{flag} is {path}, but must name a file that ends in {' or '.join(endings)}.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ValueError(
            f"{flag} {path} cannot be written, as {folder} is not a folder that you can write to."
        )
