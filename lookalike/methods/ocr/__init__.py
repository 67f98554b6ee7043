"""This package has the method `ocr`, which reads the text in pictures."""

from lookalike.methods.ocr.method import Ocr

__all__ = ["Ocr"]
