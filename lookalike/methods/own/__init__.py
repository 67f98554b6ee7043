"""This package has the methods that the owner adds as a file of vectors or an ONNX model."""

from lookalike.methods.own.method_store import MethodStore
from lookalike.methods.own.onnx_model import ModelSettings, OnnxModel
from lookalike.methods.own.vectors import ImportedVectors

__all__ = ["ImportedVectors", "MethodStore", "ModelSettings", "OnnxModel"]
