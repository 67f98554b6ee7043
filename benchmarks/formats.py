"""The time to decode a 12 MP picture in each format, against its codec alone."""

import io
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import rawpy
import tifffile
from PIL import Image
from psd_tools import PSDImage

from benchmarks.harness import Workshop, medians, table
from lookalike.arrays import Array
from lookalike.media import decode

_SIZE = (4000, 3000)
_Codec = Callable[[bytes], object]


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    pillow_heif.register_heif_opener()
    small = decode(workshop.wang_files()[310].read_bytes()).rgb
    grain = np.random.default_rng(0).normal(0, 2, (*_SIZE[::-1], 1))
    rgb = (cv2.resize(small, _SIZE, interpolation=cv2.INTER_CUBIC) + grain).clip(0, 255)
    rows = []
    for name, (make, codec) in formats_of(rgb.astype(np.uint8)).items():
        if not (path := workshop.work / f"12 MP {name}").exists():
            path.write_bytes(make())
        times = medians([path.read_bytes()] * 3, decode, codec, clock=time.process_time)
        rows.append([name, *(each / 1000 for each in times)])
    yield "formats", table(["Format", "Lookalike, CPU s", "The codec alone, at full size"], rows)


def formats_of(rgb: Array) -> dict[str, tuple[Callable[[], bytes | bytearray], _Codec]]:
    deep = rgb.astype(np.uint16) * 256

    def by_pillow(format: str, **options: Any) -> tuple[Callable[[], bytes], _Codec]:
        save = partial(Image.fromarray(rgb).save, format=format, **options)
        return partial(_written, save), lambda data: Image.open(io.BytesIO(data)).load()

    def tiff(levels: Array, **options: object) -> tuple[Callable[[], bytes], _Codec]:
        save = partial(tifffile.imwrite, data=levels, **{"photometric": "rgb"} | options)  # type: ignore[arg-type]
        return partial(_written, save), lambda data: tifffile.imread(io.BytesIO(data))

    sensor = [(50706, "B", 4, (1, 4, 0, 0)), (33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    hdr = {"speed": 10, "primaries": 9, "transfer": 16}
    return {
        "JPEG": by_pillow("JPEG", quality=90),
        "PNG": by_pillow("PNG", compress_level=1),
        "PNG, 16 bits": (partial(imagecodecs.png_encode, deep, level=1), imagecodecs.png_decode),
        "WebP": by_pillow("WEBP", method=0),
        "GIF": by_pillow("GIF"),
        "BMP": by_pillow("BMP"),
        "TIFF, LZW": tiff(rgb, compression="lzw"),
        "TIFF, 16 bits": tiff(deep),
        "TIFF, float": tiff(rgb / np.float32(255)),
        "PPM, 16 bits": (
            lambda: b"P6 %d %d 65535\n" % _SIZE + deep.astype(">u2").tobytes(),
            lambda data: cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED),
        ),
        "HEIC": by_pillow("HEIF", enc_params={"preset": "ultrafast"}),
        "AVIF, HDR": (partial(imagecodecs.avif_encode, rgb, 70, **hdr), imagecodecs.avif_decode),  # type: ignore[arg-type]
        "JPEG XL": (
            partial(imagecodecs.jpegxl_encode, rgb, distance=1, effort=3),
            imagecodecs.jpegxl_decode,
        ),
        "JPEG 2000": by_pillow("JPEG2000", quality_layers=[20], irreversible=True),
        "Photoshop": (
            lambda: _written(PSDImage.frompil(Image.fromarray(rgb)).save),
            lambda data: PSDImage.open(io.BytesIO(data)).topil(),
        ),
        "RAW, no preview": (
            tiff(deep[..., 1], photometric="cfa", extratags=sensor)[0],
            lambda data: rawpy.imread(io.BytesIO(data)).postprocess(),
        ),
    }


def _written(save: Callable[[io.BytesIO], object]) -> bytes:
    save(buffer := io.BytesIO())
    return buffer.getvalue()
