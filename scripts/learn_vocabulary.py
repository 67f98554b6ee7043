"""Learn the codebooks of `keypoints`: `python -m scripts.learn_vocabulary`.

It uses generated pictures, and scikit-image's samples that are CC0 or in the public domain.
New codebooks need a new version of the method.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from scipy.stats import ortho_group
from sklearn.cluster import KMeans

from lookalike.arrays import Floats, Pixels
from lookalike.methods.keypoints import vocabulary
from lookalike.methods.keypoints.detection import detect
from lookalike.methods.keypoints.vocabulary import DIMENSIONS, WORDS_A_HALF

_PHOTOS = (
    "astronaut",
    "camera",
    "chelsea",
    "coffee",
    "rocket",
    "brick",
    "grass",
    "gravel",
    "coins",
)
_GENERATED = 60
_SIZE = (448, 336)


def main() -> None:
    random = np.random.default_rng(0)
    descriptors = np.concatenate([detect(grey, 500).descriptors for grey in _pictures(random)])
    even, odd = vocabulary.halves(descriptors)
    means = np.stack([even.mean(axis=0), np.zeros(64)])[:, None]
    centred = np.stack([even, odd]) - means
    axes = np.linalg.eigh(centred.mT @ centred)[1][..., : -DIMENSIONS - 1 : -1]
    even, odd = centred @ axes
    # Each word of the odd half is followed by its negative, which is its mirror image.
    positive = _centres(odd * np.sign(odd[:, :1]), WORDS_A_HALF // 2)
    paired = np.stack([positive, -positive], axis=1).reshape(WORDS_A_HALF, DIMENSIONS)
    centres = np.stack([_centres(even, WORDS_A_HALF), paired]).mT
    planes = np.concatenate(ortho_group.rvs(DIMENSIONS, 4, 0).reshape(2, 2, DIMENSIONS, -1), axis=2)
    means, axes, centres, planes = (
        each.astype(np.float16) for each in (means, axes, centres, planes)
    )
    file = Path(vocabulary.__file__).with_name(vocabulary.FILE)
    np.savez(file, means=means, axes=axes, centres=centres, planes=planes)


def _centres(points: Floats, count: int) -> Floats:
    means = KMeans(count, init="random", n_init=1, max_iter=20, random_state=0)
    return np.asarray(means.fit(points.astype(np.float32)).cluster_centers_)


def _pictures(random: np.random.Generator) -> Iterator[Pixels]:
    for name in _PHOTOS:
        photo = getattr(skimage.data, name)()
        grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if photo.ndim == 3 else photo
        for _ in range(5 if name in {"brick", "grass", "gravel"} else 20):
            size = (np.array(grey.shape[::-1]) * random.uniform(0.4, 1.1, 2)).astype(int)
            changed = cv2.resize(grey, size.tolist(), interpolation=cv2.INTER_AREA)
            yield 255 - changed if random.random() < 0.5 else changed
    for _ in range(_GENERATED):
        yield _dead_leaves(random)


def _dead_leaves(random: np.random.Generator) -> Pixels:
    """Shapes of all sizes that hide one another have the statistics of photographs."""
    canvas = np.full((2 * _SIZE[1], 2 * _SIZE[0]), 128, np.uint8)
    for radius in (6 / random.uniform(0.002, 1, 4000) ** 0.5).tolist():
        corners = random.normal(0, radius, (random.integers(3, 9), 2)) * random.uniform(0.3, 1, 2)
        outline = cv2.convexHull((corners + random.uniform(0, canvas.shape[::-1])).astype(np.int32))
        cv2.fillConvexPoly(canvas, outline, int(random.integers(256)))
    return np.asarray(cv2.resize(canvas, _SIZE, interpolation=cv2.INTER_AREA))


if __name__ == "__main__":
    main()
