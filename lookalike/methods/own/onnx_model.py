"""This module defines a method that runs the owner's ONNX model."""

import threading
import tomllib
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from PIL import Image, ImageOps
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from lookalike.arrays import Array
from lookalike.errors import InvalidInputError, NothingToDescribeError
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods.base import Cost
from lookalike.methods.cosine import CosineMethod
from lookalike.methods.neural.method import open_session
from lookalike.pictures import Bitmap

_Channels = Annotated[
    tuple[float, float, float],
    BeforeValidator(lambda given: (given,) * 3 if isinstance(given, int | float) else given),
]
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}


class ModelSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: str
    size: int = Field(ge=8, le=2048)
    mean: _Channels
    deviation: _Channels
    """Both are for RGB values from 0 to 1."""
    output: str | None = None
    fit: Literal["stretch", "crop"] = "stretch"
    pooling: Literal["first", "mean"] | None = None
    """For an output of tokens. Maps of features are always averaged."""

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            settings = cls(**tomllib.loads("\n".join(text.splitlines())))
        except tomllib.TOMLDecodeError as error:
            raise InvalidInputError(
                f'The settings are no TOML, such as name = "mine": {error}'
            ) from error
        except ValidationError as error:
            faults = (f"{each['loc'][0]}: {each['msg']}." for each in error.errors())
            raise InvalidInputError(f"In the settings, {' '.join(faults)}") from error
        if min(settings.deviation) <= 0 or max(settings.mean) > 1:
            raise InvalidInputError("Give the mean and the deviation for values from 0 to 1.")
        return settings


class OnnxModel(CosineMethod):
    good_for = "whatever your model has learnt"

    def __init__(self, settings: ModelSettings, version: str, read: Callable[[], bytes]) -> None:
        self.name = self.title = settings.name
        self.version, self.side = version, max(WORKING_SIDE, settings.size * 3 // 2)
        self.cost = Cost(0, 0)
        self._settings, self._read = settings, read
        self._session, self._loading = None, threading.Lock()

    def describe(self, picture: Bitmap) -> Array:
        session, settings = self._opened(), self._settings
        (wanted,), image = session.get_inputs(), Image.fromarray(picture.rgb)
        size, how = (settings.size, settings.size), Image.Resampling.BICUBIC
        fitted = (
            ImageOps.fit(image, size, how) if settings.fit == "crop" else image.resize(size, how)
        )
        pixels = (np.asarray(fitted) / 255 - settings.mean) / settings.deviation
        batch = (pixels if wanted.shape[-1] == 3 else pixels.transpose(2, 0, 1))[None]
        name = settings.output or session.get_outputs()[0].name
        (output,) = session.run([name], {wanted.name: batch.astype(_TYPES[wanted.type])})
        if not (vector := self._pooled(np.asarray(output, float), wanted.shape[-1] == 3)).any():
            raise NothingToDescribeError(
                f"The model of {self.name} gives only zeros for this picture."
            )
        return self.stored(vector)

    def _pooled(self, output: Array, has_channels_last: bool) -> Array:
        if output.ndim == 4:
            output = output.mean(axis=(1, 2) if has_channels_last else (2, 3))
        elif output.ndim == 3:
            if output.shape[1] > 1 and not self._settings.pooling:
                raise InvalidInputError(
                    f'That output has {output.shape[1]} tokens. Set pooling = "first" or "mean".'
                )
            output = output.mean(axis=1) if self._settings.pooling == "mean" else output[:, 0]
        return output.ravel()

    def _opened(self) -> Any:
        with self._loading:
            if not self._session:
                _refuse_external_data(model := self._read())
                self._session = _checked(open_session(model), self._settings)
        return self._session


def _refuse_external_data(model: bytes) -> None:
    """Refuse a model that names other files. ONNX Runtime would read the working directory's."""
    import onnx  # noqa: PLC0415  (slow to import, and not always needed)

    # Tensors can also be in attributes, subgraphs, functions and sparse tensors.
    messages: list[Any] = [onnx.load_model_from_string(model)]
    while messages:
        if not isinstance(message := messages.pop(), onnx.TensorProto):
            for field, value in message.ListFields():
                if field.message_type:
                    messages += value if isinstance(value, Sequence) else [value]
        elif message.data_location == onnx.TensorProto.EXTERNAL:
            raise InvalidInputError(
                "The model keeps its weights in another file, but it must be one ONNX file. "
                'Join them with onnx.save(onnx.load("model.onnx"), "whole.onnx"), '
                "or export it with torch.onnx.export(..., external_data=False)."
            )


def _checked(session: Any, settings: ModelSettings) -> Any:
    inputs, outputs = session.get_inputs(), [each.name for each in session.get_outputs()]
    if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in _TYPES:
        takes = ", ".join(f"{each.name} {each.type} {each.shape}" for each in inputs)
        raise InvalidInputError(
            f"The model must take one batch of pictures, as floats. It takes {takes}."
        )
    if any(isinstance(side, int) and side not in {1, 3, settings.size} for side in inputs[0].shape):
        raise InvalidInputError(f"The model takes {inputs[0].shape}, but size is {settings.size}.")
    if settings.output not in outputs and (settings.output or outputs[1:]):
        raise InvalidInputError(f"Set output to one of the model's: {', '.join(outputs)}.")
    return session
