"""The book's tables of published beside replicated cells, and of experiments."""

from collections.abc import Callable, Mapping
from html import escape
from string import ascii_lowercase
from typing import Any

import pandas as pd

from rrbayes.papers import claims, explanations, verdicts
from rrbayes.papers import mixed as second_paper
from rrbayes.papers import ordinal as first_paper
from rrbayes.papers.alternatives import ALTERNATIVES
from rrbayes.papers.experiments import Arm, Experiment
from rrbayes.report import replication, show
from rrbayes.report.catalogue import BookRun, NotebookRun
from rrbayes.report.labels import label
from rrbayes.study import mixed, ordinal, performance
from rrbayes.study.performance import Estimate
from rrbayes.study.results import Results
from rrbayes.study.run import Run

MARKS = {"reproduced": "✓", "inconclusive": "?", "differs": "✗", "reconstructed": "†"}

LETTERS = {each.name: letter for each, letter in zip(ALTERNATIVES.values(), ascii_lowercase, strict=False)}
LETTERS[explanations.UNEXPLAINED] = "u"

type Sources = Callable[[dict[str, Any]], list[NotebookRun]]


def link(text: str, notebook: BookRun) -> str:
    """From a page one folder down."""
    return f'<a href="../{notebook.page}.html" title="The notebook behind this row">{escape(text)}</a>'


def figure(cell: Any, digits: int) -> str:
    """A large figure, which has a large error, goes without decimals."""
    if pd.isna(cell.replicated):
        return "–"
    places = min(digits + (cell.measure == "coverage"), 0 if cell.mcse >= 10 else 1 if cell.mcse >= 1 else 9)
    return f"{Estimate(cell.replicated, cell.mcse):z.{places}f}"


def letters(explanation: str) -> str:
    """Of the best two."""
    return ",".join(LETTERS[name.partition(" (")[0]] for name in explanation.split("; ")[:2])


def key_to(cells: pd.DataFrame) -> str:
    used = {letter for each in cells.get("explanation", ()) if each for letter in letters(each).split(",")}
    key = "; ".join(f"{letter}, {name}" for name, letter in LETTERS.items() if letter in used)
    return f" What accounts for a difference: {key}." if key else ""


def beside(cells: pd.DataFrame, digits: int, sources: Sources | None = None) -> list[pd.DataFrame]:
    """As plain text, and as markup."""
    keys = list(cells.columns[: list(cells.columns).index("measure")])
    text, html = [], []
    for key, row in cells.groupby(keys, sort=False):
        plain, marked = {}, {}
        for cell in row.itertuples():
            measure = label(cell.measure)
            ours = f"{MARKS[cell.verdict]} {figure(cell, digits)}"
            causes = getattr(cell, "explanation", "")
            plain[measure, "paper"] = marked[measure, "paper"] = f"{cell.published:.{digits}f}".replace(
                "-", "−"
            )
            plain[measure, "ours"] = f"{ours} ({letters(causes)})" if causes else ours
            marked[measure, "ours"] = f'<span class="rr-{cell.verdict}" title="{cell.verdict}">{ours}</span>'
            if causes:
                note = (
                    f'<a href="../findings/explanations.html" title="{escape(causes)}">{letters(causes)}</a>'
                )
                marked[measure, "ours"] += f"<sup> {note}</sup>"
        if sources:
            runs = sources(dict(zip(keys, key, strict=True)))
            marked["", "run"] = " ".join(
                link("AB"[k] if runs[1:] else "open", each) for k, each in enumerate(runs)
            )
        text.append(plain)
        html.append(marked)
    index = pd.MultiIndex.from_frame(cells[keys].drop_duplicates())
    return [pd.DataFrame(rows, index, pd.MultiIndex.from_tuples(rows[0])) for rows in (text, html)]


def in_papers_order(name: str, cells: pd.DataFrame) -> pd.DataFrame:
    """The gains' rows go by design, then by prior."""
    return cells[[*cells.columns[1:3], "prior", *cells.columns[3:]]] if name in explanations.GAINS else cells


def side_by_side(
    cells: pd.DataFrame,
    caption: str,
    replicates: int,
    digits: int = 2,
    sources: Sources | None = None,
    name: str | None = None,
) -> None:
    """A row per key, as in the papers, with each measure's published value, ours, and the verdict."""
    if cells.empty:
        show.say("These parameters are not the paper's, so there is no published value and no verdict.")
        return
    frames = beside(cells, digits, sources)
    legend = ", ".join(
        f"{mark} {verdict}" for verdict, mark in MARKS.items() if verdict in set(cells["verdict"])
    )
    caption = f"{caption} Ours is given ± its Monte Carlo standard error: {legend}.{key_to(cells)}"
    show.rich_table(frames[0], frames[1], replication.for_export(cells), caption, replicates, name)


def ordinal_table(number: int, cells: pd.DataFrame, run: Run, caption: str) -> None:
    def fit(p: int, categories: int, n: int, prior: str) -> NotebookRun:
        scenario = first_paper.scenario(p, categories, n, run)
        return NotebookRun("fit", scenario, ordinal.Estimator(prior=prior, method=run.method))

    def sources(key: dict[str, Any]) -> list[NotebookRun]:
        if number == 2:
            return [fit(*key.values())]
        if number == 6:
            scenario = first_paper.table6_scenario(run)
            return [NotebookRun("mle_comparison", scenario, ordinal.Comparison(method=run.method))]
        factor, *levels = first_paper.CONTRASTS[number]
        sides = [key | {factor: level} for level in levels]
        return [
            fit(s["p"], s["J"], first_paper.sample_size(s["p"], s["J"], s["sample"]), s["prior"])
            for s in sides
        ]

    cells = in_papers_order(f"ordinal-table{number}", cells)
    parts = (
        [cells]
        if number != 6
        else [cells[cells["measure"].isin(m)] for m in (("mean", "lower", "upper"), ("length", "coverage"))]
    )
    digits = 0 if number in first_paper.CONTRASTS else 2
    for part, words in zip(parts, (caption, "Continued."), strict=False):
        side_by_side(
            part, f"Table {number}. {words}", run.replicates, digits, sources, f"ordinal-table{number}"
        )


def mixed_table(number: int, cells: pd.DataFrame, run: Run, caption: str) -> None:
    def sources(key: dict[str, Any]) -> list[NotebookRun]:
        effects = list(second_paper.TABLES)[number - 1]
        scenario = mixed.Scenario(groups=key["groups"], size=key["size"], effects=effects, **run.shared)
        return [
            NotebookRun(
                "fit", scenario, mixed.Estimator(method="ml" if key["estimator"] == "ml" else run.method)
            )
        ]

    side_by_side(cells, f"Table {number}. {caption}", run.replicates, 3, sources, f"mixed-table{number}")


def experiment(
    arms: Experiment, measures: list[str], caption: str, term: str | None = None, digits: int = 2
) -> None:
    """Each arm's performance and failed fits, linked to its notebook."""
    rows = {}
    for name, arm in arms.items():
        found = arm.estimates(term)
        rows[name] = {measure: found[measure] for measure in measures} | {"failed": _failed(arm)}
    frame = pd.DataFrame.from_dict(rows, orient="index")
    links = [link("open", NotebookRun("fit", *arm, "experiment", name)) for name, arm in arms.items()]
    replicates = next(iter(arms.values())).scenario.replicates
    show.table(frame, f"{caption} Each ± is a Monte Carlo standard error.", digits, replicates, links)


def study(results: Results, caption: str, replicates: int) -> None:
    """The main measures of a `simulate`, without the labels that all its rows share."""
    table, keys = results.performance(), [*results.varying, "method", "term"]
    keys = [name for name in keys if table[name].nunique() > 1] or ["method"]
    counts = table[table["measure"] == "coverage"].melt(keys, ["failed", "fits"], "measure", "_count")
    counts = counts.rename(columns={"_count": "value"}).assign(mcse=0.0)
    cells = pd.concat([table, counts]).set_index([*keys, "measure"])[["value", "mcse"]]
    show.measures(cells, ["bias", "mse", "length", "coverage"], caption, replicates, digits=3)


def tally(cells: pd.DataFrame) -> str:
    """Such as "70 reproduced, 3 inconclusive, 2 differ"."""
    counts = cells["verdict"].value_counts()
    wording = {"differs": "different"}
    return ", ".join(f"{counts[v]} {wording.get(v, v)}" for v in verdicts.VERDICTS if v in counts)


def findings(found: Mapping[str, claims.Finding]) -> str:
    """Markdown for the first page: each claim, its verdict, the evidence and a link."""
    return "\n\n".join(
        f"**{finding.claim}** {{bdg-{_badge(finding.verdict)}}}`{finding.verdict}`\n"
        f": {finding.evidence} [Details](#{finding.label})"
        for finding in found.values()
    )


def _badge(verdict: str) -> str:
    return {"supported": "success-line", "not supported": "danger-line"}.get(verdict, "secondary-line")


def _failed(arm: Arm) -> int:
    return int(performance.counts(arm.fits())["failed"])
