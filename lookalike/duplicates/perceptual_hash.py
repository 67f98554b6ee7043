"""A small fingerprint that survives resizing and recompression, for finding near copies."""

import cv2
import numpy as np

from lookalike.pictures.picture import Picture

_SKETCH_SIDE = 12
PERCEPTUAL_HASH = np.dtype([("bits", "<u8"), ("sketch", np.uint8, (3 * _SKETCH_SIDE**2,))])
"""`bits` is a DCT hash, to find candidates; `sketch` is a tiny copy, to confirm them."""


def perceptual_hash(picture: Picture) -> bytes:
    small = cv2.resize(picture.rgb, (32, 32), interpolation=cv2.INTER_AREA)
    dct = cv2.dct(cv2.cvtColor(small.astype(np.float32), cv2.COLOR_RGB2GRAY))[:8, :8]
    # The margin keeps the many near-zero terms of a symmetric or flat picture from flickering.
    bits = np.packbits(dct > np.median(dct) + 1)
    sketch = cv2.resize(small, (_SKETCH_SIDE, _SKETCH_SIDE), interpolation=cv2.INTER_AREA)
    return bits.tobytes() + sketch.tobytes()
