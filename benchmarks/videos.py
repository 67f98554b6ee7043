"""Finding the video, the moment and the page that a query came from, and the cost of indexing."""

import io
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pypdfium2 as pdfium
from numpy.random import Generator
from PIL import Image

from benchmarks import footage, video_archive
from benchmarks.harness import Workshop, table
from benchmarks.video_archive import REST, Archive
from lookalike.engine import Engine, Example, Query, Result
from lookalike.evaluation.edits import EDITS, edited
from lookalike.methods.keypoints import Likeness

HALVES = ("Tuned on", "Held out")
UNEDITED = "Unedited"
_NEAR, _EXACT = 2, 0.1
_CLIP_SECONDS = 2.5
_LONG_SHOTS, _LONG_RATE, _LONG_TIMES = 5, 30, 10
_INDEXING = """
import sys, time
from worker.threads import use_one_thread
use_one_thread()
from lookalike.engine import Engine
from lookalike.settings import Settings
engine = Engine(Settings(data_dir=sys.argv[1]))
engine.import_path(sys.argv[2], "warm")
started = time.process_time()
engine.import_path(sys.argv[3], "timed")
(video,) = engine.pictures.browse("timed")
print(video.duration, len(engine.pictures.positions(video.id)), time.process_time() - started)
"""


@dataclass(frozen=True)
class Trial:
    """A Trial is a query, with where it came from."""

    kind: str
    edit: str
    data: bytes
    files: Sequence[str] = ()
    """The names of the right answers. An absent query has none."""
    time: float | None = None
    """Given only if the query would look different two seconds earlier, and later."""
    page: int | None = None
    among: Sequence[str] | None = None

    def answer(self, engine: Engine) -> Result:
        query = Query([Example.of_upload(self.data)])
        return engine.searches.preview(query, self.among, top=1).results[0]

    def is_found_in(self, best: Result) -> bool:
        return best.picture.name in self.files and best.page == self.page

    def is_within(self, seconds: float, best: Result) -> bool:
        return self.is_found_in(best) and abs((best.time or 0) - (self.time or 0)) <= seconds


_Answers = Sequence[tuple[Trial, Result]]


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    archive = video_archive.build(workshop)
    for name, trials, report in (
        ("frames", frames, frames_table),
        ("clips", clips, frames_table),
        ("pages", pages, pages_table),
        ("absent frames", absent, absent_table),
    ):
        answers = [[(t, t.answer(archive.engine)) for t in trials(archive, n)] for n in (0, 1)]
        yield name, report(answers)
    yield "video indexing", indexing(workshop)


def frames(archive: Archive, half: int) -> Iterator[Trial]:
    """Yield frames from random moments of each video, with each edit."""
    for number, (kind, path, copies) in enumerate(_videos(archive)):
        random, (every, rate) = np.random.default_rng([half, number]), footage.frames_of(path)
        for edit in (UNEDITED, *EDITS):
            at, seed = random.integers(len(every)), random.integers(2**32)
            nearby = at, at - round(_NEAR * rate), at + round(_NEAR * rate)
            data, *others = (
                _edited(edit, every[n].to_image(), np.random.default_rng(seed))
                for n in nearby
                if 0 <= n < len(every)
            )
            moves = all(_differ(data, each) for each in others)
            yield Trial(kind, edit, data, copies, at / rate if moves else None)


def clips(archive: Archive, half: int) -> Iterator[Trial]:
    """Yield a piece of each video, at half the size and encoded again."""
    for number, (kind, path, copies) in enumerate(_videos(archive)):
        random, (every, rate) = np.random.default_rng([half, number, 1]), footage.frames_of(path)
        start = random.integers(len(every) - (count := round(_CLIP_SECONDS * rate)))
        size = [max(side // 4 * 2, min(side, 176)) for side in (every[0].width, every[0].height)]
        cut = [np.asarray(each.to_image().resize(size)) for each in every[start : start + count]]
        with tempfile.TemporaryDirectory() as folder:
            footage.write_video(file := Path(folder, "clip.mp4"), cut, rate)
            moves = _differ(*(_png(Image.fromarray(each)) for each in (cut[0], cut[-1])))
            yield Trial(kind, "", file.read_bytes(), copies, start / rate if moves else None)


def pages(archive: Archive, half: int) -> Iterator[Trial]:
    """Yield the book's pages and figures, and the magazine's photos, with the edits in turn.

    An edit that leaves only blank paper makes no query.
    """
    random, edits = np.random.default_rng([half, 2]), [UNEDITED, *EDITS]
    with closing(pdfium.PdfDocument(archive.book)) as book:
        drawn = [page.render(1.5).to_pil().convert("RGB") for page in book]
        figures = [*footage.figures_of(book)]
    sources = {
        "A page of the book": (archive.book, [*enumerate(drawn, 1)]),
        "A figure of the book": (archive.book, figures),
        "A photo on a page": (
            archive.magazine,
            [(n, Image.open(p).convert("RGB")) for n, p in enumerate(archive.magazine_photos, 1)],
        ),
    }
    for kind, (file, every) in sources.items():
        chosen = random.permutation(np.arange(half, len(every), 2))
        for number, at in enumerate(np.resize(chosen, 4 * len(edits))):
            (page, image), edit = every[at], edits[number % len(edits)]
            seed, paper = random.integers(2**32), Image.new("RGB", image.size, "white")
            data, blank = (_edited(edit, e, np.random.default_rng(seed)) for e in (image, paper))
            if _differ(data, blank, share=0):
                yield Trial(kind, edit, data, [file.name], page=page)


def absent(archive: Archive, half: int) -> Iterator[Trial]:
    """Yield frames of the real clips, each left out in turn, and of the made ones' sequels."""
    random = np.random.default_rng([half, 3])
    for name, paths in archive.real.items():
        among = [*archive.real.keys() - {name}, REST]
        for edit, data in _some(footage.frames_of(paths[-1])[0], 6, random):
            yield Trial("A real clip, left out", edit, data, among=among)
    last_shot = footage.SHOT_SECONDS * footage.RATE
    for path in archive.continuations:
        every, _ = footage.frames_of(path)
        for kind, part, count in (
            ("The second half of a made clip", every[:-last_shot], 3),
            ("Another shot of a made clip's objects", every[-last_shot:], 2),
        ):
            yield from (Trial(kind, *each, among=[REST]) for each in _some(part, count, random))


def frames_table(halves: Iterable[_Answers]) -> str:
    def row(answers: _Answers) -> list[str]:
        timed = [(trial, best) for trial, best in answers if trial.time is not None]
        return [
            _share(trial.is_found_in(best) for trial, best in answers),
            _share(t.is_found_in(best) and best.tier == Likeness.PICTURE for t, best in answers),
            *(_share(t.is_within(each, best) for t, best in timed) for each in (_NEAR, _EXACT)),
        ]

    columns = ["From", "Half", "Its video is first", "As the same picture", "Within 2 s"]
    rows = [[kind, half, *row(answers)] for kind, half, answers in _grouped(halves)]
    return table([*columns, "Within 0.1 s"], rows)


def pages_table(halves: Iterable[_Answers]) -> str:
    rows = [
        [
            kind,
            half,
            _share(trial.is_found_in(best) for trial, best in answers if trial.edit == UNEDITED),
            _share(trial.is_found_in(best) for trial, best in answers if trial.edit != UNEDITED),
        ]
        for kind, half, answers in _grouped(halves)
    ]
    return table(["The query is", "Half", "Its page is first, unedited", "Edited"], rows)


def absent_table(halves: Iterable[_Answers]) -> str:
    rows = [
        [
            kind,
            half,
            _share(best.tier == Likeness.PICTURE for _, best in answers),
            _share(best.match is not None for _, best in answers),
        ]
        for kind, half, answers in _grouped(halves)
    ]
    return table(["Absent frames of", "Half", "Called the same picture", "Any match"], rows)


def indexing(workshop: Workshop) -> str:
    """Import a 1080p clip, and one ten times as long, each in a process of its own."""
    root, photos = workshop.work / "video files", sorted(workshop.data.glob("coco/pictures/*"))
    short, long = (root / name / "1080p.mp4" for name in ("short", "long"))
    if not long.exists():
        random = np.random.default_rng(0)
        shots = footage.shots(photos[: 2 * _LONG_SHOTS], random, (1920, 1080), _LONG_RATE)
        footage.write_video(short, shots, _LONG_RATE, g="60", crf="20")
        footage.repeat_video(short, long, _LONG_TIMES)
    rows = []
    for path in (short, long):
        with tempfile.TemporaryDirectory(dir=workshop.work) as data:
            line = [sys.executable, "-c", _INDEXING, data, str(root / "carphone"), str(path.parent)]
            printed, memory = _run_watched(line)
        length, count, seconds = map(float, printed.split())
        rate = 8e-6 * path.stat().st_size / length
        rows.append([round(length), rate, int(count), seconds, length / seconds, int(memory / 1e6)])
    columns = ["Length, s", "Mbit/s", "Frames indexed", "CPU seconds", "Times its playing speed"]
    return table([*columns, "Peak memory, MB"], rows, 1)


def _run_watched(line: Sequence[str]) -> tuple[bytes, int]:
    """Return a program's output and its peak memory. The kernel's count includes the parent's."""
    peak = 0
    with psutil.Popen(line, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        return process.stdout.read(), peak


def _videos(archive: Archive) -> Iterator[tuple[str, Path, list[str]]]:
    """Yield each video's kind, its file, and the names of all the files that show it."""
    for paths in archive.real.values():
        yield from (("Real clips", path, [each.name for each in paths]) for path in paths)
    yield from (("Made clips", path, [path.name]) for path in archive.made)


def _some(every: Sequence[Any], count: int, random: Generator) -> Iterator[tuple[str, bytes]]:
    """Yield random frames, each with another edit and its name."""
    for edit in random.choice([UNEDITED, *EDITS], count, replace=False).tolist():
        yield edit, _edited(edit, every[int(random.integers(len(every)))].to_image(), random)


def _edited(edit: str, image: Image.Image, random: Generator) -> bytes:
    return _png(image) if edit == UNEDITED else edited(edit, image, random)


def _png(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def _differ(*files: bytes, share: float = 0.01) -> bool:
    """Tell whether more than a share of two pictures' pixels clearly differ."""
    one, other = (np.asarray(Image.open(io.BytesIO(each)).convert("L"), int) for each in files)
    return bool((np.abs(one - other) > 24).mean() > share)


def _grouped(halves: Iterable[_Answers]) -> Iterator[tuple[str, str, _Answers]]:
    groups = defaultdict[str, dict[str, list[tuple[Trial, Result]]]](partial(defaultdict, list))
    for half, answers in zip(HALVES, halves, strict=False):
        for trial, best in answers:
            groups[trial.kind][half].append((trial, best))
    return ((kind, half, each) for kind in groups for half, each in groups[kind].items())


def _share(outcomes: Iterable[bool]) -> str:
    every = list(outcomes)
    return f"{sum(every)} of {len(every)}"
