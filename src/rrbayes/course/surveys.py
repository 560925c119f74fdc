"""The answers of two real surveys, counted from the data sets of R's rr and RRreg."""

import pandas as pd


def nigeria() -> pd.Series:
    """Blair, Imai and Zhou's question on contact with armed groups, by forced response."""
    return pd.Series({"yeses": 831, "asked": 2435})


def minarets() -> pd.DataFrame:
    """Radukic and Musch's. Carriers are told to say yes, and the others with the chance `others`."""
    arms = {"A": (10 / 12, 373, 564), "B": (2 / 12, 398, 692), "direct": (0.0, 158, 365)}
    return pd.DataFrame(arms.values(), pd.Index(arms, name="arm"), ["others", "yeses", "asked"])
