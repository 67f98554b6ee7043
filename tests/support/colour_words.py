"""A small method in the place of `text`, with a download that tests control."""

import threading

import numpy as np
from PIL import Image, ImageColor

from lookalike.errors import UnavailableError
from lookalike.methods import Cost, Method, registry
from tests.support.drawing import encoded


class ColourWords(Method):
    """It knows the names of colours. Like `text`, it fetches its model whenever that is needed."""

    name, title, shape = "text", "Words", (3,)
    cost = Cost(download_bytes=1_500_000_000, seconds_per_picture=2)

    def __init__(self):
        self.has_model, self.is_online, self.asked = False, True, []
        self.loaded = threading.Event()
        self.loaded.set()

    @property
    def is_prepared(self):
        return self.has_model

    def prepare(self, progress):
        if not (self.has_model or self.is_online):
            raise UnavailableError("The hub can't be reached.")
        self.has_model = True

    def describe(self, picture):
        self.prepare(None)
        return picture.rgb.mean(axis=(0, 1))

    def describe_text(self, text):
        self.prepare(None)
        self.loaded.wait(60)
        self.asked.append(text)
        name = text.split()[0]
        return np.array(ImageColor.getrgb(name) if name in ImageColor.colormap else (999, 0, 999))

    def text_limit(self, nearest, count):
        return 100


def in_place_of_text(monkeypatch):
    method = ColourWords()
    monkeypatch.setattr(registry, "Text", lambda _models: method)
    return method


def plain(*colour):
    return encoded(Image.new("RGB", (120, 80), colour))
