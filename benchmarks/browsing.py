"""Browsing, filters and words at a thousand pictures and at a million; and what metadata costs."""

import gc
import time
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any
from unittest.mock import patch

from benchmarks.harness import QUICK, Workshop, medians, table
from benchmarks.synthetic import CONTENT
from lookalike.derived.metadata import METADATA
from lookalike.engine import Engine
from lookalike.library import annotations, collections, membership, sources
from lookalike.library.filtering import postings
from lookalike.library.membership import Placement
from lookalike.library.sources import SourceKind
from lookalike.library.tables import contents
from lookalike.media.metadata import Stated
from lookalike.storage.database import in_chunks, insert_new
from lookalike.storage.files import content_hash
from webapp.app import create_app

_SHAPES = {1000: (4, 2), 1_000_000: (20, 50)}
"""Years, and trips in each."""
_ASKED = {
    "First page": "",
    "A late page": "after={late}",
    "Newest first": "order=newest",
    "A folder": "folder=2008/trip-1",
    "A year, newest first": "taken_from=2008&taken_to=2008&order=newest",
    "A camera, newest first": "camera=Model+C669&order=newest",
    "A file's name, in most trips": "q=DSCN0025",
    "That name, and two common words": "q=DSCN0025+2008+0",
    "A word that all have": "q=jpg",
    "A word that none has": "q=zebra",
    "A keyword of one trip": "q=harbour",
    "A year, by name": "taken_from=2008&taken_to=2008&order=path",
    "A year's folder, newest first": "folder=2008&order=newest",
    "A camera, by name": "camera=Model+C669&order=path",
    "A country, by name": "place=Country+3&order=path",
    "A town, and three stars": "place=Town+3+1&rating=3",
    "Five stars, newest first": "rating=5&order=newest",
    "Year, camera, stars and a word": "taken_from=2008&taken_to=2008&camera=C669&rating=2&q=family",
    "One digit": "q=1",
    "Three digits, within many numbers": "q=150",
    "The middle of many words": "q=markt",
    "One Chinese character": "q=山",
    "Two Chinese characters": "q=山川",
}
_SYLLABLES = "ba den markt ri see to lu na berg sto ke mi hof ra vel un os ti gar pe".split()  # noqa: SIM905
_CHARACTERS = "山川" + "".join(map(chr, range(0x6000, 0x6000 + 300)))


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    clients = {}
    for size in _SHAPES:
        engine = _archive(workshop, size)
        clients[size] = create_app(engine).test_client()
        clients[size].environ_base["HTTP_AUTHORIZATION"] = "Bearer benchmark"

    def get(size: int, address: str) -> None:
        assert clients[size].get(address.format(late=size * 9 // 10)).status_code == 200

    rows: list[list[Any]] = []
    for title, query in _ASKED.items():
        rows.append([title])
        for address in (f"/collections/c?{query}", f"/api/v1/collections/c/pictures?{query}"):
            small, large = medians([address] * 11, *(partial(get, size) for size in _SHAPES))
            rows[-1] += [f"{small:.1f} → {large:.1f}", large / small]
    yield "browsing", table(["", "Page, ms", "Ratio", "API, ms", "Ratio"], rows, 1)
    yield "metadata-cost", _cost_of_metadata(workshop)


def _archive(workshop: Workshop, size: int) -> Engine:
    engine = workshop.engine(f"archive-{size}", admin_password="benchmark")
    if engine.collections.all():
        return engine
    with engine.backend.writing() as db:
        db.exec_driver_sql("PRAGMA cache_size = -2000000")  # Loading isn't what is measured.
        source = sources.ensure(db, collections.ensure(db, "c").id, SourceKind.UPLOADS, "", "Made")
        for chunk in in_chunks((_picture(number, size) for number in range(size)), 2000):
            insert_new(db, contents, [{"hash": p.hash, **CONTENT, "details": m} for p, m in chunk])
            membership.add(db, source, [placement for placement, _ in chunk])
    engine.backend.database.close()
    return engine


def _picture(number: int, size: int) -> tuple[Placement, Stated]:
    years, trips = _SHAPES[size]
    year, trip = divmod(number * years * trips // size, trips)
    year += 2008 - years // 2
    folder = f"{year}/trip-{trip}"
    random, country = Random(number), (year * 7 + trip) % 40
    day = trip // 12 * 5 + number % 5 + 1
    metadata = Stated(
        taken=f"{year}-{trip % 12 + 1:02}-{day:02}T12:{number % 60:02}:00",
        camera=f"Model {'ABCDE'[(trip + number % 2) % 5]}{year // 3}",
        keywords=["harbour" if folder == "2008/trip-1" else "family"],
        rating=random.choice([0, 0, 0, 0, 0, 1, 2, 3, 4, 5]),
        area=[f"Country {country}", f"Region {number % 3}", f"Town {country} {number % 9}"],
    )
    if number % 10 == 0:
        words = ("".join(random.choices(_SYLLABLES, k=random.randint(1, 3))) for _ in range(8))
        metadata["caption"] = " ".join(words)
    elif number % 50 == 1:
        metadata["caption"] = "".join(random.choices(_CHARACTERS, k=12))
    name = f"DSCN{number % (size // years // trips):04}"
    if number % 3 == 2:  # As a phone names them, so that there are many different numbers.
        name += f"_{random.randrange(24):02}{random.randrange(60):02}{random.randrange(60):02}"
    path = f"{folder}/{name}.jpg"
    return Placement(path, folder, content_hash(b"%d" % number), 30_000, 0, True), metadata


def _cost_of_metadata(workshop: Workshop) -> str:
    """Compare the CPU time of reading and indexing metadata with the rest of an import."""
    spent = 0.0

    def timed(function: Any) -> Any:
        def run(*arguments: Any) -> Any:
            nonlocal spent
            started, result = time.process_time(), function(*arguments)
            spent += time.process_time() - started
            return result

        return run

    rows: list[list[Any]] = []
    names = {"kimia99": "", "wang": "Wang, which has none", "ukbench": "UKBench, with a camera's"}
    with (
        patch.object(METADATA, "produce", timed(METADATA.produce)),
        patch.object(postings, "update", timed(postings.update)),
        patch.object(annotations, "remake", timed(annotations.remake)),
    ):
        for name, title in names.items():  # The first only loads the code.
            engine, spent = workshop.engine(f"metadata-{time.time_ns()}"), 0.0
            gc.collect()
            gc.freeze()  # Or collecting the earlier parts' objects would be timed.
            started = time.process_time()
            count = engine.import_path(workshop.data / name, "c", [*QUICK, "contour"]).total
            rest = time.process_time() - started - spent
            rows.append([title, 1000 * rest / count, 1000 * spent / count, f"{spent / rest:.1%}"])
    return table(["Set", "A quick import, ms a picture", "Metadata and words", "Added"], rows[1:])
