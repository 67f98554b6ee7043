"""Pretrained vision transformers, run on ONNX Runtime with int8 weights."""

from lookalike.methods.neural.method import MODELS, Neural, Text
from lookalike.methods.neural.store import ModelStore

__all__ = ["MODELS", "ModelStore", "Neural", "Text"]
