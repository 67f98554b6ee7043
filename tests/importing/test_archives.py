import gzip
import io
import tarfile
import tracemalloc
import zipfile

import pytest

from lookalike.engine import Target, back_up
from lookalike.errors import LookalikeError
from tests.support.drawing import jpeg
from tests.support.looking import entries, job, skipped, stored_files
from tests.support.marks import chiefly_on
from tests.support.servers import serving_files

pytestmark = pytest.mark.filterwarnings("ignore:Duplicate name")


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return file.getvalue()


def tarred(members, mode="w:gz"):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode) as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return file.getvalue()


def import_archive(engine, tmp_path, data):
    (tmp_path / "archive").write_bytes(data)
    return engine.import_path(tmp_path / "archive", "c", ["global"])


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_member_names_are_only_text(engine, tmp_path, pack):
    names = [
        "../../out.jpg",
        f"{tmp_path}/absolute.jpg",
        "win\\dows.jpg",
        "cafe\u0301/a.jpg",
        "twice.jpg",
        "twice.jpg",
        "__MACOSX/._a.jpg",
    ]
    import_archive(engine, tmp_path, pack([(name, jpeg(n)) for n, name in enumerate(names)]))
    expected = {
        "out.jpg",
        f"{tmp_path}/absolute.jpg"[1:],
        "win/dows.jpg" if pack is zipped else "win\\dows.jpg",
        "café/a.jpg",
        "twice.jpg",
        "twice (2).jpg",
    }
    assert entries(engine).keys() == expected
    assert not list(tmp_path.parent.rglob("out.jpg")) + list(tmp_path.rglob("*.jpg"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_without_the_unicode_flag(make_engine, tmp_path, encoding):
    raw = "Köln.jpg".encode(encoding)
    data = zipped([("x" * len(raw), jpeg(1))]).replace(b"x" * len(raw), raw)
    import_archive(engine := make_engine(), tmp_path, data)
    assert list(entries(engine)) == ["Köln.jpg"]


def test_a_damaged_member_or_a_link_costs_itself_alone(make_engine, tmp_path):
    link = zipfile.ZipInfo("link.jpg")
    link.external_attr = 0o120777 << 16
    data = zipped(
        [("good.jpg", jpeg(1)), ("bad.jpg", jpeg(2) + b"MARK"), (link, b"good.jpg")],
        zipfile.ZIP_STORED,
    )
    done = import_archive(engine := make_engine(), tmp_path, data.replace(b"MARK", b"BENT"))
    assert done.tally == {"imported": 1, "skipped": 2}
    assert "Damaged" in skipped(engine, done)["bad.jpg"]
    assert len(stored_files(engine)) == 2


@chiefly_on("sqlite")
def test_importing_an_archive_again_changes_nothing(engine, tmp_path):
    data = tarred([(f"{n}.jpg", jpeg(n)) for n in range(70)], "w")
    for tally in ({"imported": 70}, {"unchanged": 70}):
        job_id = engine.imports.from_archive("a.tar", io.BytesIO(data), Target("c", ["global"])).id
        engine.runner.drain()
        assert job(engine, job_id).tally == tally
        assert len(stored_files(engine)) == 140


def nine_tarred(damage):
    """`damage` gets the tar and the place of its fifth header."""
    data = tarred([(f"{n}.jpg", jpeg(n)) for n in range(9)], "w")
    return damage(data, data.index(b"4.jpg"))


def zip_with_a_swallowing_comment():
    data = bytearray(zipped([(f"{n}.jpg", jpeg(n)) for n in range(9)]))
    data[data.index(b"PK\x01\x02") + 33] ^= 0x40
    return bytes(data)


def claiming(size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo("bomb")
    info.size, info.type = size, kind
    return gzip.compress(info.tobuf(tarfile.GNU_FORMAT) + bytes(30 * 2**20), 1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: zipped((f"{n}", b"") for n in range(30_000)), "over 100 members"),
        (lambda: tarred((f"{n}", b"") for n in range(101)), "over 100 members"),
        (lambda: zipped([("a.jpg", jpeg(1) + bytes(30 * 2**20))]), "limit of 1 MiB"),
        (lambda: claiming(10**12), "limit of 1 MiB"),
        (lambda: claiming(2**30, tarfile.XHDTYPE), "damaged"),
        (lambda: zipped([("a.jpg", jpeg(1))])[:-40], "damaged"),
        (lambda: tarred([(f"{n}.jpg", jpeg(n)) for n in range(9)])[:-4000], "damaged"),
        (lambda: nine_tarred(lambda tar, at: tar[: at + 3] + b"?" + tar[at + 4 :]), "damaged"),
        (lambda: nine_tarred(lambda tar, at: tar[:at] + bytes(512) + tar[at + 512 :]), "damaged"),
        (lambda: nine_tarred(lambda tar, at: tar[:at]), "cut short"),
        (lambda: nine_tarred(lambda tar, at: tar[: at + 100]), "cut short"),
        (zip_with_a_swallowing_comment, "damaged"),
        (lambda: b"plain text", "not a zip or tar"),
    ],
)
def test_a_bad_archive_is_refused_whole_in_little_memory(make_engine, tmp_path, make, message):
    engine, data = make_engine(max_archive_members=100, max_unpacked_bytes="1MiB"), make()
    tracemalloc.start()
    with pytest.raises(LookalikeError, match=message):
        import_archive(engine, tmp_path, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2**20
    assert not stored_files(engine)


def test_a_failed_download_says_why_and_can_be_retried(make_engine, tmp_path):
    with serving_files(tmp_path) as address:
        engine = make_engine(wang_url=f"{address}/test1.tar")
        job_id = engine.imports.from_wang_download(Target("c", ["global"])).id
        engine.runner.drain()
        assert job(engine, job_id).state == "failed"
        assert "404" in job(engine, job_id).note
        (tmp_path / "test1.tar").write_bytes(tarred([("image.orig/417.jpg", jpeg(1))], "w"))
        engine.jobs.retry(job_id)
        engine.runner.drain()
    assert entries(engine)["image.orig/417.jpg"].label == "dinosaurs"
    assert len(stored_files(engine)) == 2


def test_importing_an_archive_again_mends_a_damaged_copy(make_engine, tmp_path):
    import_archive(engine := make_engine(), tmp_path, zipped([("a.jpg", jpeg(1))]))
    engine.backend.stored_files.path(engine.pictures.get(1).hash).write_bytes(b"rotten")
    assert back_up(engine.settings, tmp_path / "backup").damaged == ["a.jpg"]
    assert engine.import_path(tmp_path / "archive", "c").tally == {"unchanged": 1}
    assert engine.pictures.original(1) == jpeg(1)
    assert back_up(engine.settings, tmp_path / "later").damaged == []
