import pytest

from tests.support.archive import Archive


@pytest.fixture
def archive(engine, tmp_path):
    yield Archive(engine, tmp_path / "photos")
    assert [each for each in engine.maintenance.check() if "offline" not in each.message] == []
