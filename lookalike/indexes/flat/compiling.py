"""This module compiles kernels with Numba, and guards Numba's cache of them.

Numba runs whatever machine code it finds in its cache, notices changes to a kernel's own file only,
and raises if it can't write. So a checksum of the cached files and of the sources lies beside them.
"""

import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
import xxhash
from filelock import FileLock

_SOURCES = ("compiling.py", "kernels.py", "simd.py", "tiles.py")
"""All that is compiled into a kernel, besides its own file."""
_LOCK_SECONDS = 60

log = logging.getLogger(__name__)


def kernel(fastmath: bool | set[str]) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator like `numba.njit(nogil=True, cache=True)`, for calls from Python."""

    def decorate(function: Callable[..., Any]) -> Any:
        jit: Any = partial(numba.njit, nogil=True, fastmath=fastmath)
        files = [Path(inspect.getfile(function)), *map(Path(__file__).with_name, _SOURCES)]
        sources = b"".join(file.read_bytes() for file in files)

        @cache
        def compiled(*types: Any) -> Any:
            try:
                folder = Path(jit(cache=True)(function).stats.cache_path)
                with _verified_cache(folder, function.__name__, sources):
                    return jit(types, cache=True)(function)
            except (RuntimeError, OSError):
                log.warning(
                    "The search kernel %r is compiled at each start, since no folder can keep it. "
                    "Set NUMBA_CACHE_DIR to a writable one.",
                    function.__name__,
                )
                return jit(types)(function)

        by_layout: dict[object, Any] = {}

        def call(*arguments: Any) -> Any:
            if (layout := _layout(arguments)) not in by_layout:
                by_layout[layout] = compiled(*map(numba.typeof, arguments))
            return by_layout[layout](*arguments)

        return call

    return decorate


def _layout(value: object) -> object:
    """Return all that decides a value's Numba type, many times faster than `numba.typeof` does."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return tuple(map(_layout, value)) if isinstance(value, tuple) else type(value)


@contextmanager
def _verified_cache(folder: Path, name: str, sources: bytes) -> Iterator[None]:
    """Delete a kernel's cached files unless their checksum is right, and record it afterwards."""
    pattern, record = f"*.{name}-*.nb[ic]", folder / f"{name}.checksum"

    def checksum() -> bytes:
        cached = (file.name.encode() + file.read_bytes() for file in sorted(folder.glob(pattern)))
        return xxhash.xxh3_64_digest(sources + b"".join(cached))

    with FileLock(folder / f"{name}.lock", timeout=_LOCK_SECONDS):
        recorded = record.read_bytes() if record.exists() else None
        if recorded != checksum():
            for file in folder.glob(pattern):
                file.unlink()
        yield
        if recorded != (latest := checksum()):
            record.write_bytes(latest)
