"""Lookalike's commands as real processes."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import httpx

from lookalike.engine import Engine
from lookalike.settings import Settings
from tests.support.catalogue import with_tables
from tests.support.looking import until

PASSWORD = "correct horse"


class Deployment:
    def __init__(self, folder, command=None, **settings):
        self.folder = folder
        self.command = command or [sys.executable, "-m", "webapp"]
        defaults = {
            "data_dir": folder / "data",
            "admin_password": PASSWORD,
            "workers": 1,
            "warm_up": False,
            "lease_seconds": 4,
            "watch": False,
        }
        self.settings = {
            key: value for key, value in (defaults | settings).items() if value is not None
        }
        self.gate = folder / "gate"
        self.environment = {
            **os.environ,
            **{f"LOOKALIKE_{key.upper()}": str(value) for key, value in self.settings.items()},
            "PYTHONPATH": str(Path(__file__).with_name("hooks")),
            "TEST_GATE": str(self.gate),
        }
        self._processes = []
        # Other commands are releases and installed copies, which must make their own tables.
        self._wants_tables = not command and "database_url" not in self.settings

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            kill_all(process)
        if "engine" in vars(self):
            self.engine.backend.database.close()

    @cached_property
    def engine(self):
        self._prepare()
        return Engine(Settings(**self.settings))

    def _prepare(self):
        if self._wants_tables:
            with_tables(Path(self.settings["data_dir"]))
        self._wants_tables = False

    def start(self, *arguments):
        self._prepare()
        log = self.folder / f"process-{len(self._processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [*self.command, *map(str, arguments)],
                env=self.environment,
                cwd=self.folder,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        process.output = log.read_text
        self._processes.append(process)
        return process

    def run(self, *arguments):
        """The exit status and the output."""
        process = self.start(*arguments)
        return process.wait(300), process.output()

    def serve(self, *arguments):
        self.server = self.start(*(arguments or ("serve", "--port=0", "--no-browser")))
        until(lambda: "token=" in self.server.output() or self.server.poll() is not None)
        assert self.server.poll() is None, self.server.output()
        self.link, self.url = re.search(r"((http\S+)/sign-in\S+)", self.server.output()).groups()
        bearer = {"Authorization": f"Bearer {PASSWORD}"}
        self.api = httpx.Client(
            base_url=f"{self.url}/api/v1", headers=bearer, timeout=60, trust_env=False
        )
        return self.server

    def health(self):
        return httpx.get(f"{self.url}/healthz", trust_env=False, timeout=60)

    def stalled_process(self):
        """The pid of the process that has reached the picture marked "gate"."""
        return int(until(lambda: next(self.folder.glob("stalled-*"), None)).name.partition("-")[2])

    def settle(self):
        until(lambda: not self.engine.jobs.running(), 240)


def kill_all(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
