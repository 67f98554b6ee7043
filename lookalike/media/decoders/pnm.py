"""This module decodes PBM, PGM and PPM."""

import re

import cv2
import numpy as np

from lookalike.errors import UnreadablePictureError
from lookalike.media import samples
from lookalike.media.decoders import pillow
from lookalike.media.decoders.base import Frame, Request, opened

_MAXIMUM = re.compile(rb"P[2356](?:(?:\s|#[^\r\n]*+)++(\d++)){3}")


def load(data: bytes, request: Request) -> Frame:
    file, stated = opened(data, "PPM"), _MAXIMUM.match(data)
    if not stated or (maximum := int(stated[1])) < 2**8:
        return pillow.frame_of(file, request)
    request.admit(file.size)  # Pillow would read these in pure Python.
    levels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if levels is None:
        raise UnreadablePictureError("The picture is damaged or truncated.")
    levels = cv2.cvtColor(levels, cv2.COLOR_BGR2RGB) if levels.ndim == 3 else levels
    image = samples.to_image(levels, white=maximum if maximum < 2**16 - 1 else None)
    return Frame(image, file.size, "image/x-portable-anymap")
