"""This module makes a small fingerprint that survives resizing and recompression."""

import cv2
import numpy as np

from lookalike.arrays import Pixels
from lookalike.pictures import Bitmap

_SKETCH_SIDE = 12
HASH_BYTES = 8
MAX_DIFFERING_BITS = 6
"""Two pictures whose hashes differ in no more bits may be copies."""
LENGTH = HASH_BYTES + 3 * _SKETCH_SIDE**2


def perceptual_hash(picture: Bitmap) -> bytes:
    """Return a DCT hash of HASH_BYTES bytes, followed by a tiny copy of the picture."""
    small = cv2.resize(picture.rgb, (32, 32), interpolation=cv2.INTER_AREA)
    dct = cv2.dct(cv2.cvtColor(small.astype(np.float32), cv2.COLOR_RGB2GRAY))[:8, :8]
    # The margin keeps the many near-zero terms of a symmetric or flat picture from flickering.
    bits = np.packbits(dct > np.median(dct) + 1)
    sketch = cv2.resize(small, (_SKETCH_SIDE, _SKETCH_SIDE), interpolation=cv2.INTER_AREA)
    return bits.tobytes() + sketch.tobytes()


def sketch_of(perceptual_hash: bytes) -> Pixels:
    """Return the tiny RGB copy that a perceptual hash holds."""
    sketch = np.frombuffer(perceptual_hash, np.uint8, offset=HASH_BYTES)
    return sketch.reshape(_SKETCH_SIDE, _SKETCH_SIDE, 3)
