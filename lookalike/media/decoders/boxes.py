"""This module reads the nested boxes that AVIF, JPEG XL and JPEG 2000 files are made of."""

from collections.abc import Iterator

EMPTY = memoryview(b"")


def boxes(data: bytes | memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Yield the type and the body of each box."""
    rest = memoryview(data)
    while len(rest) >= 8:
        size, start = int.from_bytes(rest[:4]) or len(rest), 8
        if size == 1:
            size, start = int.from_bytes(rest[8:16]), 16
        yield bytes(rest[4:8]), rest[start:size]
        rest = rest[max(size, start) :]


def first(data: bytes | memoryview, kind: bytes) -> memoryview:
    return next((body for found, body in boxes(data) if found == kind), EMPTY)
