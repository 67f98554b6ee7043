"""This module caches features in Redis. Losing them costs only time, so failures are swallowed."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import xxhash

from lookalike.storage.redis_tls import with_certificate_checks

if TYPE_CHECKING:
    from redis import Redis

_PREFIX = "lookalike:features:"
_HITS, _MISSES = "lookalike:cache:hits", "lookalike:cache:misses"
# With a time to live, `volatile-lru` can evict these and leave the job queue alone.
_LIFETIME_SECONDS = 30 * 24 * 3600
_TIMEOUT_SECONDS = 0.4
_RETRY_AFTER_SECONDS = 10
_CHECKSUM_BYTES = 8

log = logging.getLogger(__name__)


def connect_to_redis(url: str) -> "Redis":
    """Return a client that gives up quickly on a server that is down or frozen."""
    from redis import Redis, backoff, retry  # noqa: PLC0415  (slow to import, and optional)

    return Redis.from_url(
        with_certificate_checks(url),
        socket_timeout=_TIMEOUT_SECONDS,
        socket_connect_timeout=_TIMEOUT_SECONDS,
        retry=retry.Retry(backoff.NoBackoff(), 0),
    )


def _with_checksum(key: str, value: bytes) -> bytes:
    """Put a checksum before a value, so that a damaged or misplaced one counts as missing."""
    return xxhash.xxh3_64_digest(value, xxhash.xxh3_64_intdigest(key.encode())) + value


@dataclass(frozen=True)
class CacheCounts:
    hits: int
    misses: int


class FeatureCache:
    def __init__(self, url: str | None) -> None:
        self._redis = connect_to_redis(url) if url else None
        self._retry_at = 0.0

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        if not keys:
            return {}
        values = self._run(lambda pipe: pipe.mget([_PREFIX + key for key in keys]))
        if values is None:
            return {}
        found = {
            key: vector
            for key, stored in zip(keys, values[0], strict=True)
            if stored is not None
            and stored == _with_checksum(key, vector := stored[_CHECKSUM_BYTES:])
        }
        self._run(lambda pipe: pipe.incr(_HITS, len(found)).incr(_MISSES, len(keys) - len(found)))
        return found

    def put(self, vectors: Mapping[str, bytes]) -> None:
        def store(pipe: Any) -> None:
            for key, vector in vectors.items():
                pipe.set(_PREFIX + key, _with_checksum(key, vector), ex=_LIFETIME_SECONDS)

        self._run(store)

    def counts(self) -> CacheCounts | None:
        """Return the hits and misses; None if Redis isn't configured, or doesn't answer now."""
        self._retry_at = 0
        values = self._run(lambda pipe: pipe.mget(_HITS, _MISSES))
        return None if values is None else CacheCounts(*(int(count or 0) for count in values[0]))

    def _run(self, queue_commands: Callable[[Any], object]) -> list[Any] | None:
        if self._redis is None or time.monotonic() < self._retry_at:
            return None
        from redis import RedisError  # noqa: PLC0415

        pipe = self._redis.pipeline(transaction=False)
        queue_commands(pipe)
        try:
            return pipe.execute()
        except RedisError as error:
            log.warning("Doing without the feature cache for a while: %s", error)
            self._retry_at = time.monotonic() + _RETRY_AFTER_SECONDS
            return None
