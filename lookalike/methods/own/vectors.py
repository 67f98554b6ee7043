"""This module defines a method whose vectors were made elsewhere."""

from lookalike.arrays import Array
from lookalike.errors import NothingToDescribeError
from lookalike.methods.cosine import CosineMethod
from lookalike.pictures import Bitmap


class ImportedVectors(CosineMethod):
    good_for = "the pictures that your file of vectors names"
    describes_uploads = False

    def __init__(self, name: str, version: str, length: int) -> None:
        self.name, self.title, self.version, self.shape = name, name, version, (length,)

    def describe(self, picture: Bitmap) -> Array:
        raise NothingToDescribeError(
            f"The method {self.name} has only the vectors that were imported. "
            "Search by one of those pictures, whole."
        )
