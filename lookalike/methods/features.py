"""These functions check a method's features, and convert them to bytes and back."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from lookalike.arrays import Array, Mask
from lookalike.errors import (
    InvalidInputError,
    MethodError,
    NothingToDescribeError,
    UnavailableError,
)
from lookalike.indexes import FeatureBatch, Index, MemoryLog
from lookalike.methods.base import NO_OPTIONS, Locates, Method, Options, ReadsText
from lookalike.methods.probing import blaming
from lookalike.methods.transcript import Transcript
from lookalike.pictures import Bitmap, Selection


def describe(method: Method, picture: Bitmap, options: Options = NO_OPTIONS) -> Array:
    return _checked(method, lambda: method.describe_with(picture, options))


def describe_query(
    method: Method,
    read: Callable[[Selection, int], Bitmap],
    selection: Selection,
    options: Options = NO_OPTIONS,
) -> Array:
    """Describe a selection of a picture. A method that locates also sees what surrounds it."""
    _refuse_download(method)
    if isinstance(method, Locates):
        return _checked(method, lambda: method.describe_query(read, selection))
    return describe(method, read(selection, method.side), options)


def describe_text(method: Method, text: str) -> Array:
    if not isinstance(method, ReadsText):
        raise InvalidInputError(f"The method {method.name} searches by picture, not by words.")
    _refuse_download(method)
    return _checked(method, lambda: method.describe_text(text))


def _refuse_download(method: Method) -> None:
    """Keep a query from fetching a model that only the owner may ask for, by turning it on."""
    if method.awaits_download:
        raise UnavailableError(
            f"The model of the method {method.name} hasn't been downloaded to this machine. "
            "Download it on the collection's admin page."
        )


def _checked(method: Method, compute: Callable[[], ArrayLike]) -> Array:
    with blaming(method.name), np.errstate(over="ignore"):
        given = np.asarray(compute())
        is_finite = np.isfinite(given).all()
        features: Array = given.astype(method.dtype, copy=False)
    has_rows = len(method.shape) > 1
    if has_rows and not features.size:
        raise NothingToDescribeError(f"The method {method.name} finds nothing in this picture.")
    if features.shape[has_rows:] != method.shape[has_rows:]:
        raise MethodError(
            f"The method {method.name} gave features of shape {features.shape}, not {method.shape}."
        )
    if not (is_finite and np.isfinite(features).all()):
        raise MethodError(f"The method {method.name} gave a number that isn't finite.")
    return features


def from_bytes(method: Method, stored: Sequence[bytes | None]) -> tuple[Mask, FeatureBatch]:
    """Return which of the stored values hold sound features, and those features."""
    width = method.shape[-1]
    row_bytes = width * np.dtype(method.dtype).itemsize
    sizes = np.array([len(data or b"") for data in stored], int)
    if len(method.shape) == 1:
        is_sound = sizes == row_bytes
        joined = b"".join(data for data in stored if data and len(data) == row_bytes)
        vectors = np.frombuffer(joined, method.dtype).reshape(-1, width)
        is_sound[is_sound.copy()] = is_finite = np.isfinite(vectors).all(axis=1)
        return is_sound, vectors[is_finite]
    is_sound, batch = (sizes > 0) & (sizes % row_bytes == 0), []
    for at in np.flatnonzero(is_sound).tolist():
        rows = np.frombuffer(stored[at] or b"", method.dtype).reshape(-1, width)
        is_sound[at] = (
            np.isfinite(rows).all()
            if method.ranks
            else Transcript.from_bytes(rows.tobytes()).lines != ()
        )
        batch += [rows] if is_sound[at] else []
    return is_sound, batch


def index_of(method: Method, features: FeatureBatch) -> Index:
    """Build an index outside any catalogue. Its ids count from 1, so ties go to the earlier."""
    return method.index().snapshot(MemoryLog(features), len(features))
