"""The replication as an article: the values that its template needs, and the PDF that Typst makes of them."""

import io
import json
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import typst

from rrbayes.inference.sources import BOOK
from rrbayes.papers import alternatives, claims, explanations, kept_covariates, questions, verdicts
from rrbayes.papers import mixed as second_paper
from rrbayes.papers import ordinal as first_paper
from rrbayes.report import explaining, figures, record, replication, show, tables
from rrbayes.report.labels import label, replicates_note
from rrbayes.study import fingerprint, performance
from rrbayes.study.run import FULL_REPLICATES, Run

TEMPLATES = BOOK / "_article"
LIBRARIES = ("rrbayes", "numpy", "numba", "pymc", "arviz")
LEADS = ("kept_covariates", "log_sigma", "jags", "ordinary_probit", "ordinary_logit")


def pdf(values: dict[str, Any]) -> bytes:
    """With Typst's own fonts, so that it looks the same on every machine."""
    template, given = TEMPLATES / "article.typ", {"values": json.dumps(values)}
    return typst.compile(str(template), root=str(BOOK), sys_inputs=given, ignore_system_fonts=True)


def values(run: Run) -> dict[str, Any]:
    cells = replication.all_tables(run)
    every, found = (
        pd.concat(cells),
        {"ordinal": claims.ordinal_findings(run), "mixed": claims.mixed_findings(run)},
    )
    ordinary, jags = explaining.ordinary(run), alternatives.jags_record()
    ratios = ordinary.xs("mean / standard error", level="figure")
    hard, six = jags[jags["kind"] == "hard"], cells["ordinal-table6"]
    is_end = six["measure"].isin(["mean", "lower", "upper"])
    halves = {"ends": _published("", six[is_end]), "intervals": _published("", six[~is_end])}
    figures.every_cell(cells)
    drawn = {"cells": _svg()}
    explaining.kept_figure(run)
    drawn["kept"] = _svg()
    others = {"ledger": (explaining.ledger(run), 0), "kept": (explaining.kept(run), 1)}
    others |= {
        "chains": (explaining.chains(), 2),
        "ordinary": (ordinary, 2),
        "left": (explaining.unexplained(run), 2),
    }
    return {
        **_abstracts(run, cells),
        "run": replication.describe(run),
        "note": replicates_note(run.replicates),
        "command": f"rrbayes book --seed {run.seed} --replicates {run.replicates} --method {run.method}",
        "commit": record.commit(),
        "versions": ", ".join(
            f"{name} {version}" for name, version in fingerprint.versions(LIBRARIES).items()
        ),
        "count": len(every),
        "studies": f"{verdicts.STUDIES:,}",
        "tally": tables.tally(every),
        "tallies": {name: tables.tally(each) for name, each in cells.items()},
        "failures": _failures(run),
        "headline": explaining.headline(run),
        "scores": {key: explaining.score(key, run) for key in LEADS},
        "screening": min(run.replicates, kept_covariates.SCREENING),
        "confirming": replicates_note(explanations.outcome("kept_covariates", run)["replicates"]),
        "stopped": f"{(hard['jags_upper'] < hard['upper'] / 2).sum()} of {len(hard)}",
        "samples": kept_covariates.SAMPLES,
        "jags": {kind: int(part["replicate"].nunique()) for kind, part in jags.groupby("kind")},
        "ratios": {name: "{:.1f} and {:.1f}".format(*column) for name, column in ratios.items()},
        "factors": {link: f"{explaining.factor(link, run):.2f}" for link in ("probit", "logit")},
        "alternatives": [
            [tables.LETTERS[each.name], each.what] for each in alternatives.ALTERNATIVES.values()
        ],
        "findings": {paper: [each._asdict() for each in own.values()] for paper, own in found.items()},
        "questions": questions.QUESTIONS,
        "figures": drawn,
        "tables": {name: _published(name, each) for name, each in cells.items()}
        | halves
        | {name: _grid(show.as_text(*each)) for name, each in others.items()},
    }


def _abstracts(run: Run, cells: dict[str, pd.DataFrame]) -> dict[str, str]:
    every = pd.concat(cells)
    counts = every["verdict"].value_counts().reindex(verdicts.VERDICTS, fill_value=0).to_dict()
    counts |= {key: explanations.outcome(key, run)["accounts"] for key in LEADS}
    counts |= {"count": len(every), "tried": len(alternatives.ALTERNATIVES)}
    counts["left"] = (every["explanation"] == explanations.UNEXPLAINED).sum()
    ml = cells["ordinal-table6"].query("estimator == 'ml' and term == 'x1'").set_index("measure")
    english = {"replicates": f"{run.replicates:,}"} | {
        f"{whose}_{measure}": f"{ml[column][measure]:.2f}"
        for whose, column in (("their", "published"), ("our", "replicated"))
        for measure in ("mean", "coverage")
    }
    spanish = {name: text.replace(",", "").replace(".", ",") for name, text in english.items()}
    languages = {"abstract": (english, " (a reduced run)"), "resumen": (spanish, " (una ejecución reducida)")}
    return {
        name: (TEMPLATES / f"{name}.txt")
        .read_text("utf-8")
        .strip()
        .format(**counts, **numbers, reduced=reduced * (run.replicates < FULL_REPLICATES))
        for name, (numbers, reduced) in languages.items()
    }


def _failures(run: Run) -> dict[str, str]:
    arms: list[Any] = [*first_paper.arms(run), *second_paper.arms(run)]
    counts = pd.DataFrame(performance.counts(alternatives.ours(*arm)) for arm in arms)
    totals = counts.groupby(["ml" if e.method == "ml" else "bayes" for _, e in arms])[
        ["failed", "fits"]
    ].sum()
    return {str(name): f"{failed:,.0f} of {fits:,.0f}" for name, (failed, fits) in totals.iterrows()}


def _published(name: str, cells: pd.DataFrame) -> dict[str, Any]:
    digits = 3 if name.startswith("mixed") else 0 if name in explanations.GAINS else 2
    text, _ = tables.beside(tables.in_papers_order(name, cells), digits)
    return _grid(text) | {"key": tables.key_to(cells)}


def _grid(text: pd.DataFrame) -> dict[str, Any]:
    """Rows of text, with the index as leading columns, and the levels of the heading."""
    keys = show.where_changed(text.index.to_frame(index=False).map(label))
    return {
        "labels": [label(name or "") for name in text.index.names],
        "heading": [
            [label(name) for name in text.columns.get_level_values(k)] for k in range(text.columns.nlevels)
        ],
        "rows": pd.concat([keys, text.reset_index(drop=True)], axis=1).to_numpy().tolist(),
    }


def _svg() -> str:
    plt.gcf().savefig(image := io.StringIO(), format="svg", metadata={"Date": None})
    plt.close()
    return image.getvalue()
