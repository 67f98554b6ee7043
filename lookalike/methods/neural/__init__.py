"""This package runs pretrained vision transformers on ONNX Runtime, with int8 weights."""

from lookalike.methods.neural.method import Neural
from lookalike.methods.neural.store import ModelStore

__all__ = ["ModelStore", "Neural"]
