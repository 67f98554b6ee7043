"""Learn the whitening of `objects`: `python -m scripts.learn_whitening`.

It uses scikit-image's samples that are CC0 or in the public domain, and scikit-learn's two, which
are CC BY 2.0 (by danielbuechele and vultilion). A new whitening needs a new version of the method.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import skimage.data
from scipy.stats import ortho_group
from sklearn.datasets import load_sample_images

from lookalike.methods.neural import ModelStore
from lookalike.methods.objects import Objects, codes
from lookalike.pictures import Bitmap

_PHOTOS = """astronaut camera chelsea coffee rocket brick grass gravel coins text hubble_deep_field
    immunohistochemistry clock""".split()  # noqa: SIM905
_CROPS = 6
_PATCHES = 300
_POWER = 0.25
"""Full whitening, at 0.5, would let the faintest directions drown the rest."""


def main() -> None:
    method = Objects(ModelStore())
    grids = (method.tokens(each, _PATCHES)[0] for each in _pictures(np.random.default_rng(0)))
    tokens = np.concatenate([each.reshape(-1, codes.DIMENSIONS) for each in grids])
    variances, axes = np.linalg.eigh(np.cov(tokens.T))
    # The model's last normalisation leaves one direction without any variance.
    matrix = axes / variances.clip(variances[1]) ** _POWER
    matrix = matrix @ ortho_group.rvs(codes.DIMENSIONS, random_state=0)
    file = Path(codes.__file__).with_name(codes.FILE)
    np.savez(file, mean=tokens.mean(axis=0), matrix=matrix.astype(np.float16))


def _pictures(random: np.random.Generator) -> Iterator[Bitmap]:
    photos = [getattr(skimage.data, name)() for name in _PHOTOS] + load_sample_images().images
    for photo in photos:
        rgb = np.dstack([photo] * 3) if photo.ndim == 2 else photo
        yield Bitmap(rgb)
        for _ in range(_CROPS):
            height, width = (rgb.shape[:2] * random.uniform(0.3, 1, 2)).astype(int)
            top, left = random.integers(np.subtract(rgb.shape[:2], (height, width)) + 1)
            yield Bitmap(np.ascontiguousarray(rgb[top : top + height, left : left + width]))


if __name__ == "__main__":
    main()
