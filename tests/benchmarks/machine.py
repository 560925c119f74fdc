"""The hardware and versions that the figures belong to."""

import os
import platform
import shutil
import subprocess
from datetime import date
from importlib.metadata import version

import pandas as pd
import psutil
from llvmlite.binding import get_host_cpu_name

PACKAGES = ("rrbayes", "numpy", "numba", "pymc", "nutpie", "statsmodels")
R_VERSIONS = """cat("R", format(getRversion()))
for (p in c("lme4", "ordinal"))
  if (nzchar(system.file(package = p))) cat(",", p, format(packageVersion(p)))"""


def describe(quick):
    facts = {
        "Date": date.today().isoformat(),
        "Run": "quick check, not a measurement" if quick else "full",
        "Processor": f"{platform.machine()} ({get_host_cpu_name()}), {os.cpu_count()} cores",
        "Memory": f"{psutil.virtual_memory().total / 2**30:.0f} GB",
        "System": platform.system(),
        "Python": ", ".join([platform.python_version(), *(f"{name} {version(name)}" for name in PACKAGES)]),
    }
    if shutil.which("Rscript"):
        facts["R"] = subprocess.check_output(["Rscript", "-e", R_VERSIONS], text=True)
    if shutil.which("jags"):
        facts["JAGS"] = subprocess.check_output(["jags"], input="exit\n", text=True).split()[3]
    return pd.DataFrame(facts.items(), columns=["Item", "Value"])
