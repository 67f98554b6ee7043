"""This package compares the colour and texture of object regions, or of whole pictures.

E. R. Vimina and K. Poulose Jacob, "Image Retrieval Using Low Level Features of Object Regions
with Application to Partially Occluded Images".
"""

from lookalike.methods.regions.baseline import Global
from lookalike.methods.regions.method import Roi

__all__ = ["Global", "Roi"]
