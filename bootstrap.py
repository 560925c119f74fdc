"""Create .venv from requirements.lock. The Makefile runs this, with any Python from 3.11 on."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"
UV = "uv==0.14.0"
RATTLER = "py-rattler==0.30.0"

FETCH_PYTHON = """
import asyncio, os, sys
import rattler

async def fetch():
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["python=3.13"], virtual_packages=system)
    await rattler.install(records, sys.argv[1], show_progress=False)

asyncio.run(fetch())
os._exit(0)  # rattler's threads can crash a normal interpreter exit
"""


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=ROOT, env=os.environ | {"UV_SYSTEM_CERTS": "1"})


def interpreter() -> Path:
    """This Python if the lock has wheels for it, and otherwise conda-forge's 3.13."""
    if (3, 12) <= sys.version_info[:2] <= (3, 14):
        return Path(sys.executable)
    print("Fetching Python 3.13 into .tools, as the pinned PyMC needs 3.12 to 3.14", flush=True)
    run(TOOLS / "bin/uv", "pip", "install", "--quiet", "--python", TOOLS / "bin/python", RATTLER)
    run(TOOLS / "bin/python", "-c", FETCH_PYTHON, TOOLS / "python")
    return TOOLS / "python/bin/python"


def main() -> None:
    if not (TOOLS / "bin/uv").exists():
        venv.create(TOOLS, with_pip=True, symlinks=True)
        run(TOOLS / "bin/python", "-m", "pip", "install", "--quiet", UV)
    python = ROOT / ".venv/bin/python"
    if not python.exists():
        run(TOOLS / "bin/uv", "venv", "--quiet", "--clear", "--python", interpreter(), ".venv")
    print("Installing the pinned dependencies into .venv", flush=True)
    install = (TOOLS / "bin/uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python)
    run(*install, "--requirements", "requirements.lock")
    run(*install, "--no-deps", "--no-build-isolation", "--editable", ".")


if __name__ == "__main__":
    main()
