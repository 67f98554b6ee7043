"""This job finds the original, or the nearest picture, for each of many queries."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, select

from lookalike.errors import (
    ConflictError,
    InvalidInputError,
    LookalikeError,
    NotFoundError,
    TooLargeError,
    TryLaterError,
)
from lookalike.importing import archives, uploads
from lookalike.importing.jobs import file_queue, history, progress
from lookalike.importing.reading import open_picture_file
from lookalike.jobs import batches, queue
from lookalike.jobs.attempt import Attempt, LockScope, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.queue import Job, State
from lookalike.jobs.tables import job_files
from lookalike.library import lookup
from lookalike.library.disk import folders
from lookalike.library.disk.other_files import ARCHIVE_SUFFIXES, left_out
from lookalike.library.disk.source_files import Queued, SourceFile
from lookalike.library.lookup import Entry
from lookalike.library.scopes import Scope
from lookalike.methods.keypoints import Likeness
from lookalike.pictures import Position
from lookalike.retrieval.confirming import ONLY_IN_TIME, SIMILAR, differs_only_in_time
from lookalike.retrieval.planner import Planner
from lookalike.retrieval.query import Example, Query
from lookalike.searches.prepared import Caches, PreparedScope
from lookalike.searches.results import Page
from lookalike.spreadsheets import to_csv
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks
from lookalike.storage.files import chunks_of, stage, too_large
from lookalike.storage.names import Numbering, to_file_name, to_text

NONE = "none"
_MOST_COPIES = 100
_BY_LIKENESS: dict[str, Outcome] = {
    Likeness.PICTURE: Outcome.FOUND,
    Likeness.FORM: Outcome.SAME_FORM,
    Likeness.SCENE: Outcome.SAME_SCENE,
}
_WITH_PICTURE = _BY_LIKENESS.values()


@dataclass(frozen=True)
class Row:
    query: str
    verdict: str
    """The name of a section of results, such as `same picture`; or none, unknown or skipped."""
    picture: Entry | None = None
    score: float | None = None
    note: str = ""
    copies: list[Entry] = field(default_factory=list)
    """The picture's other files in the collections that were searched."""
    time: float | None = None
    """The second at which a video shows the query, or at which a clip starts in it."""
    page: int | None = None
    outline: list[list[float]] = field(default_factory=list)
    """The corners of the part that it shares with the query, in fractions of the picture."""

    @property
    def position(self) -> Position | None:
        return Position.of(self.time, self.page)

    def to_rows(self) -> list[dict[str, object]]:
        """Return it as one row, whose columns are named as in the CSV."""
        facts = "collection", "id", "path", "full_path", "label"
        row: dict[str, object] = {"query": self.query, "match": str(self.verdict)}
        row |= {name: self.picture and getattr(self.picture, name) for name in facts}
        row |= {"score": self.score, "note": self.note, "time": self.time, "page": self.page}
        return [row | {"copies": [each.full_path for each in self.copies]}]


def start(backend: Backend, db: Connection, scope: Scope, method: str | None) -> int:
    among = scope.collections(db)
    needed = backend.methods.to_rank(method := method or backend.methods.auto.name).name
    if needed not in Planner.of(backend, db, among).plans:
        raise ConflictError(
            f"This needs the method {needed}. Turn it on for a collection on its admin page, "
            "or name a method that it has."
        )
    params = {"scope": scope.to_json(), "method": method, "collections": len(among)}
    title = f"Find originals in {len(among)} collections" if among[1:] else "Find originals"
    return queue.start(
        db, None if among[1:] else among[0].id, Kind.MATCHING, title, params, requires=needed
    )


def add(backend: Backend, db: Connection, job_id: int, files: Sequence[SourceFile]) -> None:
    if (job := get(db, job_id)).state == State.CANCELLED:
        raise ConflictError("That job has been stopped.")
    names = Numbering(db.scalars(select(job_files.c.path).where(job_files.c.job_id == job.id)))
    batches.reopen(db, job.id, "close matching")
    for chunk in in_chunks(each._replace(path=names.claim(each.path)) for each in files):
        file_queue.enqueue(backend, db, job.id, chunk, step="match")
    batches.close_if_idle(db, job.id)


def delete_orphans(backend: Backend, db: Connection) -> None:
    """Delete the runs whose collections have all been deleted."""
    for job in queue.of_kind(db, Kind.MATCHING):
        if not Scope.from_json(job.params["scope"]).ids(db):
            history.delete_job(backend, db, job)


def files_at(backend: Backend, path: Path, *, in_full: bool) -> Iterator[SourceFile]:
    """Yield the files of a local picture, folder or archive. Only an archive's are copied.

    With `in_full`, each is named by the path as it was given.
    """
    start = to_text(path).rstrip("/") + "/" if in_full else ""
    if path.is_dir():
        for found in folders.walk(path := path.resolve(), backend.settings.data_dir):
            target = to_text(path / to_file_name(found.path))
            yield found._replace(path=start + found.path, target=target)
    elif not path.is_file():
        raise InvalidInputError(f"There is no file or folder at {to_text(path)}.")
    elif path.name.lower().endswith(ARCHIVE_SUFFIXES):
        for found in archives.unpack(path, backend.incoming, backend.settings, lambda _: None):
            yield found._replace(path=start + found.path)
    else:
        name = to_text(path if in_full else path.name)
        yield SourceFile(name, path.stat().st_size, target=to_text(path.resolve()))


def files_in(backend: Backend, name: str, stream: IO[bytes]) -> Iterator[SourceFile]:
    """Yield the files of an uploaded picture or archive."""
    if name.lower().endswith(ARCHIVE_SUFFIXES):
        staged = stage(backend.incoming, chunks_of(stream), backend.settings.max_upload_bytes)
        try:
            yield from archives.unpack(
                staged.path, backend.incoming, backend.settings, lambda _: None
            )
        finally:
            staged.path.unlink()
    elif path := uploads.clean_path(name):
        yield uploads.receive(path, stream, backend.incoming, backend.settings)


def get(db: Connection, job_id: int) -> Job:
    if (job := queue.get(db, job_id)).kind != Kind.MATCHING:
        raise NotFoundError(f"Job {job_id} doesn't look for originals.")
    return job


def rows(db: Connection, job_id: int, offset: int, limit: int | None) -> list[Row]:
    of_job = job_files.c.job_id == get(db, job_id).id
    listed = job_files.c.outcome.in_(
        [*_WITH_PICTURE, Outcome.NOT_FOUND, Outcome.UNKNOWN, Outcome.SKIPPED]
    )
    query = select(*job_files.c["path", "outcome", "detail"]).where(of_job, listed).order_by("path")
    stored = db.execute(query.offset(offset).limit(limit)).all()
    found = {
        path: json.loads(detail) for path, outcome, detail in stored if outcome in _WITH_PICTURE
    }
    ids = (id for each in found.values() for id in (each["id"], *each.get("copies", ())))
    entries = lookup.by_ids(db, ids)

    def row(path: str, outcome: str, detail: str) -> Row:
        if match := found.get(path):
            entry = entries.get(match["id"])
            note = match.get("note", "") if entry else "That picture has left the collection since."
            copies = [entries[each] for each in match.get("copies", ()) if each in entries]
            return Row(
                path,
                match["likeness"],
                entry,
                match["score"],
                note,
                copies,
                match.get("time"),
                match.get("page"),
                match.get("outline", []),
            )
        doubt = Outcome.UNKNOWN.value if detail else NONE
        return Row(path, doubt if outcome == Outcome.NOT_FOUND else outcome, note=detail)

    return [row(*each) for each in stored]


def rows_csv(found: Iterable[Row]) -> str:
    def cells(row: Row) -> tuple[object, ...]:
        picture = row.picture
        place = (picture.collection, picture.id, picture.full_path) if picture else (None,) * 3
        copies = "\n".join(each.full_path for each in row.copies)
        return row.query, row.verdict, *place, row.score, row.note, copies, row.time, row.page

    return to_csv(
        [
            (
                "query",
                "match",
                "collection",
                "id",
                "path",
                "score",
                "note",
                "copies",
                "time",
                "page",
            ),
            *map(cells, found),
        ]
    )


def match(attempt: Attempt) -> None:
    backend, scope = attempt.backend, Scope.from_json(attempt.job.params["scope"])
    with backend.reading() as db:
        ids = {each.id for each in scope.collections(db)}
        indexing = progress.indexing_jobs(db, ids, attempt.job.requires)
    if any(not job.awaits_drive for job in indexing):
        raise TryLaterError("Waiting until the pictures are indexed.")
    delays = list(dict.fromkeys(job.note for job in indexing))
    outcomes, queries = [], {}
    for file in (Queued(*item) for item in attempt.inputs):
        try:
            queries[file.path] = Query([Example.of_upload(_read(backend, file))])
        except (InvalidInputError, TooLargeError) as error:
            outcomes.append(left_out(file.path, str(error)))
    prepared = PreparedScope(backend, attempt.cached(lambda: Caches(backend)), scope)
    answers = {}
    try:
        method = attempt.job.params["method"]
        must_confirm = backend.methods.to_index(method).confirms_matches
        pages = prepared.first_pages(queries.values(), method, 1, only_matches=must_confirm)
        answers = dict(zip(queries, pages, strict=True))
    except ConflictError:
        if not delays:
            raise
        note = " ".join([_nothing_indexed(attempt.job), *delays])
        outcomes += [FileOutcome(path, Outcome.UNKNOWN, note) for path in queries]
    for path, answer in answers.items():
        if isinstance(answer, LookalikeError):
            outcomes.append(left_out(path, str(answer)))
        else:
            outcomes.append(_outcome(attempt, path, answer, delays))
    with attempt.finishing(LockScope.COLLECTION) as db:
        file_queue.record(backend, db, attempt.job.id, outcomes)


def give_up(attempt: Attempt) -> None:
    outcomes = [left_out(path, "It crashed the search.") for path, *_ in attempt.inputs]
    with attempt.finishing() as db:
        file_queue.record(attempt.backend, db, attempt.job.id, outcomes)


def close(attempt: Attempt) -> None:
    with attempt.finishing():
        pass


def _outcome(attempt: Attempt, path: str, page: Page, delays: Sequence[str]) -> FileOutcome:
    """Return a query's answer. `delays` say why the jobs that index the pictures are held up."""
    job, best = attempt.job, next(iter(page.results), None)
    must_confirm = attempt.backend.methods.to_index(job.params["method"]).confirms_matches
    position = vars(best.position) if best and best.position else {}
    is_unchecked = page.round.findings and page.round.findings.has_unchecked
    if best and best.time is not None and best.tier == Likeness.SCENE and is_unchecked:
        note = f"It may be from {best.picture.path} at {best.position}, which couldn't be checked."
        return FileOutcome(path, Outcome.UNKNOWN, " ".join([note, *delays]))
    if best and best.match:
        found = position | {
            "id": best.picture.id,
            "likeness": best.tier,
            "score": float(f"{1 - best.distance:.3f}"),
            "outline": best.match.outline,
            "copies": [each.id for each in best.copies[:_MOST_COPIES]],
        }
        if differs_only_in_time(best.match):
            found["note"] = ONLY_IN_TIME
        return FileOutcome(path, _BY_LIKENESS[best.match.likeness], json.dumps(found))
    if best and not must_confirm:
        note = " ".join([f"Its distance is {best.distance:.4f}.", *delays])
        found = position | {"id": best.picture.id, "likeness": SIMILAR, "score": None, "note": note}
        return FileOutcome(path, Outcome.FOUND, json.dumps(found))
    if doubt := _doubt(job, page, must_confirm=must_confirm):
        return FileOutcome(path, Outcome.UNKNOWN, " ".join([doubt, *delays]))
    return FileOutcome(path, Outcome.NOT_FOUND)


def _doubt(job: Job, page: Page, *, must_confirm: bool) -> str:
    """Say why a picture that wasn't found may yet be there, if it may."""
    if not (retriever := page.plan.confirming):
        return _nothing_indexed(job) if must_confirm else "There was no picture to compare it with."
    if retriever.not_searched:
        return f"Not indexed with {retriever.method.name}: {', '.join(retriever.not_searched)}."
    if len(retriever.logs) < job.params["collections"]:
        return "A collection was deleted before its turn came."
    if not page.plan.misses_nothing:
        return f"Some pictures aren't indexed with {retriever.method.name} yet."
    if (findings := page.round.findings) and findings.has_unchecked:
        return (
            "It may be a small part of a picture, or a frame of a video, that couldn't be checked."
        )
    return "" if findings and findings.is_exhaustive else "It has too little detail."


def _nothing_indexed(job: Job) -> str:
    return f"No picture is indexed with {job.requires} yet."


def _read(backend: Backend, file: Queued) -> bytes:
    path = (
        backend.stored_files.path(file.stored_hash)
        if file.stored_hash
        else Path(to_file_name(file.target or ""))
    )
    try:
        with open_picture_file(path, limit := backend.settings.max_file_bytes) as stream:
            if os.fstat(stream.fileno()).st_size > limit:  # A query is loaded whole, even a video.
                raise too_large("The file", limit)
            return stream.read()
    except OSError as error:
        raise InvalidInputError(f"The file can't be read: {error.strerror}.") from error


STEPS = {"match": Step(match, give_up), "close matching": Step(close)}
