"""Numba's disk cache, made safe to rely on.

Numba notices an edit to a function's own file only, though a kernel holds constants and helpers from
others. It also stops at a damaged file, a full disk or a read-only one, where compiling would do.
"""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching

from rrbayes.inference import sources

LIBRARIES = ("numba", "llvmlite", "numpy", "scipy")
"""Those that compile a kernel, or compute its constants."""


class _Locator(caching.UserWideCacheLocator):
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        code = sources.imported_by(f"import {function.__module__}")
        self.is_current = not sources.edited(code)
        version = sources.digest(code, sources.versions(LIBRARIES))
        root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("rrbayes"))
        self._folder = root / f"kernels-{version}" / self.get_suitable_cache_subpath(file)

    def get_cache_path(self) -> str:
        return str(self._folder)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> _Locator:
        """Numba's own insists on a folder that it can write to."""
        return cls(function, file)


class _Implementation(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class KernelStore(caching.FunctionCache):
    _impl_class = _Implementation

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        if not self._impl.locator.is_current:
            self.disable()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            try:
                self.flush()
            except OSError:
                self.disable()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # the kernel then lives in memory only
            super().save_overload(signature, result)


def make_room_for_pytensor() -> None:
    """PyMC's compiler cannot even be imported under a read-only home, unless it is given another folder."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (which, unlike Path.home, bears a user without one)
    configured = {"PYTENSOR_FLAGS", "PYTENSORRC"} & set(os.environ) or os.access(
        home / ".pytensorrc", os.R_OK
    )
    if not (configured or os.access(home, os.W_OK) or os.access(home / ".pytensor", os.W_OK)):
        with suppress(OSError):  # with no temporary folder either, only NUTS is lost
            folder = tempfile.mkdtemp(prefix="rrbayes-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={folder}"
