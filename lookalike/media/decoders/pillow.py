"""This module decodes the formats that Pillow reads rightly by itself."""

from PIL import Image

from lookalike.media import samples
from lookalike.media.decoders.base import Frame, Request, fit, opened, orientation_in


def load(format: str, data: bytes, request: Request) -> Frame:
    return frame_of(opened(data, format), request)


def frame_of(file: Image.Image, request: Request) -> Frame:
    size, profile = file.size, file.info.get("icc_profile")
    media_type = Image.MIME.get(file.format or "", "application/octet-stream")
    file.draft(None, fit(size, request.side))
    request.admit(size, drafted := file.size)
    file.load()
    if file.size == drafted[::-1]:  # Pillow turns a TIFF upright as it loads it.
        size = size if drafted[0] == drafted[1] else size[::-1]
    image = samples.of_deep_grey(file) if file.mode.startswith(("I", "F")) else file
    return Frame(image, size, media_type, orientation_in(file.getexif), profile)
