import gc
import os

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from lookalike.engine import Engine
from lookalike.settings import Settings
from tests.support import needs
from tests.support.catalogue import with_tables
from tests.support.looking import QUICK
from tests.support.servers import Postgres, Redis, postgres_with_pgvector
from worker.threads import use_one_thread

# A developer's own settings must never point a test at their pictures.
for name in [name for name in os.environ if name.startswith("LOOKALIKE_")]:
    if name not in {"LOOKALIKE_TEST_DATA", "LOOKALIKE_MODEL_CACHE", "LOOKALIKE_MODEL_DIR"}:
        del os.environ[name]

# The threads that it would start in every process spin for a while, and are never used.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

# These need large models, data sets or servers, so `make test-slow` runs them. The longest are
# first, so that no core is left alone with one at the end.
SLOW = (
    *("browser/", "services/", "test_engine_examples.py", "storage/test_locks.py"),
    *(f"evaluation/test_{name}.py" for name in ("protocols", "objects")),
    *(f"methods/test_{name}.py" for name in ("neural", "interface", "model_store")),
    *(f"searches/test_{name}.py" for name in ("originals", "moments", "objects", "verdicts")),
    *(f"searches/test_{name}.py" for name in ("small_parts", "in_postgresql")),
    *(f"importing/test_{name}.py" for name in ("watching", "watcher_events", "decoding_once")),
    *(f"webapp/test_{name}.py" for name in ("scale", "large_queries", "objects")),
    "duplicates/test_sequences.py",
)
SERVERS = {"postgres", "pgvector", "redis"}

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")
use_one_thread()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def place(item):
        path = item.nodeid.removeprefix("tests/")
        return next((at for at, each in enumerate(SLOW) if path.startswith(each)), len(SLOW))

    items.sort(key=place)
    for item in items:
        is_on_postgresql = "postgresql" in item.name
        if place(item) < len(SLOW) or is_on_postgresql or SERVERS & {*item.fixturenames}:
            item.add_marker("slow")


@pytest.fixture(scope="module", autouse=True)
def _frozen_heap():
    """Jobs collect garbage when they end, which is slow with every library and test loaded."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def make_engine(tmp_path):
    engines = []

    def make(**settings):
        if not (settings.get("data_dir") or settings.get("database_url")):
            with_tables(tmp_path / "data")
        engines.append(Engine(Settings(**{"data_dir": tmp_path / "data", **settings})))
        return engines[-1]

    yield make
    for engine in engines:
        engine.backend.database.close()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def pgvector():
    with postgres_with_pgvector() as server:
        yield server


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_template(postgres, tmp_path_factory):
    url = postgres.new_database("migrated")
    Engine(Settings(data_dir=tmp_path_factory.mktemp("template"), database_url=url)).close()
    return "migrated"


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """An empty database; or, for `engine`, a copy of one that has its tables."""
    if request.param == "sqlite":
        yield None
        return
    has_tables = "engine" in request.fixturenames
    template = request.getfixturevalue("migrated_template") if has_tables else "template1"
    postgres = request.getfixturevalue("postgres")
    yield (url := postgres.new_database(template=template))
    postgres.drop_database(url)


@pytest.fixture
def engine(make_engine, database_url):
    return make_engine(database_url=database_url)


@pytest.fixture(scope="session")
def wang(tmp_path_factory):
    engine = Engine(Settings(data_dir=tmp_path_factory.mktemp("wang")))
    engine.import_path(needs.data_set("wang"), "c", QUICK)
    return engine
