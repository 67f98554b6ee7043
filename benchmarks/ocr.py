"""How well and how quickly `ocr` reads, against RapidOCR with its defaults.

The thresholds were set on the first, third, fifth and so on of each set's pictures.
"""

import io
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from benchmarks.harness import Workshop, milliseconds, table
from lookalike.derived.content import StoredContent
from lookalike.derived.legible import LegiblePixels
from lookalike.engine import Engine, Entry
from lookalike.library import items
from lookalike.library.filtering import words
from lookalike.methods.ocr import Ocr

_HALVES = ("Tuned on", "Held out")
_WANG_WITHOUT_TEXT = (1, 4, 5, 6, 7, 8)
"""Beaches, dinosaurs, elephants, flowers, horses and mountains."""
_ANGLES = (0, 90, 180, 270, 10, 40)
_SCREENS = {(1170, 2532): 30, (1366, 768): 11, (1920, 1080): 12, (3840, 2160): 14}
"""For each size, how high the print is."""


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine, data = workshop.engine("ocr"), workshop.data
    wang = [f for f in workshop.wang_files() if int(f.stem) // 100 in _WANG_WITHOUT_TEXT]
    wang = sorted((f for f in wang if int(f.stem) % 5 == 0), key=lambda f: int(f.stem))
    receipts = _read(engine, "receipts", _files((data / "receipts/pictures").glob("*.jpg")))
    plain = _read(engine, "plain", {file.name: file.read_bytes() for file in wang})
    coco = _read(engine, "coco", _files((data / "coco/pictures").glob("*.jpg")))

    rows: list[list[Any]] = [
        [f"Words of the {len(receipts)} receipts that find their receipt"],
        [f"Of {len(plain)} photos without text, those that got some"],
        [f"Of {len(coco)} COCO photos, those that got text"],
        ["Those that would, if none were dismissed by its thumbnail"],
    ]
    for half in range(2):
        rows[0].append(_share_found(engine, "receipts", receipts[half::2], data))
        rows[1].append(sum(bool(each.text) for each in plain[half::2]))
        rows[2].append(sum(bool(each.text) for each in coco[half::2]))
        rows[3].append(sum(_has_text(engine, each) for each in coco[half::2]))
    yield "ocr-quality", table(["", *_HALVES], rows, 3)

    without_text = [each for each in coco[1::2] if not _has_text(engine, each)]
    timed = {"A receipt": receipts[1::2][::7], "A photo without text": without_text}
    yield "ocr-time", _times(engine, timed)
    yield "ocr-turned", _turned(engine, receipts[1::2][::13], data)
    yield "ocr-screens", _screens(engine, data)


def _files(paths: Iterator[Path]) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in paths}


def _read(engine: Engine, name: str, files: dict[str, bytes]) -> list[Entry]:
    (folder := engine.settings.data_dir.parent / "ocr-files" / name).mkdir(
        parents=True, exist_ok=True
    )
    for path, data in files.items():
        (folder / path).write_bytes(data)
    engine.import_path(folder, name, ["global", "ocr"])
    return engine.pictures.browse(name, len(files))


def _share_found(engine: Engine, name: str, receipts: Sequence[Entry], data: Path) -> float:
    """Return the share of what stands between spaces in the truth that the filter finds."""

    @cache
    def found_by(word: str) -> set[int]:
        return {each.id for each in engine.pictures.browse(name, 1000, q=word)}

    outcomes = [
        each.id in found_by(word)
        for each in receipts
        for word in set((data / f"receipts/truth/{Path(each.name).stem}.txt").read_text().split())
        if words.split(word)
    ]
    return sum(outcomes) / len(outcomes)


@cache
def _has_text(engine: Engine, entry: Entry) -> bool:
    return bool(Ocr().describe(StoredContent(engine.backend, entry.hash).pixels(Ocr.side)).size)


def _times(engine: Engine, sets: dict[str, list[Entry]]) -> str:
    """Time both from the file to its text, in turns, on one core."""
    from rapidocr import RapidOCR

    threads = {f"EngineConfig.onnxruntime.{each}_op_num_threads": 1 for each in ("intra", "inter")}
    reference, method = RapidOCR(params=threads | {"Global.log_level": "error"}), Ocr()

    def ours(entry: Entry) -> None:
        legible = LegiblePixels(engine.backend, StoredContent(engine.backend, entry.hash))
        if picture := legible.of(items.whole(entry.hash), method):
            method.describe(picture)

    def theirs(entry: Entry) -> None:
        reference(entry.full_path)

    rows = []
    for title, entries in sets.items():
        times = [
            [milliseconds(lambda: work(each), time.process_time) for work in (ours, theirs)]  # noqa: B023
            for each in [entries[0], *entries]
        ]
        own, other = (sum(column) / len(entries) for column in zip(*times[1:], strict=True))
        rows.append([title, len(entries), round(own), round(other), own / other])
    return table(["", "Pictures", "`ocr`, mean CPU ms", "RapidOCR's defaults", "Ratio"], rows)


def _turned(engine: Engine, receipts: Sequence[Entry], data: Path) -> str:
    shares: list[object] = [f"Words found, of {len(receipts)} receipts"]
    for angle in _ANGLES:
        files = {}
        for each in receipts:
            image = Image.open(each.full_path).convert("RGB")
            turned = image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
            files[each.name] = _jpeg(turned)
        name = f"turned-{angle}"
        shares.append(_share_found(engine, name, _read(engine, name, files), data))
    return table(["Turned by", *(f"{each}°" for each in _ANGLES)], [shares])


def _screens(engine: Engine, data: Path) -> str:
    """Look for a flight number in small print, on screens with a heading and a photo."""
    rows, photo = [], Image.open(min((data / "coco/pictures").glob("*.jpg")))
    for (width, height), print_height in _SCREENS.items():
        screen = Image.new("RGB", (width, height), "#f4f4f6")
        screen.paste(photo.resize((width, height // 3)))
        draw = ImageDraw.Draw(screen)
        for text, top, size in (("Your trip", 0.4, 4), ("Flight LH4417 leaves at 09:35", 0.7, 1)):
            font = ImageFont.load_default(size * print_height)
            draw.text((width / 10, top * height), text, "#222", font)
        _read(engine, name := f"screen-{width}", {"screen.jpg": _jpeg(screen)})
        is_found = engine.pictures.count(name, q='"flight LH4417"')
        rows.append([f"{width} × {height}", print_height, "Yes" if is_found else "No"])
    return table(["Screenshot", "Print, pixels", "Its flight number is found"], rows)


def _jpeg(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()
