"""Tidying up beside running jobs."""

import os

from tests.support.marks import chiefly_on


@chiefly_on("sqlite")
def test_abandoned_uploads_are_deleted_though_another_file_vanishes(engine):
    (incoming := engine.backend.incoming).mkdir(exist_ok=True)
    for name in ("old", "new"):
        (incoming / name).touch()
    os.utime(incoming / "old", (0, 0))
    (incoming / "listed").symlink_to("gone")
    engine.runner.tidy()
    assert [path.name for path in incoming.iterdir() if path.exists()] == ["new"]
