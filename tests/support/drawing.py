"""Pictures and folders to test with."""

import io

import cv2
import numpy as np
import pillow_heif
from PIL import Image

from lookalike.media import decode

pillow_heif.register_heif_opener()


def scene(seed, size=(120, 80)):
    """Soft blobs of colour, different for each seed."""
    blobs = np.random.default_rng(seed).integers(0, 256, (5, 7, 3), np.uint8)
    return Image.fromarray(cv2.resize(blobs, size, interpolation=cv2.INTER_CUBIC))


def blob(seed, side=160):
    """An irregular white shape on black."""
    random, angles = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 200)
    bumps = sum(
        random.uniform(0, 0.16) * np.cos(n * angles + random.uniform(0, 7)) for n in (3, 4, 5)
    )
    outline = (
        side * 0.25 * (1 + bumps) * np.array([np.cos(angles), 0.6 * np.sin(angles)]) + side / 2
    )
    canvas = np.zeros((side, side), np.uint8)
    return Image.fromarray(cv2.fillPoly(canvas, [outline.T.round().astype(np.int32)], 255))


def encoded(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def jpeg(seed, **options):
    return encoded(scene(seed), "JPEG", **options)


def picture_of(image):
    return decode(encoded(image))


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def album(folder, count=6):
    return write_files(folder, {f"{'ab'[n % 2]}/{n}.jpg": jpeg(n) for n in range(count)})


def photo(seed, size=(320, 240)):
    """Shapes of all sizes that hide one another: detail to match, as in a photograph."""
    random, canvas = np.random.default_rng(seed), np.array(scene(seed, size))
    for radius in 3 / random.uniform(0.02, 1, 500) ** 0.5:
        corners = random.normal(random.uniform(0, size), radius, (4, 2)).astype(np.int32)
        cv2.fillPoly(canvas, [corners], random.integers(256, size=3).tolist(), cv2.LINE_AA)
    return Image.fromarray(cv2.GaussianBlur(canvas, (3, 3), 0.7))


def photos(folder, count=6):
    files = {f"{'ab'[n % 2]}/{n}.jpg": encoded(photo(n), "JPEG", quality=90) for n in range(count)}
    return write_files(folder, files)
