"""These functions try out and call methods, whose code may be anybody's."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from lookalike.errors import LookalikeError, MethodError
from lookalike.pictures import Bitmap


@contextmanager
def blaming(method_name: str) -> Iterator[None]:
    try:
        yield
    except (LookalikeError, MemoryError):
        raise
    except Exception as error:
        raise MethodError(f"The method {method_name} failed: {error!r}") from error


def probe_picture(side: int) -> Bitmap:
    """Draw coloured squares on a plain ground, in which most methods find something."""
    squares = np.random.default_rng(0).integers(0, 200, (6, 10, 3), np.uint8)
    framed = np.pad(squares, [(1, 1), (1, 1), (0, 0)], constant_values=255)
    size = side, max(2 * side // 3, 1)
    rgb = cv2.resize(framed, size, interpolation=cv2.INTER_NEAREST)
    return Bitmap(np.asarray(rgb, np.uint8), full_size=size)
