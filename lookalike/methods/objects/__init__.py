"""The method `objects` matches a query with the nearest of each picture's regions.

It is Vimina and Jacob's idea, with DINOv2's patch tokens in place of colour and texture.
"""

from lookalike.methods.objects.method import Objects

__all__ = ["Objects"]
