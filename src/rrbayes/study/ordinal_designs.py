"""The eight designs of the ordinal paper's Table 1, by their covariates and categories."""

SLOPES = {1: (10,), 2: (10, 5)}
THRESHOLDS = {(1, 3): (3.7, 6.2), (1, 4): (2.6, 5.0, 6.7), (2, 3): (10.2, 13.5), (2, 4): (9.6, 11.8, 13.5)}
SMALL_N = {(1, 3): 125, (1, 4): 150, (2, 3): 150, (2, 4): 175}
SAMPLES = {"small": 1, "large": 3}
"""Times the small n."""

DESIGNS = {
    (times * n, SLOPES[p], THRESHOLDS[p, categories])
    for (p, categories), n in SMALL_N.items()
    for times in SAMPLES.values()
}
