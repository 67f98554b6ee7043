"""This package compares shapes by 22 features and Legendre moments, in two tiers.

J. S. Dhanoa and A. Garg, "A Novel Technique for Shape Feature Extraction Using Content Based
Image Retrieval".
"""

from lookalike.methods.legendre.method import Legendre

__all__ = ["Legendre"]
