"""This package compares shapes by their outlines' height functions, aligned elastically.

J. Wang, X. Bai, X. You, W. Liu and L. J. Latecki, "Shape Matching and Classification Using Height
Functions".
"""

from lookalike.methods.contour.method import Contour

__all__ = ["Contour"]
