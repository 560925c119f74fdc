"""Create .venv from requirements.lock. The Makefile runs this, with whichever Python it finds."""

import os
import subprocess
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"
VERSION = (ROOT / ".python-version").read_text("utf-8").strip()
UV = "uv==0.14.1"
RATTLER = "py-rattler==0.30.2"

FETCH_PYTHON = """
import asyncio, os, sys
import rattler

async def fetch():
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [f"python={sys.argv[2]}"], virtual_packages=system)
    await rattler.install(records, sys.argv[1], show_progress=False)

asyncio.run(fetch())
os._exit(0)  # rattler's threads can crash a normal interpreter exit
"""


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=ROOT, env=os.environ | {"UV_SYSTEM_CERTS": "1"})


def interpreter() -> Path:
    """An installed Python of the project's version, or else conda-forge's."""
    search = [TOOLS / "bin/uv", "python", "find", "--system", VERSION]
    if found := subprocess.run(search, capture_output=True, text=True, cwd=ROOT).stdout.strip():
        return Path(found)
    print(f"Fetching Python {VERSION} into .tools", flush=True)
    run(TOOLS / "bin/uv", "pip", "install", "--quiet", "--python", TOOLS / "bin/python", RATTLER)
    run(TOOLS / "bin/python", "-c", FETCH_PYTHON, TOOLS / "python", VERSION)
    return TOOLS / "python/bin/python"


def main() -> None:
    if not (TOOLS / "bin/uv").exists():
        venv.create(TOOLS, with_pip=True, symlinks=True)
        run(TOOLS / "bin/python", "-m", "pip", "install", "--quiet", UV)
    python = ROOT / ".venv/bin/python"
    if not (ROOT / f".venv/lib/python{VERSION}").exists():
        run(TOOLS / "bin/uv", "venv", "--quiet", "--clear", "--python", interpreter(), ".venv")
    print("Installing the pinned dependencies into .venv", flush=True)
    install = (TOOLS / "bin/uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python)
    run(*install, "--requirements", "requirements.lock")
    run(*install, "--no-deps", "--no-build-isolation", "--editable", ".")


if __name__ == "__main__":
    main()
