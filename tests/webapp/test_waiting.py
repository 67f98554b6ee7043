"""The bounds on files in the server's own memory."""

import threading
from queue import SimpleQueue

import pytest
from werkzeug.exceptions import ServiceUnavailable

from webapp.waiting import UploadMemory, WaitingRoom


def test_an_upload_waits_for_room_while_a_smaller_one_passes():
    extra_threads, entered = SimpleQueue(), threading.Event()
    memory = UploadMemory(100, WaitingRoom(100, extra_threads.put))

    def second():
        with memory.holding(60):
            entered.set()

    with memory.holding(60):
        threading.Thread(target=second, daemon=True).start()
        assert extra_threads.get(timeout=20) == 1
        with memory.holding(40):
            assert not entered.is_set()
    assert entered.wait(20)
    assert extra_threads.get(timeout=20) == 0


def test_waiting_files_are_bounded_but_one_always_fits():
    room = WaitingRoom(100, lambda _: None)
    with room.seat(150), pytest.raises(ServiceUnavailable), room.seat(1):
        pass
