"""What the second release's collections gain: videos and documents, if they may show them."""

import io
import zipfile

import numpy as np
import pytest

from lookalike.engine import Example, Query, Target
from lookalike.errors import InvalidInputError
from lookalike.library.disk import folders
from lookalike.media import decode
from tests.support.deployment import PASSWORD, Deployment
from tests.support.drawing import encoded, write_files
from tests.support.filming import held, paged, photo, video
from tests.support.looking import entries
from tests.support.marks import thorough
from tests.support.release import SECOND, deploy_release
from webapp.app import create_app

BUS, HORSE = 300, 700
KINDS = {"a.jpg": "picture", "loop.gif": "video", "scan.tif": "document"}
KINDS |= {"clip.mp4": "video", "book.pdf": "document"}


def shows(jpeg, number):
    return np.abs(decode(jpeg).rgb - np.asarray(photo(number), float)).mean() < 15


def gives(get, entry, at, number):
    try:
        return shows(get(entry.id, **at), number)
    except InvalidInputError:  # To a visitor who must wait, the file is a single picture.
        return False


def visitors_get(engine):
    """Whether each way of asking gives a visitor a later frame or page."""
    visitor, found = engine.for_visitors(), []
    for path, at, number in [("loop.gif", {"time": 0.5}, BUS), ("scan.tif", {"page": 2}, HORSE)]:
        entry = entries(visitor, "open")[path]
        query = Query([Example.of_picture(entry).at(**at)])
        search_id = visitor.searches.start(query, "open").search.id
        best = visitor.search("open", photo(number)).results[0]
        found += [
            entry.kind != "picture",
            entry not in visitor.pictures.browse("open", kind="picture"),
            KINDS[path] in visitor.pictures.counts("open", "kind"),
            len(visitor.pictures.positions(entry.id)) > 1,
            gives(visitor.pictures.thumbnail, entry, at, number),
            gives(visitor.pictures.preview, entry, at, number),
            shows(visitor.searches.example(search_id, 0), number),
            (best.time, best.page) == (at.get("time"), at.get("page")),
        ]
    return set(found)


@pytest.mark.parametrize("way", ["click", thorough("command"), thorough("private")])
def test_a_public_collection_waits_for_consent(tmp_path, tmp_path_factory, monkeypatch, way):
    files = {
        "a.jpg": encoded(photo(100), "JPEG"),
        "loop.gif": paged([photo(200), photo(BUS)], "GIF", duration=500),
        "scan.tif": paged([photo(400), photo(HORSE)], "TIFF"),
        "clip.mp4": video(held(photo(500), 2, 1), rate=1),
        "book.pdf": paged([photo(600)], resolution=300),
    }
    folder = write_files(tmp_path / "photos", files)
    with deploy_release(tmp_path_factory, tmp_path, SECOND) as old:
        script = (
            "from lookalike.engine import Engine; engine = Engine()\n"
            "for name in ('open', 'closed'): engine.import_path('photos', name, ['global'])\n"
            "engine.collections.publish('open')"
        )
        old.command = [old.command[0].with_name("python")]
        assert old.run("-c", script) == (0, "")

    with Deployment(tmp_path) as site:
        engine = site.engine
        before = entries(engine, "open")
        engine.runner.rebuild_outdated()
        engine.runner.drain()
        engine.runner.supervise()
        engine.runner.drain()
        assert {path: each.kind for path, each in entries(engine, "closed").items()} == KINDS
        assert entries(engine, "open").keys() == before.keys() == {"a.jpg", "loop.gif", "scan.tif"}

        left_out = {"video": 1, "document": 1}
        new = {name: files[name] for name in ("clip.mp4", "book.pdf")}
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, data in new.items():
                archive.writestr(name, data)
        streams = [(name, io.BytesIO(data)) for name, data in new.items()]
        for job in (
            engine.imports.from_files(streams, Target("open")),
            engine.imports.from_archive("a.zip", io.BytesIO(packed.getvalue()), "open"),
        ):
            assert engine.jobs.wait(job.id).tally == left_out
        assert engine.import_path(folder, "open").tally == {"unchanged": 3, **left_out}
        monkeypatch.setattr(folders, "SETTLING_SECONDS", 0)
        write_files(folder, {"new.mp4": files["clip.mp4"]})
        for expected in (1, 0):
            engine.runner.look_for_changes(engine.collections.sources("open")[0], {folder}, set())
            assert len(engine.jobs.running()) == expected
            engine.runner.drain()
        assert entries(engine, "open").keys() == before.keys()
        assert visitors_get(engine) == {False}
        assert list(engine.maintenance.check()) == []

        owner = create_app(engine).test_client()
        owner.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {PASSWORD}"
        pages, call = ["/admin/collections/open", f"/admin/jobs/{job.id}"], "/open/consent"
        assert all(call in owner.get(each).text for each in pages)
        if way == "click":
            assert owner.post(f"/api/v1/collections{call}").json["jobs"]
        elif way == "command":
            assert "--consent" in site.run("import", folder, "--collection=open")[1]
            status, output = site.run("import", folder, "--collection=open", "--consent")
            assert (status, "--consent" in output) == (0, False), output
        else:
            engine.collections.publish("open", False)
            engine.collections.publish("open")
        engine.runner.drain()
        assert not any(call in owner.get(each).text for each in pages)
        after = entries(engine, "open")
        assert {path: each.kind for path, each in after.items()} == KINDS | {"new.mp4": "video"}
        assert all(after[path].id == before[path].id for path in before)
        assert visitors_get(engine) == {True}
        assert list(engine.maintenance.check()) == []
