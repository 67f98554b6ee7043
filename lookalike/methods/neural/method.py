"""This module has the method `neural`, and the base of all that run vision transformers."""

import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from lookalike import cores
from lookalike.arrays import Array, Floats
from lookalike.indexes import IndexReader
from lookalike.indexes.compressed import CompressedReader
from lookalike.methods.base import Cost, Method, Progress
from lookalike.methods.cosine import CosineMethod
from lookalike.methods.neural.store import Model, ModelStore
from lookalike.pictures import Bitmap

DINOV2 = Model(
    "facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    checksums={
        "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
    },
    download_bytes=88_249_960,
    builder="build_dinov2",
    grid=(13, 12),
    build=2,
)
SIGLIP2 = Model(
    "google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    checksums={
        "model.safetensors": "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        "tokenizer.json": "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    },
    download_bytes=1_535_163_943,
    builder="build_siglip2",
    grid=(14, 14),
    build=2,
)
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""The means and deviations of the colours that DINOv2 was trained on."""
UNIT = np.iinfo(np.int16).max
"""Vectors are stored at this length in 16 bits, which halves the bytes that a search reads."""


class Transformer(Method):
    """These methods run a vision transformer, which is fetched and built at first use."""

    describes_tiles = True
    model: Model
    patch: int
    mean: tuple[float, float, float]
    deviation: tuple[float, float, float]

    def __init__(self, store: ModelStore) -> None:
        self.version = self.model.version
        self._store = store
        self._sessions: dict[str, Any] = {}
        self._loading = threading.Lock()

    @property
    def is_prepared(self) -> bool:
        return self._store.has(self.model)

    @property
    def needs_download(self) -> bool:
        return not (self.is_prepared or self._store.has_weights(self.model))

    def prepare(self, progress: Progress) -> None:
        self._store.built(self.model, progress)

    def is_damaged(self) -> bool:
        return self._store.is_damaged(self.model)

    def repair(self) -> None:
        self._store.repair(self.model, lambda *_: None)

    def pixels(self, picture: Bitmap, grid: tuple[int, int] | None = None) -> Floats:
        """Return (height, width, 3) pixels, normalised as the model was trained."""
        across, down = grid or self.model.grid
        size = across * self.patch, down * self.patch
        resized = Image.fromarray(picture.rgb).resize(size, Image.Resampling.BICUBIC)
        return np.asarray(cv2.LUT(np.asarray(resized), self._normalised_levels))

    def inputs(self, picture: Bitmap, grid: tuple[int, int] | None = None) -> dict[str, Array]:
        """Return the patches and their positions, without those that are mostly ignored."""
        across, down = grid or self.model.grid
        pixels = self.pixels(picture, grid).reshape(down, self.patch, across, self.patch, 3)
        patches = pixels.swapaxes(1, 2).reshape(1, across * down, -1)
        positions = np.arange(across * down)
        if picture.visible is not None:
            visible = Image.fromarray(picture.visible.astype(np.float32))
            shares = np.asarray(visible.resize((across, down), Image.Resampling.BOX)).ravel()
            positions = positions[shares >= 0.75 * shares.max()]
        return {"patches": patches[:, positions], "positions": positions}

    @cached_property
    def _normalised_levels(self) -> Floats:
        levels = np.arange(256).reshape(-1, 1, 1) / 255
        return np.asarray((levels - self.mean) / self.deviation, np.float32)

    @property
    def folder(self) -> Path:
        return self._store.built(self.model, lambda *_: None)

    def run(self, tower: str, inputs: dict[str, Array]) -> Array:
        """Run a graph on one picture. Activations are quantised per batch, so more would mix."""
        with self._loading:
            if tower not in self._sessions:
                self._sessions[tower] = open_session(self.folder / f"{tower}.onnx")
        return np.asarray(self._sessions[tower].run(None, inputs)[0])


class Embedding(Transformer, CosineMethod):
    """These methods compare one vector for each picture by cosine distance."""

    dtype, unit = np.int16, UNIT

    def describe(self, picture: Bitmap) -> Array:
        return self.stored(self.run("picture", self.inputs(picture)).ravel())


class Neural(Embedding):
    name = "neural"
    title = "Subject"
    good_for = "the same thing or scene, whatever its colours; the best choice for photos"
    shape = (384,)
    poor_distance = 0.7
    by_default = True
    exact_up_to = 1_000_000
    cost = Cost(DINOV2.download_bytes, seconds_per_picture=0.025)
    model = DINOV2
    patch = 14
    mean, deviation = IMAGENET

    def large_index(self) -> IndexReader:
        layout = self.shape, self.dtype
        return CompressedReader(self.exported, self.exported, self.distances, 1, layout)


def open_session(graph: Path | bytes) -> Any:
    import onnxruntime  # noqa: PLC0415  (slow to import, and not always needed)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores.count()
    # Its threads spin while they wait, which must end with the run.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
