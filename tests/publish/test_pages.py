import subprocess
import sys

import nbformat

from rrbayes.publish import pages
from rrbayes.publish.book import BOOK


def test_the_code_in_the_books_pages_passes_ruff(tmp_path):
    """Ruff does not read MyST, so each page is linted as the notebook that it becomes."""
    executed = [path for path in BOOK.rglob("*.md") if pages.is_executed(path)]
    for path in executed:
        nbformat.write(pages.read(path), tmp_path / f"{path.parent.name}-{path.stem}.ipynb")
    # The cells that compute prose are generated, as single long lines.
    options = [
        "--config",
        BOOK.parent / "pyproject.toml",
        "--ignore",
        "E501,RUF001",
        "--output-format",
        "concise",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "ruff", "check", *options, tmp_path], capture_output=True, text=True
    )
    assert len(executed) > 7
    assert done.returncode == 0, done.stdout
