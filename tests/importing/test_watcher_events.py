"""What the watcher makes of the system's events."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.support.deployment import Deployment
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, until
from worker import watching

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These are inotify's events.")


class Looks(list):
    """The paths, the busy files and the deleted paths of each look, relative to the folder."""

    def at(self, name):
        return until(lambda: next((each for each in self if name in each[0]), None), 30)


@pytest.fixture
def folder(tmp_path):
    return album(tmp_path / "photos")


@pytest.fixture
def looks(make_engine, folder, monkeypatch):
    (engine := make_engine(watch=True)).import_path(folder, "c", ["global"])
    seen = Looks()

    def note(_runner, _source, *groups):
        seen.append([{str(each.relative_to(folder)) for each in paths} for paths in groups])
        return set()

    monkeypatch.setattr(type(engine.runner), "look_for_changes", note)
    monkeypatch.setattr(watching, "_TICK_SECONDS", 0.05)
    monkeypatch.setattr(watching, "_QUIET_SECONDS", 0.3)
    with watching.Watcher(engine):
        seen.at(".")
        seen.clear()
        yield seen


def test_a_deletion_is_handed_over_once_and_a_move_is_none(folder, looks):
    (folder / "a/0.jpg").rename(folder / "moved.jpg")
    shutil.rmtree(folder / "b")
    (folder / "b").mkdir()
    looks.at("b")
    assert set().union(*(each[2] for each in looks)) == {"b", "b/1.jpg", "b/3.jpg", "b/5.jpg"}
    write_files(folder, {"after.jpg": jpeg(8)})
    looks.at("after.jpg")
    looks.clear()
    (folder / "b").rename(folder / "c")
    assert looks.at("b")[2] == set()


def test_only_a_file_that_is_open_for_writing_is_waited_for(folder, looks):
    with (folder / "part").open("wb", buffering=0) as slow:
        slow.write(b"first")
        (folder / "part").rename(folder / "slow.jpg")
        slow.write(b"second")
        subprocess.run(["touch", "-c", "-m", "-t", "200801010000", folder / "a/0.jpg"], check=True)
        assert looks.at("a/0.jpg")[1] == {"slow.jpg"}
        assert not any("slow.jpg" in each[0] for each in looks)
    assert looks.at("slow.jpg")[1] == set()


def test_a_change_made_while_watching_waits_is_found_afterwards(make_engine, folder):
    (engine := make_engine()).import_path(folder, "c", ["global"])
    (earlier := threading.Thread(target=(is_over := threading.Event()).wait)).start()
    with watching.Watcher(engine, after=earlier):
        (folder / "a/0.jpg").unlink()
        time.sleep(2)
        has_waited = not engine.runner.has_work()
        is_over.set()
        until(lambda: engine.runner.drain() or "a/0.jpg" not in entries(engine))
    assert has_waited


def test_a_server_finds_a_file_whose_event_was_lost(folder, tmp_path):
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    with Deployment(tmp_path, watch=True) as site:
        site.engine.import_path(folder, "c", ["global"])
        write_files(folder, {"first.jpg": jpeg(7)})
        site.serve()
        until(lambda: "first.jpg" in entries(site.engine))
        site.settle()
        site.server.send_signal(signal.SIGSTOP)  # So that the queue surely overflows.
        for number in range(limit + 100):
            os.utime(folder / f"a/{number % 2 * 2}.jpg")
        write_files(folder, {"lost.jpg": jpeg(8)})
        site.server.send_signal(signal.SIGCONT)
        assert until(lambda: "lost.jpg" in entries(site.engine))
