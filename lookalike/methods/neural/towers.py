"""These functions wire the publishers' weights into graphs.

A picture tower takes `patches` and their `positions`, so ignored patches can simply be left out.
"""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from safetensors import safe_open

from lookalike.arrays import Array
from lookalike.methods.neural.graph import Affine, Block, Graph
from lookalike.methods.neural.positions import positions_for
from lookalike.methods.neural.quantising import has_outliers, quantised

Grid = tuple[int, int]
"""Patches across, and down."""

_LAYERS = 12
_CLASS_TOKEN, _LAST_TOKEN = slice(0, 1), slice(-1, None)
_POOLED_TOKENS = slice(0, None, 5)
_WEIGHT_OF_MEAN = np.array([0.8], np.float32)
_DINO_BLOCK = (
    "norm1",
    *(f"attention.attention.{part}" for part in ("query", "key", "value")),
    "attention.output.dense",
    "norm2",
    "mlp.fc1",
    "mlp.fc2",
)
_SIGLIP_BLOCK = (
    "layer_norm1",
    *(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")),
    "layer_norm2",
    "mlp.fc1",
    "mlp.fc2",
)


@dataclass(frozen=True)
class Weights:
    path: Path
    prefix: str = ""

    def __getitem__(self, name: str) -> Array:
        with safe_open(self.path, "numpy") as file:
            tensor: Array = file.get_tensor(self.prefix + name)
        return tensor

    def under(self, name: str) -> "Weights":
        return Weights(self.path, f"{self.prefix}{name}.")

    def affine(self, name: str) -> Affine:
        return self[f"{name}.weight"], self[f"{name}.bias"]


def dinov2(weights: Weights, grid: Grid) -> onnx.ModelProto:
    """Build DINOv2. It gives the class token plus a mean of tokens, which offsets a coarse grid."""
    graph = Graph(heads=6, tanh_gelu=False, fused_attention=False)
    tokens = _dino_tokens(graph, weights, grid, _POOLED_TOKENS)
    mean = graph.op("Mul", graph.op("ReduceMean", tokens, axes=[1]), _WEIGHT_OF_MEAN)
    return graph.model(graph.op("Add", graph.picked(tokens, _CLASS_TOKEN), mean))


def siglip_picture(weights: Weights) -> onnx.ModelProto:
    """Build the picture tower. It gives the picture's embedding, and then every patch's token."""
    graph, weights = Graph(heads=12, tanh_gelu=True), weights.under("vision_model")
    projection = weights.affine("embeddings.patch_embedding")
    tokens = _embed_patches(graph, projection, weights["embeddings.position_embedding.weight"])
    tokens = graph.encoder(tokens, _siglip_blocks(weights))
    tokens = graph.norm(tokens, weights.affine("post_layernorm"))

    (to_query, query_bias), key, value = _attention_layers(head := weights.under("head"))
    probe = head["probe"] @ to_query.T + query_bias
    pooled = graph.attention(probe, graph.linear(tokens, key), graph.linear(tokens, value))
    return graph.model(graph.op("Concat", _after_pooling(graph, head, pooled), tokens, axis=1))


def siglip_regions(weights: Weights) -> onnx.ModelProto:
    """Build the pooling head for regions. Its input `means` has each region's mean token.

    That is equal attention within the region, after Xiao and others, "TextRegion".
    """
    graph, head = Graph(heads=12, tanh_gelu=True), weights.under("vision_model.head")
    *_, value = _attention_layers(head)
    means = graph.input("means", np.float32, [1, "count", len(value[0])])
    return graph.model(_after_pooling(graph, head, graph.linear(means, value)))


def siglip_text(weights: Weights) -> onnx.ModelProto:
    """Build the text tower. Its input `words` holds rows of `siglip_vocabulary`."""
    graph, weights = Graph(heads=12, tanh_gelu=True), weights.under("text_model")
    positions = weights["embeddings.position_embedding.weight"]
    tokens = graph.op("Add", graph.input("words", np.float32, [1, *positions.shape]), positions)
    last = graph.encoder(tokens, _siglip_blocks(weights), _LAST_TOKEN)
    last = graph.norm(last, weights.affine("final_layer_norm"))
    return graph.model(graph.linear(last, weights.affine("head")))


def siglip_vocabulary(weights: Weights) -> Array:
    """Return the token embeddings. They are half the model, so a query reads only its rows."""
    return weights["text_model.embeddings.token_embedding.weight"].astype(np.float16)


def build_dinov2(files: Mapping[str, Path], grid: Grid, folder: Path) -> None:
    graph = dinov2(Weights(files["model.safetensors"]), grid)
    onnx.save(quantised(graph), folder / "picture.onnx")


def build_dinov2_tokens(files: Mapping[str, Path], _grid: Grid, folder: Path) -> None:
    """Build DINOv2 for any grid, with every patch's token as its output."""
    graph = Graph(heads=6, tanh_gelu=False, fused_attention=False)
    weights = Weights(files["model.safetensors"])
    tokens = graph.model(_dino_tokens(graph, weights, None, slice(1, None)))
    onnx.save(quantised(tokens), folder / "picture.onnx")
    np.save(folder / "positions.npy", weights["embeddings.position_embeddings"][0, 1:])


def build_siglip2(files: Mapping[str, Path], _grid: Grid, folder: Path) -> None:
    weights = Weights(files["model.safetensors"])
    picture = quantised(siglip_picture(weights), in_blocks=has_outliers)
    onnx.save(picture, folder / "picture.onnx")
    onnx.save(quantised(siglip_regions(weights), in_blocks=lambda _: True), folder / "regions.onnx")
    onnx.save(quantised(siglip_text(weights), in_blocks=lambda _: True), folder / "text.onnx")
    np.save(folder / "vocabulary.npy", siglip_vocabulary(weights))
    shutil.copyfile(files["tokenizer.json"], folder / "tokenizer.json")


def _embed_patches(graph: Graph, projection: Affine, positions: Array | None) -> str:
    """Add the input layer. Without a table, its `positions` are the embeddings themselves."""
    kernel, bias = projection
    matrix = kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1)
    patches = graph.input("patches", np.float32, [1, "count", matrix.shape[1]])
    if positions is None:
        places = graph.input("positions", np.float32, ["count", len(kernel)])
    else:
        places = graph.op("Gather", positions, graph.input("positions", np.int64, ["count"]))
    return graph.op("Add", graph.linear(patches, (matrix, bias)), places)


def _dino_tokens(graph: Graph, weights: Weights, grid: Grid | None, which: slice) -> str:
    table = weights["embeddings.position_embeddings"][0]
    projection = weights.affine("embeddings.patch_embeddings.projection")
    patches = _embed_patches(graph, projection, positions_for(table[1:], grid) if grid else None)
    tokens = graph.op("Concat", weights["embeddings.cls_token"] + table[0], patches, axis=1)
    blocks = [_dino_block(weights.under(f"encoder.layer.{layer}")) for layer in range(_LAYERS)]
    return graph.norm(graph.encoder(tokens, blocks, which), weights.affine("layernorm"))


def _dino_block(weights: Weights) -> Block:
    """Return a block's weights, with each layer scale folded into the layer before it."""

    def scaled(layer: Affine, name: str) -> Affine:
        scale = weights[f"{name}.lambda1"]
        return layer[0] * scale[:, None], layer[1] * scale

    block = Block(*map(weights.affine, _DINO_BLOCK))
    output, contract = scaled(block.output, "layer_scale1"), scaled(block.contract, "layer_scale2")
    return replace(block, output=output, contract=contract)


def _attention_layers(head: Weights) -> list[Affine]:
    """Return the query, key and value layers of SigLIP's pooling head."""
    packed = (np.split(head[f"attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    return list(zip(*packed, strict=True))


def _after_pooling(graph: Graph, head: Weights, pooled: str) -> str:
    pooled = graph.linear(pooled, head.affine("attention.out_proj"))
    return graph.feed_forward(pooled, *map(head.affine, ("layernorm", "mlp.fc1", "mlp.fc2")))


def _siglip_blocks(weights: Weights) -> list[Block]:
    layers = (weights.under(f"encoder.layers.{layer}") for layer in range(_LAYERS))
    return [Block(*map(layer.affine, _SIGLIP_BLOCK)) for layer in layers]
