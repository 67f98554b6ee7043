"""Made-up pictures that are hard to tell apart, or to find: receipts, pages, skies, logos."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

_WORDS = "the and of a in to river paper stone window letter engine market garden winter".split()  # noqa: SIM905


def _line(count: int, random: Generator) -> str:
    return " ".join(random.choice(_WORDS, count))


def receipt(random: Generator) -> Image.Image:
    draw = ImageDraw.Draw(image := Image.new("RGB", (540, 1170), "white"))
    draw.rectangle((0, 0, 540, 130), "#1a5fb4")
    draw.text((30, 70), "Payment sent", "white", ImageFont.load_default(34))
    draw.text((150, 260), f"{random.uniform(100, 9999):.2f}", "black", ImageFont.load_default(60))
    for top in range(450, 800, 70):
        draw.text(
            (40, top), _line(int(random.integers(3, 7)), random), "#333", ImageFont.load_default(22)
        )
    draw.rounded_rectangle((40, 1020, 500, 1100), 20, "#1a5fb4")
    return image


def page(random: Generator) -> Image.Image:
    draw = ImageDraw.Draw(image := Image.new("RGB", (827, 1169), "white"))
    for top in range(100, 1070, 22):
        draw.text((80, top), _line(15, random), "black", ImageFont.load_default(16))
    return image


def terminal(random: Generator) -> Image.Image:
    draw = ImageDraw.Draw(image := Image.new("RGB", (1200, 800), "#0c0c0c"))
    for top in range(10, 100, 22):
        draw.text((10, top), f"$ {_line(7, random)}", "#ccc", ImageFont.load_default(15))
    return image


def sky(random: Generator) -> Image.Image:
    draw = ImageDraw.Draw(image := Image.new("RGB", (1200, 800), (3, 3, 12)))
    for x, y, radius, light in random.uniform((0, 0, 0.5, 90), (1200, 800, 2.2, 255), (60, 4)):
        draw.circle((x, y), radius, (int(light),) * 3)
    return image


def logo(random: Generator) -> Image.Image:
    """Shapes and letters on a disc, with transparent corners."""

    def colour(low: int, high: int) -> tuple[int, ...]:
        return tuple(random.integers(low, high, 3).tolist())

    draw = ImageDraw.Draw(image := Image.new("RGBA", (320, 320)))
    draw.ellipse((4, 4, 316, 316), colour(0, 130))
    for _ in range(3):
        draw.polygon(
            random.uniform((70, 45), (250, 190), (4, 2)).ravel().tolist(), colour(110, 256)
        )
    name = "".join(random.choice(list("ABEGKMRSWZ"), 4))
    draw.text((160, 230), name, "white", ImageFont.load_default(64), "mm", stroke_width=1)
    return image


def with_logo(
    photo: Image.Image, mark: Image.Image, share: float, random: Generator
) -> Image.Image:
    """`share` is of the photo's longer side."""
    small = mark.resize((round(share * max(photo.size)),) * 2, Image.Resampling.LANCZOS)
    (marked := photo.copy()).paste(
        small, random.integers(np.subtract(photo.size, small.size)).tolist(), small
    )
    return marked


def burst(photo: Image.Image, subject: Image.Image, frame: int, random: Generator) -> Image.Image:
    """The camera shakes a little, and a small subject moves."""
    width, height = photo.size
    small = subject.resize((width // 16, width // 16))
    (scene := photo.copy()).paste(small, (width // 4 + frame * width // 30, 2 * height // 3))
    left, top = random.uniform(0, 0.01, 2) * photo.size
    return scene.resize(photo.size, box=(left, top, left + 0.99 * width, top + 0.99 * height))


LOOKALIKES: dict[str, Callable[[Generator], Image.Image]] = {
    "receipts": receipt,
    "pages": page,
    "terminals": terminal,
    "skies": sky,
}
