"""Numba's compiler, with a cache that may be damaged or have nowhere to go.

Numba's own cache runs whatever machine code it finds, and raises if it can't write.
"""

import inspect
import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import xxhash
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from lookalike.sealing import seal, unseal

_SOURCES = ("compiling.py", "kernels.py", "simd.py", "tiles.py")
"""All that is compiled into a kernel, besides its own file."""

log = logging.getLogger(__name__)


def kernel(fastmath: bool | set[str]) -> Callable[[Callable[..., Any]], Any]:
    """Like `numba.njit(nogil=True, cache=True)`."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher: Any = numba.njit(nogil=True, fastmath=fastmath)(function)
        try:
            cache: Any = FunctionCache(function)
        except RuntimeError:
            log.warning(
                "The search kernel %r is compiled at each start, since no folder can keep it. "
                "Set NUMBA_CACHE_DIR to a writable one.",
                function.__name__,
            )
        else:
            cache._cache_file = _SealedFiles(Path(cache.cache_path), function)
            dispatcher._cache = cache
        return dispatcher

    return compiled


class _SealedFiles:
    """Stands in for Numba's `IndexDataCacheFile`. A key names a signature and a processor."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._name = folder, function.__name__
        files = [Path(inspect.getfile(function)), *map(Path(__file__).with_name, _SOURCES)]
        sources = b"".join(file.read_bytes() for file in files)
        self._version = f"{numba.__version__}:{xxhash.xxh3_64_hexdigest(sources)}"

    def load(self, key: object) -> Any:
        path = self._path(key)
        with suppress(OSError):
            if data := unseal(self._version + path.name, path.read_bytes()):
                return pickle.loads(data)  # noqa: S301  (as trusted as the .pyc files beside it)
        return None

    def save(self, key: object, compiled: object) -> None:
        path = self._path(key)
        with suppress(OSError):  # A half-written file fails its checksum, like any damage.
            path.write_bytes(seal(self._version + path.name, dumps(compiled)))

    def _path(self, key: object) -> Path:
        return self._folder / f"{self._name}-{xxhash.xxh3_64_hexdigest(repr(key).encode())}.kernel"
