"""Cached bytes with a checksum, so that a damaged or misplaced value counts as missing."""

import xxhash

_CHECKSUM_BYTES = 8


def seal(key: str, value: bytes) -> bytes:
    seed = xxhash.xxh3_64_intdigest(key.encode())
    return xxhash.xxh3_64_digest(value, seed) + value


def unseal(key: str, sealed: bytes) -> bytes | None:
    """None unless this is what `seal` made for this key."""
    value = sealed[_CHECKSUM_BYTES:]
    return value if seal(key, value) == sealed else None
