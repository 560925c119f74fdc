"""Surveys with groups, as arguments of `fit_ordinal`: public ones, and simulated ones of any difficulty."""

import numpy as np
import pandas as pd

from rrbayes import Device


def public(folder):
    """The models under "Groups" in the README of the R packages' data sets."""
    names = ("ordinal_wine", "ordinal_soup", "ordinal_soup_scrambled", "glmmrr_mturk")
    wine, soup, scrambled, turk = (pd.read_csv(folder / f"{name}.csv") for name in names)
    turk = turk.query("dicegame == 2 and Question != 'cheating dice game'")
    arms = {
        name: Device.crosswise(rows.RRp1) if name == "Crosswise" else Device.unrelated(rows.RRp1, rows.RRp2)
        for name, rows in turk.groupby("RRmodel")
    }
    cases = {
        "Wine": ("rating ~ temp + contact + (1 | judge)", wine, Device.direct(), "logit"),
        "Wine, probit": ("rating ~ temp + contact + (1 | judge)", wine, Device.direct(), "probit"),
        "Soup": ("SURENESS ~ PROD + C(DAY) + (1 | RESP)", soup, Device.direct(), "logit"),
        "Soup, scrambled": (
            "answer ~ PROD + C(DAY) + (1 | RESP)",
            scrambled,
            Device.forced(0.75, 6),
            "logit",
        ),
        "Mechanical Turk": (
            "RR_response ~ C(RRmodel, contr.treatment('DQ')) + Question + (1 | id)",
            turk,
            Device.by_label(turk.RRmodel, arms),
            "logit",
        ),
    }
    return {
        name: dict(zip(("formula", "data", "device", "link"), case, strict=True))
        for name, case in cases.items()
    }


def simulated(rows, groups, sd, slopes=(0.5,), cuts=(0.5,), truthful=2 / 3, link="probit", seed=0):
    """A pair of `truthful` chances is a range, from which each row draws its own device."""
    rng = np.random.default_rng(seed)
    x, group = rng.normal(size=(rows, len(slopes))), rng.integers(groups, size=rows)
    noise = rng.normal(size=rows) if link == "probit" else rng.logistic(size=rows)
    truths = np.searchsorted(cuts, x @ np.array(slopes) + sd * rng.normal(size=groups)[group] + noise)
    device = Device.forced(rng.uniform(*truthful, rows) if np.ndim(truthful) else truthful, len(cuts) + 1)
    data = pd.DataFrame(x).add_prefix("x").assign(y=device.respond(truths, rng), group=group)
    return {"formula": "y ~ . + (1 | group)", "data": data, "device": device, "link": link}


HARD = {
    "Two modes in a group": {"rows": 1200, "groups": 300, "sd": 2, "cuts": (4,), "link": "logit"},
    "Four groups": {"rows": 400, "groups": 4, "sd": 0.7, "cuts": (-0.5, 0.8)},
    "No variance": {"rows": 500, "groups": 25, "sd": 0, "slopes": (0.4, 0)},
    "Pairs, weak device": {"rows": 300, "groups": 150, "sd": 0.8, "truthful": 0.4},
    "Groups of one mind": {"rows": 400, "groups": 50, "sd": 4, "cuts": (-2, 0, 2), "truthful": 0.8},
    "Eight terms": {"rows": 600, "groups": 40, "sd": 0.5, "slopes": (0.6, 0.2, -0.1, 0, 0, 0, 0, 0)},
}
