"""Writing files, so that none is ever left half-written."""

import errno
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def write_together(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file in full before any takes its place, so that a full disk leaves all as they were."""
    writer = f"{os.getpid()}-{threading.get_ident()}"
    partials = {
        path: path.with_name(f".{path.name[:50]}.{writer}-{k}.partial") for k, path in enumerate(contents)
    }
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
            path.parent.mkdir(parents=True, exist_ok=True)
            partials[path].write_bytes(_encoded(content))
        for path, partial in partials.items():
            partial.replace(path)
    except OSError as error:  # which names the partial file or, on a full disk, none
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for partial in partials.values():
            with suppress(OSError):
                partial.unlink()


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the whole new one, even if this process is killed."""
    write_together({path: content})


def write_if_changed(path: Path, content: str | bytes) -> None:
    """Leave an unchanged file's date alone, which tells Sphinx that it has nothing to redo."""
    if not path.is_file() or path.read_bytes() != _encoded(content):
        write_atomically(path, content)


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
