"""Just enough of a language to write a transformer down as an ONNX graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from lookalike.arrays import Array

Affine = tuple[Array, Array]
"""A layer's weight and bias, as PyTorch stores them."""

_RUNTIME_OPS = "com.microsoft"


@dataclass(frozen=True)
class Block:
    """The weights of one pre-norm transformer block."""

    norm1: Affine
    query: Affine
    key: Affine
    value: Affine
    output: Affine
    norm2: Affine
    expand: Affine
    contract: Affine


class Graph:
    """Each method adds nodes and returns the name of its result. Tokens are (1, count, width)."""

    def __init__(self, heads: int, tanh_gelu: bool) -> None:
        self._heads = heads
        self._gelu = "FastGelu" if tanh_gelu else "Gelu"
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []

    def input(self, name: str, dtype: type[np.generic], shape: Sequence[int | str]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *operands: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._weight(each) for each in operands]
        result = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result], result, **attributes))
        return result

    def linear(self, tokens: str | Array, layer: Affine) -> str:
        weight, bias = layer
        return self.op("Add", self.op("MatMul", tokens, weight.T), bias)

    def norm(self, tokens: str, layer: Affine) -> str:
        return self.op("LayerNormalization", tokens, *layer, epsilon=1e-6)

    def token(self, tokens: str, position: int) -> str:
        return self.op("Gather", tokens, np.array([position], np.int64), axis=1)

    def attention(self, queries: str | Array, keys: str, values: str) -> str:
        operands = (queries, keys, values)
        return self.op("MultiHeadAttention", *operands, num_heads=self._heads, domain=_RUNTIME_OPS)

    def feed_forward(self, tokens: str, norm: Affine, expand: Affine, contract: Affine) -> str:
        wide = self.linear(self.norm(tokens, norm), expand)
        activated = self.op(self._gelu, wide, domain=_RUNTIME_OPS)
        return self.op("Add", tokens, self.linear(activated, contract))

    def block(self, tokens: str, weights: Block, only: int | None = None) -> str:
        """With `only`, just that token's result is computed."""
        asking = normed = self.norm(tokens, weights.norm1)
        if only is not None:
            tokens, asking = self.token(tokens, only), self.token(normed, only)
        attended = self.attention(
            self.linear(asking, weights.query),
            self.linear(normed, weights.key),
            self.linear(normed, weights.value),
        )
        tokens = self.op("Add", tokens, self.linear(attended, weights.output))
        return self.feed_forward(tokens, weights.norm2, weights.expand, weights.contract)

    def encoder(self, tokens: str, blocks: Sequence[Block], only: int | None = None) -> str:
        for weights in blocks[:-1]:
            tokens = self.block(tokens, weights)
        return self.block(tokens, blocks[-1], only)

    def model(self, output: str) -> onnx.ModelProto:
        result = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, [1, 1, "width"])
        graph = helper.make_graph(self._nodes, "tower", self._inputs, [result], self._weights)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_OPS, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _weight(self, values: Array) -> str:
        name = f"weight_{len(self._weights)}"
        self._weights.append(numpy_helper.from_array(values, name))
        return name
