"""Loaded by the processes under test, so that a JPEG's comment can stall or crash its decoding.

So can a video's title, a given number of seconds into it.
"""

import os
import time
from pathlib import Path

from PIL import JpegImagePlugin

_load = JpegImagePlugin.JpegImageFile.load


def load(image):
    obey(image.info.get("comment"))
    return _load(image)


def obey(comment):
    gate = Path(os.environ["TEST_GATE"])
    if comment == b"crash":
        os.abort()
    if comment == b"gate" and gate.exists():
        (gate.parent / f"stalled-{os.getpid()}").touch()
        while gate.exists():
            time.sleep(0.02)


JpegImagePlugin.JpegImageFile.load = load

if "TEST_VIDEO_HOOKS" in os.environ:
    from lookalike.media.sequences.video import _Video

    _sketch = _Video.sketch

    def sketch(video, frame):
        word, _, seconds = video.facts.stated.get("title", "").partition(" at ")
        if seconds and frame.time >= float(seconds):
            obey(word.encode())
        return _sketch(video, frame)

    _Video.sketch = sketch
