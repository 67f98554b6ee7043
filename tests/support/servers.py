"""Redis, PostgreSQL and HTTP servers of the tests' own, on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import psycopg
import redis

from tests.support import needs
from tests.support.looking import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Redis:
    def __init__(self, arguments=("--save", "")):
        program = needs.program("redis-server", hint="apt install redis-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        self._command = [program, *arguments, "--bind", "127.0.0.1", "--port", str(self.port)]

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        until(lambda: is_listening(self.port))
        return self

    def stop(self, *_):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, stop


class Postgres:
    def __init__(self, password="secret", initdb=None):
        initdb = initdb or needs.program("initdb", hint="apt install postgresql")
        self.bin = Path(initdb).resolve().parent
        self.port, self.password = free_port(), password
        self._url = f"postgresql://lookalike:{quote(password, safe='')}@127.0.0.1:{self.port}"
        self._names = itertools.count()
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp())
        (self._folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb",
            "-D",
            "db",
            "-U",
            "lookalike",
            "-E",
            "UTF8",
            "-A",
            "md5",
            "--pwfile=password",
            "--no-sync",
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -F"
        self._run("pg_ctl", "-D", "db", "-l", "log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "-D", "db", "-m", "fast", "stop")

    def new_database(self, name=None, template="template1"):
        name = name or f"test{next(self._names)}"
        run_sql(f"{self._url}/postgres", f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{self._url}/{name}"

    def drop_database(self, url):
        """Drop it, since autovacuum visits every database and each has hundreds of files."""
        run_sql(f"{self._url}/postgres", f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def new_role(self, url, name, password):
        """The same database's URL, for a role that is no superuser and owns nothing."""
        run_sql(url, f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
        return f"postgresql://{name}:{quote(password, safe='')}@{url.rpartition('@')[2]}"

    def _run(self, name, *arguments):
        command = [self.bin / name, *arguments]
        subprocess.run(
            command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL
        )


def postgres_with_pgvector(password="secret"):
    """TEST_PGVECTOR names an installation other than the usual one."""
    prefix = os.environ.get("TEST_PGVECTOR")
    server = Postgres(password, prefix and Path(prefix, "bin/initdb"))
    shared = subprocess.check_output([server.bin / "pg_config", "--sharedir"], text=True).strip()
    if not Path(shared, "extension/vector.control").exists():
        needs.missing("pgvector is not installed: docs/development.md says how to get it.")
    return server


def run_sql(url, *statements):
    """The last statement's rows, if it has any."""
    with psycopg.connect(url, autocommit=True) as db:
        for statement in statements:
            cursor = db.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def serving_files(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
