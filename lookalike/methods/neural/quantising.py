"""Eight-bit weights and activations."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx


def has_outliers(layer: onnx.NodeProto) -> bool:
    """In SigLIP, a few values after each GELU dwarf the rest; one scale would erase those."""
    return "Gelu" in layer.input[0] or layer.input[0] == "patches"


def quantised(
    model: onnx.ModelProto, in_blocks: Callable[[onnx.NodeProto], bool] = lambda _: False
) -> onnx.ModelProto:
    """A layer's input gets one scale, or, more slowly but more exactly, a scale for each block."""
    layers = [node for node in model.graph.node if node.op_type == "MatMul"]
    blockwise = [layer.name for layer in layers if in_blocks(layer)]
    with TemporaryDirectory() as folder, _logging_silenced():
        from onnxruntime.quantization import matmul_nbits_quantizer, quantize_dynamic  # noqa: PLC0415

        quantize_dynamic(
            model,
            path := Path(folder, "model.onnx"),
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=blockwise,
            per_channel=True,
            reduce_range=True,  # Full int8 overflows on x86 processors without VNNI.
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        # ONNX Runtime 1.23 takes `bits` only this way.
        config = matmul_nbits_quantizer.DefaultWeightOnlyQuantConfig(
            bits=8, block_size=128, is_symmetric=True, accuracy_level=4
        )
        remainder = matmul_nbits_quantizer.MatMulNBitsQuantizer(onnx.load(path), algo_config=config)
        remainder.process()
    result: onnx.ModelProto = remainder.model.model
    return result


@contextmanager
def _logging_silenced() -> Iterator[None]:
    """The quantisers configure the root logger on import, then log a line for each tensor."""
    logging.root.addHandler(placeholder := logging.NullHandler())
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
        logging.root.removeHandler(placeholder)
