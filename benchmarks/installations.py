"""This checkout and an earlier release, each reached as its users reach it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from benchmarks.harness import PASSWORD, SERVE, Workshop, client_of

_INTERPRETER = """
import sys, time
answers, sys.stdout = sys.stdout, sys.stderr
for line in sys.stdin:
    started = time.process_time()
    exec(line)
    print(time.process_time() - started, file=answers, flush=True)
"""


class Installation:
    def __init__(self, python: Path, folder: Path, stack: ExitStack) -> None:
        self.folder, self._program = folder, python.with_name("lookalike")
        own = {"DATA_DIR": str(folder / "data"), "ADMIN_PASSWORD": PASSWORD}
        self._environment = os.environ | {f"LOOKALIKE_{key}": own[key] for key in own}
        self._interpreter = stack.enter_context(self._start(python, "-c", _INTERPRETER))
        self.python("import tempfile; from pathlib import Path; from lookalike.engine import *")
        self.python("from lookalike.settings import Settings; engine = Engine()")

    def python(self, statements: str) -> float:
        """They run in a process that stays. Returns their CPU seconds."""
        assert self._interpreter.stdin
        assert self._interpreter.stdout
        print(statements, file=self._interpreter.stdin, flush=True)
        return float(self._interpreter.stdout.readline())

    def command(self, *arguments: object) -> None:
        with self._start(self._program, *arguments) as process:
            process.communicate()
            assert process.returncode == 0, arguments

    @contextmanager
    def server(self) -> Iterator[httpx.Client]:
        with self._start(self._program, *SERVE) as process, client_of(process) as client:
            yield client

    @contextmanager
    def _start(self, *line: object) -> Iterator["subprocess.Popen[str]"]:
        with subprocess.Popen(
            list(map(str, line)),
            cwd=self.folder,
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()


@contextmanager
def both(workshop: Workshop) -> Iterator[tuple[Installation, Installation]]:
    """This checkout, then the release whose Python BENCHMARK_RELEASE names. Both start empty."""
    with ExitStack() as stack:

        def install(python: str) -> Installation:
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=workshop.work))
            return Installation(Path(python), Path(folder), stack)

        yield install(sys.executable), install(os.environ["BENCHMARK_RELEASE"])
