"""The tables and figures of the explanations."""

from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from rrbayes.inference.weighted import WALD_MULTIPLE
from rrbayes.papers import alternatives, explanations, kept_covariates, verdicts
from rrbayes.papers import ordinal as paper
from rrbayes.papers.alternatives import ALTERNATIVES
from rrbayes.report import show, tables
from rrbayes.report.catalogue import ExplanationRun
from rrbayes.report.downloads import Count
from rrbayes.report.labels import label
from rrbayes.study import performance
from rrbayes.study.run import Run


def table_name(name: str) -> str:
    return name.replace("-table", " ").replace("ordinal", "Table").replace("mixed", "Mixed")


def cell_name(cell: str) -> str:
    return ", ".join(map(label, cell.replace(" = ", "=").split(", ")))


def ledger(run: Run, keys: Iterable[str] = ALTERNATIVES) -> pd.DataFrame:
    rows = {}
    for key in keys:
        counts, name = explanations.outcome(key, run), ALTERNATIVES[key].name
        rows[f"({tables.LETTERS[name]}) {name}"] = {
            "accounts for": Count(counts["accounts"], counts["differs"]),
            "spoils": Count(counts["spoils"], counts["reproduced"]),
            "replicates": counts["replicates"],
            "failed fits": Count(counts["failed"], counts["fits"]),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("alternative")


def show_ledger(run: Run) -> None:
    links = [tables.link("open", ExplanationRun(key, run)) for key in ALTERNATIVES]
    caption = "What each alternative would do, among the differing and the reproduced cells that it changes."
    caption += " Each has its own number of replicates. That of our reading follows."
    show.table(ledger(run), caption, replicates=run.replicates, links=links)


def show_cells(key: str, run: Run, cells: pd.DataFrame, caption: str) -> None:
    """Some of `explanations.under`."""
    if cells.empty:
        show.say(f"{caption.removesuffix('.')}: none.")
        return
    columns = {
        "published": "paper",
        "replicated": "ours",
        "replicated_other": "then",
        "low_other": "from",
        "high_other": "to",
    }
    table = (
        cells[list(columns)]
        .rename(columns=columns)
        .assign(
            accounts=np.select([cells["accounts"], cells["verdict_other"] != "differs"], ["yes", "no*"], "no")
        )
    )
    table = table.rename(index=table_name, level="table").rename(index=cell_name, level="cell")
    caption += " “Then” is the figure under this alternative, followed by its range."
    if (table["accounts"] == "no*").any():
        caption += " * In range, but it fails a further test."
    if not (cells["verdict"] == "differs").any():
        table = table.drop(columns="accounts")
    show.table(table, caption, replicates=int(explanations.outcome(key, run)["replicates"]))


def score(key: str, run: Run) -> str:
    """Such as "accounts for 3 of the 17 differing cells that it changes, and would spoil 2 of 40 ..."."""
    counts = explanations.outcome(key, run)
    return (
        f"accounts for {counts['accounts']} of the {counts['differs']} differing cells that it changes, and "
        f"would spoil {counts['spoils']} of the {counts['reproduced']} reproduced ones"
    )


def ordinary(run: Run) -> pd.DataFrame:
    """Table 6's ML row beside correct ML and the two ordinary fits."""
    published = verdicts.published("ordinal-table6").query("estimator == 'ml'").set_index("term")
    largest, ml = paper.table6_scenario(run), paper.study.Estimator(method="ml")
    columns = {"paper": published[["mean", "length", "coverage"]]}
    sources: dict[str, Any] = {"correct ML": alternatives.ours}
    sources |= {
        ALTERNATIVES[key].name: ALTERNATIVES[key].fits for key in ("ordinary_probit", "ordinary_logit")
    }
    for name, fits in sources.items():
        means = {
            term: pd.DataFrame(performance.scores(rows)).mean()
            for term, rows in fits(largest, ml).groupby("term")
        }
        columns[name] = pd.DataFrame(means).T[["mean", "length", "coverage"]]
    ratio = "mean / standard error"
    return pd.DataFrame(
        {
            name: each.assign(**{ratio: each["mean"] / each["length"] * 2 * WALD_MULTIPLE}).stack()
            for name, each in columns.items()
        }
    ).rename_axis(["slope", "figure"])


def factor(link: str, run: Run) -> float:
    estimator = paper.study.Estimator(method="ml", mistake=f"ordinary_{link}")
    return alternatives.fitted_factor(alternatives.ours(paper.table6_scenario(run), estimator))


def _open_scenarios(run: Run) -> list[paper.study.Scenario]:
    return [each for each in paper.scenarios(run) if not paper.is_reconstructed(each)]


def kept(run: Run) -> pd.DataFrame:
    """For each scenario, how the samples' lengths spread, and how the chosen sample then does."""
    cells, rows = explanations.under("kept_covariates", run), {}
    for scenario in _open_scenarios(run):
        lengths, design = kept_covariates.search(scenario).lengths, paper.design(scenario)
        own = cells[cells["designs"].map((design,).__eq__)]
        # The screening's own error is taken out of the spread.
        spread = (
            np.sqrt(max(0, lengths["mean"].var() - (lengths["sem"] ** 2).mean())) / lengths["mean"].mean()
        )
        rows[design] = {
            "spread (%)": 100 * spread,
            "as short": Count(int((lengths["mean"] <= paper.published_length(scenario)).sum()), len(lengths)),
            "chosen": kept_covariates.search(scenario).chosen,
            "cells in range": Count(int((own["verdict_other"] != "differs").sum()), len(own)),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["p", "J", "n"])


def kept_figure(run: Run) -> None:
    _, ax = plt.subplots(figsize=(7, 3))
    scenarios, jitter = _open_scenarios(run), np.random.default_rng(0)
    for row, scenario in enumerate(scenarios):
        lengths = kept_covariates.search(scenario).lengths["mean"]
        usual = performance.estimates(alternatives.ours(scenario, paper.estimators(run)[0]))["length"].value
        names = ("a kept sample", "published") if row == 0 else (None, None)
        ax.plot(
            lengths / usual,
            row + jitter.uniform(-0.2, 0.2, len(lengths)),
            ".",
            c="C0",
            alpha=0.6,
            label=names[0],
        )
        ax.plot(paper.published_length(scenario) / usual, row, "|", c="C3", ms=22, mew=2.5, label=names[1])
    ax.axvline(1, c="0.4", ls="--", lw=1, label="covariates redrawn")
    ax.set_yticks(range(len(scenarios)), map(paper.label, scenarios))
    ax.set(
        xlabel="Interval length under the normal prior, relative to ours", ylim=(len(scenarios) - 0.5, -0.5)
    )
    ax.figure.legend(loc="outside upper center", ncols=3, markerscale=0.7)


def chains() -> pd.DataFrame:
    """The recorded study by the fast engine, and with JAGS's fits in place, beside the paper."""
    published = verdicts.published("ordinal-table2").query("n == 125").set_index("prior")
    smallest, rows = paper.scenarios(Run())[0], {}
    for prior, record in alternatives.jags_record().groupby("prior", sort=False):
        swapped = ALTERNATIVES["jags"].fits(smallest, paper.study.Estimator(prior=prior))
        ours, theirs = performance.estimates(record), performance.estimates(swapped)
        for measure in paper.MEASURES:
            rows[prior, measure] = {
                "paper": published.loc[prior, measure],
                "fast engine": ours[measure],
                "with JAGS": theirs[measure],
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["prior", "measure"])


def chains_figure() -> None:
    record = alternatives.jags_record().dropna(subset="kind")
    _, axes = plt.subplots(1, record["prior"].nunique(), figsize=(7, 2.9), sharex=True, sharey=True)
    for ax, (prior, rows) in zip(axes, record.groupby("prior", sort=False), strict=True):
        for name, part in rows.groupby(rows["jags_r_hat"] > 1.1):
            style = (
                {"c": "C3", "marker": "x", "label": "R-hat above 1.1"}
                if name
                else {"c": "C0", "marker": ".", "label": "JAGS's chains agree"}
            )
            ax.plot(part["upper"], part["jags_upper"], ls="", ms=5, **style)
        ax.axline((10, 10), (100, 100), c="0.5", lw=0.8, zorder=0)
        ax.set(xscale="log", yscale="log", title=label(prior), xlabel="Upper end, fast engine")
    axes[0].set(ylabel="Upper end, JAGS")
    axes[0].figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)


def headline(run: Run) -> str:
    """How many cells differ, and what accounts for the most."""
    cells = explanations.differing(run)
    if cells.empty:
        return "No cell differs in this build, so there is nothing to account for."
    best = cells["explanation"].str.partition("; ")[0]
    left, costly = (best == explanations.UNEXPLAINED).sum(), best.str.endswith(explanations.COSTLY).sum()
    counts = {ALTERNATIVES[key].name: explanations.outcome(key, run) for key in explanations.ranked(run)[:3]}
    leading = ", ".join(
        f"{name} ({each['accounts']} accounted for, {each['spoils']} spoilt)"
        for name, each in counts.items()
        if each["accounts"] > each["spoils"]
    )
    return (
        f"Of the {len(cells)} that differ, our {len(ALTERNATIVES)} alternatives account for "
        f"{len(cells) - left}, and leave {left} unexplained."
        + f" For {costly} of those accounted for, the only candidates spoil more cells than they mend."
        * bool(costly)
        + f" The best are: {leading}." * bool(leading)
    )


def unexplained(run: Run) -> pd.DataFrame:
    cells = explanations.differing(run)
    cells = cells[cells["explanation"] == explanations.UNEXPLAINED]
    table = pd.DataFrame(
        {
            "paper": cells["published"],
            "ours": list(map(performance.Estimate, cells["replicated"], cells["mcse"], strict=True)),
        }
    )
    table = table.assign(**{"from": cells["low"], "to": cells["high"]})
    return table.rename(index=table_name, level="table").rename(index=cell_name, level="cell")
