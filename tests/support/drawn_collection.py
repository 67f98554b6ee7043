"""A drawn collection of colours, textures and shapes, which needs no model."""

import colorsys
import io
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from PIL import Image

from lookalike.arrays import Array, Floats
from lookalike.engine import Target

WIDTH, HEIGHT = 420, 280
_Y, _X = np.indices((HEIGHT, WIDTH), np.float32)
Random = np.random.Generator


def import_into(engine, per_class=8):
    """Import it under the samples' name."""
    files = ((path, io.BytesIO(data)) for path, data in generate(per_class))
    methods = ["roi", "global", "legendre", "contour", "keypoints"]
    return engine.imports.from_files(files, Target("Samples", methods))


def generate(per_class=8) -> Iterator[tuple[str, bytes]]:
    """Yield (path, JPEG) pairs, which are the same every time."""
    random = np.random.default_rng(0)
    for label, draw in _CLASSES.items():
        for number in range(1, per_class + 1):
            pixels = (255 * draw(random).clip(0, 1)).astype(np.uint8)
            Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=90)
            yield f"{label}/{label.partition('/')[2]}-{number}.jpg", file.getvalue()


def _colour(random: Random, hue: float, saturation: float, value: float) -> Floats:
    shift = random.normal(0, [0.012, 0.04, 0.03])
    hsv = (hue + shift[0]) % 1, *np.add([saturation, value], shift[1:]).clip(0, 1)
    return np.array(colorsys.hsv_to_rgb(*hsv))


def _paint(canvas: Array, colour: Array, coverage: Array) -> Floats:
    painted: Floats = canvas + (colour - canvas) * coverage.clip(0, 1)[..., None]
    return painted


def _landscape(sky: tuple[float, float], land: float, roughness: float, random: Random) -> Floats:
    top, horizon = _colour(random, sky[0], 0.6, 0.8), _colour(random, sky[1], 0.5, 1)
    canvas = _paint(top, horizon, _Y / (0.55 * HEIGHT))
    sun = np.hypot(_X - random.uniform(60, WIDTH - 60), _Y - random.uniform(45, 100))
    canvas = _paint(canvas, np.array([1, 0.97, 0.85]), random.uniform(18, 30) - sun)
    for layer in range(4):
        waves = [np.sin(_X * pace / 90 + random.uniform(0, 7)) / pace for pace in (1, 2.3, 5.1)]
        ridge = HEIGHT * (0.48 + 0.13 * layer) + roughness * np.sum(waves, axis=0)
        colour = _colour(random, land, 0.4 + 0.1 * layer, 0.8 - 0.15 * layer)
        canvas = _paint(canvas, colour, _Y - ridge)
    return canvas


def _texture(weave: Callable[[Array, Array], Array], hue: float, random: Random) -> Floats:
    angle, pace = random.uniform(-0.25, 0.25), random.uniform(0.2, 0.3)
    along = pace * (_X * np.cos(angle) + _Y * np.sin(angle))
    across = pace * (_Y * np.cos(angle) - _X * np.sin(angle))
    light, dark = _colour(random, hue, 0.2, 0.95), _colour(random, hue, 0.65, 0.55)
    return _paint(light, dark, 0.5 + 3 * weave(along, across))


def _shape(radius: Callable[[Array], Array], random: Random) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 720)
    outline = radius(angles) * np.exp(1j * (angles + random.uniform(0, 7)))
    outline = outline * random.uniform(80, 120) + complex(random.uniform(150, 270), HEIGHT / 2)
    coverage = np.zeros((HEIGHT, WIDTH), np.uint8)
    points = np.column_stack([outline.real, outline.imag]) * 16
    cv2.fillPoly(coverage, [points.astype(np.int32)], [255], cv2.LINE_AA, shift=4)
    ink = _colour(random, random.random(), 0.65, 0.55)
    return _paint(np.array([0.97, 0.96, 0.93]), ink, coverage / 255)


def _polygon(corners: int, angles: Array) -> Array:
    half = np.pi / corners
    radii: Array = np.cos(half) / np.cos(angles % (2 * half) - half)
    return radii


_CLASSES: dict[str, Callable[[Random], Floats]] = {
    "colour/dunes": partial(_landscape, (0.55, 0.13), 0.09, 12),
    "colour/hills": partial(_landscape, (0.58, 0.5), 0.31, 18),
    "colour/sea": partial(_landscape, (0.6, 0.53), 0.57, 4),
    "colour/sunset": partial(_landscape, (0.92, 0.08), 0.8, 24),
    "texture/stripes": partial(_texture, lambda x, _: np.sin(x), 0.6),
    "texture/checks": partial(_texture, lambda x, y: np.sin(x / 2) * np.sin(y / 2), 0),
    "texture/dots": partial(_texture, lambda x, y: np.sin(x) + np.sin(y) - 1, 0.45),
    "shape/stars": partial(_shape, lambda a: 0.4 / (1 - 0.6 * abs(a * 5 / np.pi % 2 - 1))),
    "shape/flowers": partial(_shape, lambda a: 0.6 + 0.4 * abs(np.cos(3 * a))),
    "shape/triangles": partial(_shape, partial(_polygon, 3)),
    "shape/leaves": partial(_shape, lambda a: 1 / (1 + 1.4 * abs(np.sin(a)))),
}
