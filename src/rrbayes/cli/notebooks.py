"""The `rrbayes notebooks` command."""

from pathlib import Path


def notebooks(folder: Path = Path("notebooks"), /, *, refresh: bool = False) -> None:
    """Copy the notebooks out for editing. A file that you have saved is never replaced.

    Parameters
    ----------
    folder
        Where to put them.
    refresh
        Accept a folder that has copies: add those that it lacks, and renew those that you never saved.
    """
    from rrbayes.publish import copies

    if not refresh:
        print(*copies.copy_notebooks(folder), sep="\n")
        return
    for path in copies.refresh_notebooks(folder):
        print(f"Kept your {path}, though its original has changed. Move it away to get the new one.")
