"""How videos and documents come in, change, and are kept."""

import errno
import io
import shutil
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from lookalike.derived import sampling
from lookalike.engine import Example, Outcome, Query, Target
from lookalike.jobs import execution
from lookalike.library.disk import folders
from lookalike.maintenance.backup import back_up
from lookalike.maintenance.restore import restore
from lookalike.media import decode
from lookalike.media.sequences import files as sequence_files
from lookalike.settings import Settings
from tests.support.deployment import PASSWORD
from tests.support.drawing import encoded, write_files
from tests.support.filming import held, paged, photo, video
from tests.support.looking import entries, paths, skipped, stored_files
from tests.support.marks import thorough
from tests.support.tagging import xmp
from webapp import terminal
from webapp.app import create_app


@cache
def film(*numbers, seconds=3, size=(320, 192)):
    frames = [frame for each in numbers for frame in held(photo(each, size), seconds, 1)]
    return video(frames, rate=1)


def book(*numbers):
    return paged([photo(each, (160, 96)) for each in numbers], resolution=300)


def times(engine, path):
    return [each.time for each in engine.pictures.positions(entries(engine)[path].id)]


@pytest.fixture
def engine(make_engine, monkeypatch):
    read_bytes = Path.read_bytes

    def refuse_videos(path):
        data = read_bytes(path)
        assert data[4:8] != b"ftyp", "a video was loaded whole"
        return data

    monkeypatch.setattr(Path, "read_bytes", refuse_videos)
    monkeypatch.setattr(execution, "PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(folders, "SETTLING_SECONDS", 0)
    return make_engine(max_file_bytes=30_000, admin_password=PASSWORD)


@pytest.fixture
def take(engine, tmp_path):
    """Writes files, deletes those that are None, and imports the folder."""

    def take_in(files):
        for path in [path for path in files if files[path] is None]:
            (tmp_path / "photos" / path).unlink()
        folder = write_files(tmp_path / "photos", {p: data for p, data in files.items() if data})
        return engine.import_path(folder, "c", ["global"])

    return take_in


def test_the_watcher_takes_each_once(engine, take, tmp_path):
    def look(busy=()):
        (source,), last = engine.collections.sources("c"), engine.jobs.recent()[0].id
        engine.runner.look_for_changes(source, {folder}, {folder / each for each in busy})
        engine.runner.drain()
        return [job.tally for job in engine.jobs.recent() if job.id > last and job.kind == "import"]

    take({"a.jpg": encoded(photo(300), "JPEG")})
    files = {"a.mov": film(300), "b.mp4": film(100, 200), "c.pdf": book(1), "bad.mkv": b"no"}
    folder = write_files(tmp_path / "photos", files)
    assert look(busy=["b.mp4"]) == [{"imported": 1, "sidecar": 1, "skipped": 1}]
    assert (look(), look()) == ([{"imported": 1}], [])
    assert engine.imports.list_folder(folder).pictures == 5
    (folder / "a.jpg").unlink()
    assert (look(), look()) == ([{"imported": 1, "gone": 1}], [])


def test_sidecars_and_records_fit_and_an_archives_video_may_be_large(engine, tmp_path):
    files = {"a(1).mp4": film(100, 200), "b.pdf": book(1), "b.xmp": xmp("Letter")}
    with zipfile.ZipFile(archive := tmp_path / "all.zip", "w") as packed:
        for path, data in files.items():
            packed.writestr(path, data)
    assert len(files["a(1).mp4"]) > engine.settings.max_file_bytes
    engine.import_path(archive, "c", ["global"])
    with zipfile.ZipFile(archive, "a") as packed:
        packed.writestr("a.mp4(1).json", b'{"photoTakenTime": {"timestamp": "1402833600"}}')
    engine.import_path(archive, "c")
    engine.records.attach("c", b"file,Shelf\na(1).mp4,A\nb,B")
    clip, letter = entries(engine).values()
    assert (clip.taken[:4], clip.fields) == ("2014", {"Shelf": "A"})
    assert (letter.title, letter.fields) == ("Letter", {"Shelf": "B"})


@pytest.mark.parametrize(
    ("change", "heir"),
    [
        (lambda: {"a.mp4": None, "b/moved.mp4": film(100, 300, 700, 900)}, "b/moved.mp4"),
        (lambda: {"a.mp4": film(700, 900)}, "a.mp4"),
        (lambda: {"a.mp4": None, "b.mp4": film(300, 700, 900, size=(240, 144))}, "b.mp4"),
        thorough(lambda: {"a.mp4": film(500, 600)}, None),
        (lambda: {"a.mp4": None, "b.mp4": film(100, 400, 500, 600)}, None),
        (lambda: {"a.mp4": None, "a.jpg": encoded(photo(100), "JPEG")}, None),
        (lambda: {"a.mp4": encoded(photo(100), "JPEG")}, None),
    ],
    ids=["moved", "trimmed", "smaller", "unrelated", "same title", "still", "still in its place"],
)
def test_a_video_stays_itself_as_a_picture_would(engine, take, change, heir):
    take({"a.mp4": film(100, 300, 700, 900)})
    before = entries(engine)["a.mp4"].id
    take(change())
    ((path, entry),) = entries(engine).items()
    assert (path if entry.id == before else None) == heir


def test_removing_a_document_leaves_out_no_other_with_its_cover(engine, take):
    take({"a.pdf": book(100, 300)})
    engine.pictures.remove(entries(engine)["a.pdf"].id)
    take({"b.pdf": book(100, 700)})
    assert list(entries(engine)) == ["b.pdf"]


def test_a_purged_video_is_read_again_when_it_is_restored(engine, take):
    take({"a.mp4": film(100, 300)})
    engine.pictures.remove(entries(engine)["a.mp4"].id)
    engine.pictures.purge(removal := engine.pictures.removed("c")[0].id)
    assert stored_files(engine) == set()
    engine.pictures.restore(removal)
    engine.runner.drain()
    assert engine.search("c", photo(300)).results[0].time == 3
    assert list(engine.maintenance.check()) == []


def test_repair_and_backup_keep_a_video_whole(engine, take, tmp_path, make_engine):
    take({"a.mp4": (data := film(100, 300, 700))})
    job = engine.imports.from_files([("up.mp4", io.BytesIO(data))], Target("up", ["global"]))
    engine.jobs.wait(job.id)
    entry, root = entries(engine, "up")["up.mp4"], engine.settings.data_dir
    thumbnails = {each: each.read_bytes() for each in root.glob("thumbnails/*/*")}
    shutil.rmtree(root / "thumbnails")
    engine.backend.stored_files.path(entry.hash).write_bytes(bytes(len(data)))
    assert [each.repaired for each in engine.maintenance.check(repair=True)] == [True] * 3
    assert {each: each.read_bytes() for each in root.glob("thumbnails/*/*")} == thumbnails

    back_up(engine.settings, tmp_path / "backup")
    restore(Settings(data_dir=tmp_path / "other"), tmp_path / "backup")
    other = make_engine(data_dir=tmp_path / "other")
    assert other.pictures.original(entry.id) == data
    assert other.search("up", photo(700)).results[0].time == 6
    assert list(other.maintenance.check()) == []


def test_a_video_has_one_vector_to_import_and_export(engine, take, tmp_path):
    take({"a.mp4": film(100, 300), "b.pdf": book(200, 400)})
    np.savez(tmp_path / "v.npz", paths=["a.mp4", "b.pdf"], vectors=np.eye(2))
    engine.own_methods.import_vectors("c", "mine", tmp_path / "v.npz")
    take({"c.mp4": film(500, 600)})
    export = engine.own_methods.export_vectors
    assert [export("c", each, tmp_path / "out.npz") for each in ("mine", "global")] == [2, 3]
    query = Query([Example.of_picture(entries(engine)["b.pdf"])])
    assert paths(engine.searches.start(query, "c", method="mine")) == ["b.pdf", "a.mp4"]
    assert list(engine.maintenance.check()) == []


def test_a_kept_search_outlives_the_video_of_its_frame(engine, take):
    take({"a.mp4": film(100, 300), "b.jpg": encoded(photo(300), "JPEG")})
    query = Query([Example.of_picture(entries(engine)["a.mp4"]).at(time=4)])
    engine.searches.keep(search_id := engine.searches.start(query, "c").search.id)
    take({"a.mp4": None})
    shown = decode(engine.searches.example(search_id, 0)).rgb
    assert np.abs(shown - np.asarray(photo(300), float)).mean() < 10


@pytest.mark.parametrize(
    ("method", "protocols"),
    [
        ("global", ["standard", "occlusion"]),
        thorough("auto", ["standard", "feedback", "originals", "invariance"]),
    ],
)
def test_evaluations_count_files(engine, take, method, protocols):
    stills = {f"{n // 100}/{n}.jpg": encoded(photo(n), "JPEG") for n in (400, 401, 600)}
    take(stills | {"4/a.mp4": film(402, 403, 404), "6/b.pdf": book(601, 602)})
    if method == "auto":
        engine.jobs.wait(engine.collections.add_method("c", "keypoints")[0].id)
    for protocol in protocols:
        job = engine.evaluations.start("c", method=method, protocol=protocol, k=2)
        report = engine.evaluations.report(engine.jobs.wait(job.id).id)
        assert any(note.endswith("its first page: 2.") for note in report.notes)
        if protocol == "standard":
            figures = {each.name: each.value for each in report.figures}
            assert (report.queries, figures["mAP"]) == (5, 1)


@pytest.fixture
def half_read(engine, tmp_path):
    """A folder with a long video, of which one stretch has been read."""
    data = film(100, 300, 700, 900, seconds=50, size=(64, 48))
    folder = write_files(tmp_path / "photos", {"a.mp4": data})
    engine.imports.from_path(folder, Target("c", ["global"]))
    while not (entries(engine) and times(engine, "a.mp4")):
        assert engine.runner.run_batch()
    assert times(engine, "a.mp4") == [0, 50, 100]
    return folder


@pytest.mark.parametrize("fault", ["unplugged", "failing", "overwritten"])
def test_a_fault_in_mid_video_is_never_stored_as_damage(engine, half_read, monkeypatch, fault):
    def failing_read(*_):
        raise OSError(errno.EIO, "Input/output error")

    def struck(file, state):
        if fault == "overwritten":
            file.write_bytes(film(500)[:3000])
        elif fault == "unplugged":
            half_read.rename(half_read.with_name("away"))
        else:
            failing = type("Failing", (io.FileIO,), {"readinto": failing_read})
            bases = (sequence_files._CheckedFile, failing)
            patch.setattr(sequence_files, "_CheckedFile", type("Checked", bases, {}))
        return read(file, state)

    read, (job,) = sampling.next_stretch, engine.jobs.running()
    with monkeypatch.context() as patch:
        patch.setattr(sampling, "next_stretch", struck)
        engine.runner.drain()
    assert entries(engine)["a.mp4"].damage is None
    assert engine.jobs.get(job.id).awaits_drive == (fault == "unplugged")
    if fault == "unplugged":
        half_read.with_name("away").rename(half_read)
    else:
        reason = "Input/output" if fault == "failing" else "changed since"
        assert reason in skipped(engine, job)["a.mp4"]
    if fault != "overwritten":
        engine.import_path(half_read, "c")
        assert times(engine, "a.mp4") == [0, 50, 100, 150]


def test_a_video_that_arrives_while_another_is_read_is_read_too(engine, half_read):
    write_files(half_read, {"b.mp4": film(200, 400)})
    engine.import_path(half_read, "c")
    assert (times(engine, "a.mp4"), times(engine, "b.mp4")) == ([0, 50, 100, 150], [0, 3])


def test_a_partial_file_is_reported_with_its_reason(engine, take, capsys):
    frames = [frame for each in (100, 300, 700) for frame in held(photo(each), 4, 1)]
    whole = video(frames, "matroska", rate=1)
    job = take({"cut.mkv": whole[: len(whole) // 2]})
    reading = engine.jobs.with_followers(job.id)[1]
    (file,) = engine.jobs.files(reading.id, Outcome.PARTIAL)
    terminal.show_import(engine, job.id)
    said = capsys.readouterr().out
    assert f"Read only a part of cut.mkv: {file.detail}" in said
    assert said.count("indexed with global") == 1
    owner = create_app(engine).test_client()
    owner.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {PASSWORD}"
    assert "could be read only in part" in owner.get(f"/admin/jobs/{job.id}").text
    assert file.detail in owner.get(f"/admin/jobs/{reading.id}").text
