"""Loaded by the processes under test, so that a JPEG's comment can stall or crash its decoding."""

import os
import time
from pathlib import Path

from PIL import JpegImagePlugin

_load = JpegImagePlugin.JpegImageFile.load


def load(image):
    comment, gate = image.info.get("comment"), Path(os.environ["TEST_GATE"])
    if comment == b"crash":
        os.abort()
    if comment == b"gate" and gate.exists():
        (gate.parent / f"stalled-{os.getpid()}").touch()
        while gate.exists():
            time.sleep(0.02)
    return _load(image)


JpegImagePlugin.JpegImageFile.load = load
