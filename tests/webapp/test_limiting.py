"""The bounds on files in the server's own memory."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from werkzeug.exceptions import ServiceUnavailable

from webapp.limiting import RequestLimiter


def run(coroutine):
    """Playwright may have left an event loop running in this thread."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, coroutine).result()


def test_uploads_wait_for_memory_while_a_smaller_one_passes():
    limiter, entered = RequestLimiter(100), []

    def upload(size):
        with limiter.reserving(size):
            entered.append(size)

    async def serve():
        with limiter.reserving(60):
            large = [asyncio.create_task(limiter.run(lambda: upload(60))) for _ in range(12)]
            await asyncio.wait_for(asyncio.create_task(limiter.run(lambda: upload(40))), 20)
            assert entered == [40]
        await asyncio.wait_for(asyncio.gather(*large), 20)

    run(serve())
    assert entered == [40] + [60] * 12


def test_waiting_files_are_bounded_but_one_always_fits():
    limiter = RequestLimiter(100)

    def wait():
        with limiter.waiting(150), pytest.raises(ServiceUnavailable), limiter.waiting(1):
            pass

    run(limiter.run(wait))
