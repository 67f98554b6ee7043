"""These functions edit a picture as happens between its archive and the internet."""

import io
import string
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

_PAGE = (1280, 900)


def edited(name: str, image: Image.Image, random: Generator) -> bytes:
    """Return the picture with the named edit, as a JPEG of quality 50 to 85."""
    EDITS[name](image, random).save(
        file := io.BytesIO(), "JPEG", quality=int(random.integers(50, 86))
    )
    return file.getvalue()


def page_of_text(size: tuple[int, int], random: Generator) -> Image.Image:
    page = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, size[0], 50), fill=(40, 60, 90))
    for top in range(70, size[1] - 30, 26):
        draw.text((30, top), _words(size[0] // 9, random), fill=(30, 30, 30), font=_font(17))
    return page


def _part(image: Image.Image, share: float, random: Generator) -> Image.Image:
    """Cut out that share of the picture's area, from anywhere."""
    size = (np.array(image.size) * share**0.5).round().clip(min=1)
    corner = (random.random(2) * (image.size - size)).round()
    return image.crop((*corner, *(corner + size)))


def _painted_over(image: Image.Image, random: Generator) -> Image.Image:
    canvas, paint = np.array(image), np.zeros(image.size[::-1], np.uint8)
    while paint.mean() < 0.6:
        size = random.uniform(0.1, 0.4, 2) * image.size + 1
        corner = random.uniform(-0.1, 0.9, 2) * image.size
        box = corner.astype(int).tolist(), (corner + size).astype(int).tolist()
        cv2.rectangle(canvas, *box, random.integers(256, size=3).tolist(), cv2.FILLED)
        cv2.rectangle(paint, *box, 1, cv2.FILLED)
    return Image.fromarray(canvas)


def _captioned(image: Image.Image, random: Generator) -> Image.Image:
    half = ImageOps.mirror(_part(image, 0.5, random))
    font, draw = _font(max(half.height // 8, 8)), ImageDraw.Draw(half)
    for height in (0.1, 0.88):
        place, words = (half.width / 2, half.height * height), _words(14, random).upper()
        draw.text(place, words, "white", font, "mm", stroke_width=2, stroke_fill="black")
    return half


def _turned(image: Image.Image, random: Generator) -> Image.Image:
    return _part(image, 0.6, random).rotate(random.uniform(0, 360), Image.Resampling.BICUBIC, True)


def _in_screenshot(image: Image.Image, random: Generator) -> Image.Image:
    page = page_of_text(_PAGE, random)
    inset = ImageOps.expand(
        ImageOps.contain(image, (int(random.uniform(300, 500)),) * 2), 12, "white"
    )
    page.paste(inset, random.integers(50, np.subtract(_PAGE, inset.size)).tolist())
    return page


def _photographed(image: Image.Image, random: Generator) -> Image.Image:
    framed = np.asarray(ImageOps.expand(image, max(image.size) // 20, (70, 45, 25)))
    size = np.array(framed.shape[1::-1])
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
    slanted = corners + (0.2 + random.uniform(-0.13, 0.13, (4, 2))) * size
    matrix = cv2.getPerspectiveTransform(corners.astype("f4"), slanted.astype("f4"))
    canvas = (1.4 * size).astype(int).tolist()
    photo = cv2.warpPerspective(framed, matrix, canvas, borderValue=(200, 195, 180))
    light = cv2.resize(random.uniform(0.6, 1.2, (2, 3)), canvas, interpolation=cv2.INTER_CUBIC)
    lit = cv2.GaussianBlur(photo, (3, 3), 0.6) * light[..., None] + random.normal(0, 2, photo.shape)
    return Image.fromarray(lit.clip(0, 255).astype(np.uint8))


def _small_and_grey(image: Image.Image, _: Generator) -> Image.Image:
    return ImageEnhance.Contrast(ImageOps.contain(image.convert("L"), (160, 160))).enhance(1.5)


def _words(length: int, random: Generator) -> str:
    return "".join(random.choice(list(string.ascii_lowercase + "etaoin" + " " * 6), length))


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


EDITS: dict[str, Callable[[Image.Image, Generator], Image.Image]] = {
    "A quarter": lambda image, random: _part(image, 1 / 4, random),
    "A ninth": lambda image, random: _part(image, 1 / 9, random),
    "60% painted over": _painted_over,
    "Half, mirrored, with a caption": _captioned,
    "60%, turned": _turned,
    "In a screenshot": _in_screenshot,
    "Photographed at a slant": _photographed,
    "Small, grey, in high contrast": _small_and_grey,
}
