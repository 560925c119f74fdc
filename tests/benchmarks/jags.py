"""The paper's own route: JAGS, 3 chains of 10,000 with 5,000 of burn-in, thinned by 5."""

import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.measuring import Skipped, speeds, time_sampler
from ordinal.examples import errors, reference_cases, slopes_of

from rrbayes.inference.estimates import Posterior
from rrbayes.ordinal import posterior

FILES = ("p1-J3-n125-typical.csv", "p1-J3-n125-hard2.csv")
CHAINS = (1, 2, 3)
SCRIPT = """model in ordinal.bug
data in data.R
compile, nchains(3)
{starts}
initialize
update {half}
monitor slope, thin(5)
update {half}
coda slope
exit
"""


def run(quick):
    if not shutil.which("jags"):
        raise Skipped("JAGS is not installed (Debian's jags).")
    rows = []
    for data, prior, exact in reference_cases():
        if prior.family == "normal" and exact.file.iloc[0] in FILES:
            ours, (fast, *_) = time_sampler(posterior.sample_for_study, [data] * 50, prior, slopes_of(data))
            theirs, slow = _jags(data, prior.anchors, 200 if quick else 10_000)
            ends = {
                f"{name}: worst end": f"{errors(drawn, exact)[['lower', 'upper']].abs().max(axis=None):.3f}"
                for name, drawn in (("bayes", fast), ("JAGS", slow))
            }
            rows.append({"Data": Path(exact.file.iloc[0]).stem, **speeds(ours, theirs, peer="JAGS"), **ends})
    return {"jags": pd.DataFrame(rows)}


def _jags(data, anchors, iterations):
    x = data.x[:, 0]
    given = {"x": (x - x.mean()) / x.std(ddof=1), "y": data.chances.argmax(axis=1) + 1, "anchors": anchors}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(Path(__file__).with_name("ordinal.bug"), folder)
        (folder / "data.R").write_text(_dump({**given, "g": [2 / 3]}))
        for chain in CHAINS:
            start = {"intercept": [np.mean(anchors)], "slope": [0], "sigma": [chain], ".RNG.seed": [chain]}
            (folder / f"start{chain}.R").write_text(
                _dump(start) + '".RNG.name" <- "base::Mersenne-Twister"\n'
            )
        starts = "\n".join(f"parameters in start{chain}.R, chain({chain})" for chain in CHAINS)
        (folder / "script").write_text(SCRIPT.format(starts=starts, half=iterations // 2))
        before = _children_seconds()
        subprocess.run(["jags", "script"], cwd=folder, stdout=subprocess.DEVNULL, check=True)
        seconds = _children_seconds() - before
        draws = np.concatenate([np.loadtxt(folder / f"CODAchain{chain}.txt")[:, 1] for chain in CHAINS])
    return seconds, Posterior(
        draws[None] / x.std(ddof=1), np.full(len(draws), 1 / len(draws)), np.array([2]), {}
    )


def _dump(vectors):
    return "".join(f'"{name}" <- c({", ".join(map(str, values))})\n' for name, values in vectors.items())


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
