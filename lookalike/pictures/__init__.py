"""From a file's bytes to upright sRGB pixels, and back to small previews."""

from lookalike.pictures.decoding import decode
from lookalike.pictures.picture import WHOLE, Box, Picture, Selection
from lookalike.pictures.previews import encode_png, preview, thumbnail

__all__ = [
    "WHOLE",
    "Box",
    "Picture",
    "Selection",
    "decode",
    "encode_png",
    "preview",
    "thumbnail",
]
