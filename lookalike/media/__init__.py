"""Media code turns a file's bytes into upright sRGB pixels, metadata and small previews."""

from lookalike.media.decoding import decode
from lookalike.media.previews import encode_png, preview, thumbnail

__all__ = ["decode", "encode_png", "preview", "thumbnail"]
