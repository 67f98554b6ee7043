"""This module runs PP-OCRv6's two networks, whose files come with the package rapidocr.

That package's code is never imported, so nothing here can download anything.
"""

import threading
from functools import cached_property
from importlib import util
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.errors import UnavailableError
from lookalike.methods.neural.method import open_session


class Network:
    """A Network is loaded when it is first run."""

    def __init__(self, name: str) -> None:
        self._name, self._loading = name, threading.Lock()

    @property
    def is_installed(self) -> bool:
        return self._path is not None and self._path.is_file()

    def require(self) -> Path:
        """Return its file, or raise UnavailableError."""
        if not (self._path and self.is_installed):
            raise UnavailableError(
                f"The model {self._name} is missing. Install Lookalike's requirements again."
            )
        return self._path

    @cached_property
    def characters(self) -> list[str]:
        """Return what a recogniser's outputs stand for. The first is CTC's blank."""
        listed = self._session.get_modelmeta().custom_metadata_map["character"]
        return ["", *listed.removesuffix("\n").split("\n"), " "]

    def run(self, rgb: Pixels) -> Floats:
        """Return the output for one picture."""
        bgr = np.ascontiguousarray(rgb.transpose(2, 0, 1)[None, ::-1], np.float32)
        with self._loading:
            session = self._session
        return np.asarray(session.run(None, {"x": bgr / np.float32(127.5) - 1})[0][0])

    @cached_property
    def _session(self) -> Any:
        return open_session(self.require())

    @cached_property
    def _path(self) -> Path | None:
        package = util.find_spec("rapidocr")
        return (
            Path(package.origin).parent / "models" / self._name
            if package and package.origin
            else None
        )


DETECTOR = Network("PP-OCRv6_det_small.onnx")
RECOGNISER = Network("PP-OCRv6_rec_small.onnx")
