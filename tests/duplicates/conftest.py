import pytest

from tests.support.drawing import write_files


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "photos"


@pytest.fixture
def take_in(folder):
    """Add files to the collection "c", and return its groups of copies."""

    def take_in_(engine, files):
        engine.import_path(write_files(folder, files), "c", ["keypoints"])
        engine.jobs.wait(engine.duplicates.find("c").id)
        return engine.duplicates.groups("c")

    return take_in_
