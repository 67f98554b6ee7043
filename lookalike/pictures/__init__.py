"""From a file's bytes to upright sRGB pixels, and back to small previews."""

from lookalike.pictures.decoding import MAX_PIXELS, decode, looks_like_picture
from lookalike.pictures.picture import WHOLE, Box, Picture, Selection
from lookalike.pictures.previews import encode_png, preview, thumbnail

__all__ = [
    "MAX_PIXELS",
    "WHOLE",
    "Box",
    "Picture",
    "Selection",
    "decode",
    "encode_png",
    "looks_like_picture",
    "preview",
    "thumbnail",
]
