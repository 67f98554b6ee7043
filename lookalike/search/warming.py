"""Loading the compiled kernels and the SVM, so that the first search doesn't wait for them."""

import numpy as np

from lookalike.methods.tiles import scan_nearest, scan_poses, scan_regions, to_tiles
from lookalike.search import svm


def warm_up() -> None:
    vectors = np.eye(2, dtype=np.float32)
    for dtype in (np.float32, np.int16):
        scan_nearest(to_tiles(vectors.astype(dtype)), vectors)
    scan_regions(to_tiles(vectors), vectors[:, :1], 1)
    scan_poses(to_tiles(np.eye(5, dtype=np.float32)), np.ones((4, 1)), [np.ones((1, 1))] * 4)
    svm.decision_values(vectors[:1], vectors[1:], vectors, weights=np.ones(2), gamma=1)
