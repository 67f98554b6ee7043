"""These functions make videos and documents from real photos, and read frames back."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import pypdfium2 as pdfium
from numpy.random import Generator
from PIL import Image, ImageOps

from lookalike.arrays import Pixels
from lookalike.evaluation.edits import page_of_text

RATE = 15
SHOT_SECONDS = 4
_LEAST_FIGURE_POINTS = 50
_PHOTO, _PAGE = (640, 480), (1240, 1754)


def shots(
    photos: Sequence[Path], random: Generator, size: tuple[int, int] = (640, 360), rate: int = RATE
) -> Iterator[Pixels]:
    """Yield the frames of shots that each pan, zoom and roll across two photos side by side."""
    for pair in zip(photos[::2], photos[1::2], strict=True):
        photo = np.hstack(
            [np.asarray(ImageOps.fit(Image.open(p).convert("RGB"), _PHOTO)) for p in pair]
        )
        extent = np.array(photo.shape[1::-1])
        scales = random.uniform(0.7, 0.9, 2) * (extent / size).min()
        corner = random.integers(2, size=2)
        middles = [
            extent / 2 + (end - 0.5) * 0.9 * (extent - scale * np.array(size))
            for end, scale in zip((corner, 1 - corner), scales, strict=True)
        ]
        ends = np.c_[middles, scales, random.uniform(-2, 2, 2)]
        for x, y, scale, angle in np.linspace(ends[0], ends[1], SHOT_SECONDS * rate):
            matrix = cv2.getRotationMatrix2D((x, y), angle, 1 / scale)
            matrix[:, 2] += np.divide(size, 2) - (x, y)
            yield np.asarray(cv2.warpAffine(photo, matrix, size, borderMode=cv2.BORDER_REFLECT))


def write_video(path: Path, frames: Iterable[Pixels], rate: float = RATE, **options: str) -> None:
    """Encode frames as H.264. `options` are the encoder's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    first = next(frames := iter(frames))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1001))
        stream.height, stream.width = first.shape[:2]
        stream.options = {"preset": "veryfast", "threads": "1", **options}
        for pixels in itertools.chain([first], frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())


def repeat_video(source: Path, path: Path, times: int) -> None:
    """Write a video's packets several times over, without encoding them again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        for number in range(times):
            with av.open(source) as clip:
                video = clip.streams.video[0]
                if not number:
                    stream = container.add_stream_from_template(video)
                for packet in clip.demux(video):
                    if packet.pts is not None and packet.dts is not None:
                        shift = number * (video.duration or 0)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        container.mux(packet)


def frames_of(path: Path) -> tuple[list[Any], float]:
    """Return all of a short video's frames, and how many it has a second."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        return list(container.decode(stream)), float(stream.average_rate or RATE)


def write_magazine(path: Path, photos: Sequence[Path], random: Generator) -> None:
    """Write a scanned PDF in which each page of text has one photo, on 2 to 7% of its area."""
    pages = []
    for file in photos:
        page = page_of_text(_PAGE, random)
        with Image.open(file) as image:
            photo = ImageOps.contain(image.convert("RGB"), (int(random.uniform(260, 460)),) * 2)
        photo = ImageOps.expand(photo, 20, "white")
        page.paste(photo, random.integers(70, np.subtract(_PAGE, photo.size)).tolist())
        pages.append(page)
    pages[0].save(path, save_all=True, append_images=pages[1:], resolution=150)


def figures_of(book: pdfium.PdfDocument) -> Iterator[tuple[int, Image.Image]]:
    """Yield each picture or drawing that a PDF embeds, as its page shows it, with that page."""
    kinds = [pdfium.raw.FPDF_PAGEOBJ_IMAGE, pdfium.raw.FPDF_PAGEOBJ_FORM]
    for number, page in enumerate(book, 1):
        width, height = page.get_size()
        for left, bottom, right, top in (e.get_bounds() for e in page.get_objects(kinds, 1)):
            if min(right - left, top - bottom) >= _LEAST_FIGURE_POINTS:
                margins = left, bottom, width - right, height - top
                yield number, page.render(4, crop=margins).to_pil().convert("RGB")
