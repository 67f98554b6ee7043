"""This module has the building blocks for writing a transformer as an ONNX graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from lookalike.arrays import Array

Affine = tuple[Array, Array]
"""A layer's weight and bias, as PyTorch stores them."""

RUNTIME_OPS = "com.microsoft"
_HEAD_WIDTH = 64


@dataclass(frozen=True)
class Block:
    """A Block holds the weights of one pre-norm transformer block."""

    norm1: Affine
    query: Affine
    key: Affine
    value: Affine
    output: Affine
    norm2: Affine
    expand: Affine
    contract: Affine


class Graph:
    """A Graph's methods add nodes and return the result's name. Tokens are (1, count, width)."""

    def __init__(self, heads: int, tanh_gelu: bool, fused_attention: bool = True) -> None:
        """Start an empty graph. The runtime's fused attention is the slower one for few tokens."""
        self._heads, self._fused_attention = heads, fused_attention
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

    def picked(self, tokens: str, which: slice) -> str:
        bounds = which.start or 0, which.stop or np.iinfo(np.int64).max, 1, which.step or 1
        return self.op("Slice", tokens, *(np.array([each], np.int64) for each in bounds))

    def attention(self, queries: str | Array, keys: str, values: str) -> str:
        operands, runtime = (queries, keys, values), {"domain": RUNTIME_OPS}
        if self._fused_attention:
            return self.op("MultiHeadAttention", *operands, num_heads=self._heads, **runtime)
        by_head = np.array([0, 0, self._heads, _HEAD_WIDTH], np.int64)
        queries, keys, values = (self._swapped(self.op("Reshape", x, by_head)) for x in operands)
        scale = _HEAD_WIDTH**-0.5
        scores = self.op("FusedMatMul", queries, keys, transB=1, alpha=scale, **runtime)
        mixed = self.op("FusedMatMul", self.op("Softmax", scores), values, **runtime)
        return self.op("Reshape", self._swapped(mixed), np.array([0, 0, -1], np.int64))

    def feed_forward(self, tokens: str, norm: Affine, expand: Affine, contract: Affine) -> str:
        wide = self.linear(self.norm(tokens, norm), expand)
        activated = self.op(self._gelu, wide, domain=RUNTIME_OPS)
        return self.op("Add", tokens, self.linear(activated, contract))

    def block(self, tokens: str, weights: Block, only: slice | None = None) -> str:
        """Add a transformer block. With `only`, just those tokens' results are computed."""
        asking = normed = self.norm(tokens, weights.norm1)
        if only is not None:
            tokens, asking = self.picked(tokens, only), self.picked(normed, only)
        attended = self.attention(
            self.linear(asking, weights.query),
            self.linear(normed, weights.key),
            self.linear(normed, weights.value),
        )
        tokens = self.op("Add", tokens, self.linear(attended, weights.output))
        return self.feed_forward(tokens, weights.norm2, weights.expand, weights.contract)

    def encoder(self, tokens: str, blocks: Sequence[Block], only: slice | None = None) -> str:
        for weights in blocks[:-1]:
            tokens = self.block(tokens, weights)
        return self.block(tokens, blocks[-1], only)

    def model(self, output: str) -> onnx.ModelProto:
        result = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, [1, "rows", "width"])
        graph = helper.make_graph(self._nodes, "tower", self._inputs, [result], self._weights)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_OPS, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _swapped(self, tensor: str) -> str:
        """Transpose between (1, tokens, heads, width) and (1, heads, tokens, width)."""
        return self.op("Transpose", tensor, perm=[0, 2, 1, 3])

    def _weight(self, values: Array) -> str:
        name = f"weight_{len(self._weights)}"
        self._weights.append(numpy_helper.from_array(values, name))
        return name
