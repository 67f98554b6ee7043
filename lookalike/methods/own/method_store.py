"""This module keeps the owner's methods in a folder, where every process finds new ones."""

import json
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from lookalike.files import writing_whole
from lookalike.methods.base import Cost, Method
from lookalike.methods.own.onnx_model import ModelSettings, OnnxModel
from lookalike.methods.own.vectors import ImportedVectors

log = logging.getLogger(__name__)


class MethodStore:
    """A MethodStore has one file for each method and version, which never changes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loaded: dict[str, Method | None] = {}

    def methods(self) -> list[Method]:
        try:
            names = sorted(name for name in os.listdir(self._folder) if name.endswith(".json"))  # noqa: PTH208
        except FileNotFoundError:
            return []
        self._loaded = loaded = {name: self._loaded.get(name) or self._load(name) for name in names}
        return list(filter(None, loaded.values()))

    def add(
        self, method: Method, settings: ModelSettings | None = None, model: bytes = b""
    ) -> None:
        path = self._folder / f"{method.name}.{method.version}.json"
        stated: dict[str, Any] = {"length": method.shape[0]}
        if settings and method.cost:
            stated |= {
                "settings": settings.model_dump(),
                "seconds": method.cost.seconds_per_picture,
            }
            with writing_whole(path.with_suffix(".onnx"), durable=True) as file:
                file.write(model)
        with writing_whole(path, durable=True) as file:
            file.write(json.dumps(stated).encode())

    def remove(self, method: Method) -> None:
        for suffix in ("json", "onnx"):
            (self._folder / f"{method.name}.{method.version}.{suffix}").unlink(missing_ok=True)

    def _load(self, file_name: str) -> Method | None:
        path = self._folder / file_name
        with suppress(OSError, ValueError, KeyError):
            (name, version, _), stated = file_name.split("."), json.loads(path.read_bytes())
            if "settings" not in stated:
                return ImportedVectors(name, version, stated["length"])
            model = OnnxModel(
                ModelSettings(**stated["settings"]), version, path.with_suffix(".onnx").read_bytes
            )
            model.shape, model.cost = (stated["length"],), Cost(0, stated["seconds"])
            return model
        if file_name not in self._loaded:
            log.warning("%s is damaged, so that method is left out.", path)
        return None
