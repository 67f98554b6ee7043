"""Colour and texture of object regions, and its whole-picture baseline.

E. R. Vimina and K. Poulose Jacob, "Image Retrieval Using Low Level Features of Object Regions
with Application to Partially Occluded Images".
"""

from lookalike.methods.regions.baseline import Global
from lookalike.methods.regions.method import Roi

__all__ = ["Global", "Roi"]
