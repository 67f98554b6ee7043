"""This module quantises a model's weights and activations to eight bits."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import helper, numpy_helper

from lookalike.methods.neural.graph import RUNTIME_OPS

_BLOCK = 128
_ZERO = 128


def has_outliers(layer: onnx.NodeProto) -> bool:
    """Tell whether a few inputs dwarf the rest, as after SigLIP's GELUs, so one scale won't do."""
    return "Gelu" in layer.input[0] or layer.input[0] == "patches"


def quantised(
    model: onnx.ModelProto, in_blocks: Callable[[onnx.NodeProto], bool] = lambda _: False
) -> onnx.ModelProto:
    """Quantise a model. An input gets one scale or, slower but more exact, one for each block."""
    layers = [node for node in model.graph.node if node.op_type == "MatMul"]
    blockwise = [layer.name for layer in layers if in_blocks(layer)]
    with TemporaryDirectory() as folder, _logging_silenced():
        from onnxruntime.quantization import quantize_dynamic  # noqa: PLC0415

        quantize_dynamic(
            model,
            path := Path(folder, "model.onnx"),
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=blockwise,
            per_channel=True,
            reduce_range=True,  # Full int8 overflows on x86 processors without VNNI.
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        result = onnx.load(path)
    weights = {each.name: each for each in result.graph.initializer}
    for layer in result.graph.node:
        if layer.op_type == "MatMul":
            result.graph.initializer.append(_quantise_in_blocks(layer, weights[layer.input[1]]))
    return result


def _quantise_in_blocks(layer: onnx.NodeProto, weight: onnx.TensorProto) -> onnx.TensorProto:
    """Quantise both in place, and return the scales. The runtime's tool needs another library."""
    matrix = numpy_helper.to_array(weight)
    inputs, outputs = matrix.shape
    blocks = matrix.T.reshape(outputs, -1, _BLOCK)
    lowest, highest = blocks.min(axis=2), blocks.max(axis=2)
    scales = np.where(highest > -lowest, highest, lowest) / np.float32(-_ZERO)
    factors = np.divide(1, scales, np.zeros_like(scales), where=scales != 0)
    levels = np.floor((blocks * factors[..., None] + np.float32(_ZERO)).astype(float) + 0.5)
    weight.CopyFrom(numpy_helper.from_array(levels.clip(0, 255).astype(np.uint8), weight.name))

    layer.op_type, layer.domain = "MatMulNBits", RUNTIME_OPS
    layer.input.append(f"{weight.name}_scales")
    settings = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
    layer.attribute.extend(helper.make_attribute(*each) for each in settings.items())
    return numpy_helper.from_array(scales, layer.input[-1])


@contextmanager
def _logging_silenced() -> Iterator[None]:
    """Silence the quantiser, which configures the root logger and logs each tensor."""
    logging.root.addHandler(placeholder := logging.NullHandler())
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
        logging.root.removeHandler(placeholder)
