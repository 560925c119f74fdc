"""Run the benchmarks, print their tables and save them as CSV files."""

import argparse
import os
import sys
import time
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[2]
NAMES = (
    "ordinal",
    "interface",
    "other_inputs",
    "mixed",
    "groups",
    "large_ml",
    "nigeria",
    "nhanes",
    "scaling",
    "questions",
    "jags",
    "jags_tails",
    "study",
    "commands",
    "features",
    "weak_data",
    "calibration",
    "field_calibration",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all if none is given")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="only check that the scripts run")
    mode.add_argument("--record", action="store_true", help="replace the figures in the manual")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no benchmark is called {', '.join(unknown)}: choose from {', '.join(NAMES)}")

    # Every engine and peer gets one core. This must precede the import of NumPy.
    os.environ.update(RRBAYES_JOBS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    sys.path[0] = str(ROOT / "tests")  # in place of this folder, whose ordinal.py would hide tests/ordinal
    from benchmarks import machine
    from benchmarks.measuring import Skipped

    folder = ROOT / ("book/manual/benchmarks" if options.record else "build/benchmarks")
    folder.mkdir(parents=True, exist_ok=True)

    def report(tables):
        for name, table in tables.items():
            print(f"\n{table.to_string(index=False, max_rows=60)}", flush=True)
            table.to_csv(folder / f"{name}.csv", index=False)

    report({"machine": machine.describe(options.quick)})
    for name in options.names or NAMES:
        module, start = import_module(f"benchmarks.{name}"), time.perf_counter()
        print(f"\n== {name}: {module.__doc__}", flush=True)
        try:
            report(module.run(options.quick))
            print(f"\n({time.perf_counter() - start:.0f} s)")
        except Skipped as reason:
            print(f"Skipped: {reason}")
    print(f"\nThe tables are in {folder}")


if __name__ == "__main__":
    main()
