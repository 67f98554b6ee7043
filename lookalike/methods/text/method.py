"""This module has the method `text`."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes import FeatureBatch, IndexReader
from lookalike.indexes.compressed import CompressedReader
from lookalike.indexes.flat import Scan, one_by_one
from lookalike.indexes.flat.tiles import as_kernel_tiles, to_tiles
from lookalike.methods.base import Cost
from lookalike.methods.neural.method import SIGLIP2, UNIT, Embedding
from lookalike.methods.objects import boxes, regions
from lookalike.methods.objects.regions import unit
from lookalike.methods.text import codes
from lookalike.methods.text.codes import DIMENSIONS
from lookalike.pictures import Bitmap, Box

_TOKENS = 64
_NEUTRAL_WORDS, _NEUTRAL_WEIGHT = ("object", "photo"), 0.85
"""Some regions are near to any words at all. Subtracting these takes that advantage away."""
_WORDS_UNIT = UNIT // 2
"""What is left of a description can be nearly twice as long as a unit vector."""
_WORDS_KEPT = 256
_SIZES, _SOMETHING_FITS = (2, 4), (0.947, 0.928)
"""By the logarithm of the number of pictures. Among many, some come near to any words by chance."""
_LOOSEST = 0.958


class Text(Embedding):
    """This method matches words with a picture and its best region, and pictures as wholes.

    The features of words have no regions.
    """

    name = "text"
    title = "Words"
    good_for = "finding pictures, and small things in them, from a description in many languages"
    shape = (codes.LENGTH,)
    exact_up_to = 10_000
    cost = Cost(SIGLIP2.download_bytes, seconds_per_picture=0.15)
    model = SIGLIP2
    patch = 16
    mean = deviation = (0.5, 0.5, 0.5)

    def describe(self, picture: Bitmap) -> Array:
        inputs, grid = self.inputs(picture), self.model.grid[::-1]
        whole, *seen = self.run("picture", inputs)[0]
        visible = np.isin(np.arange(np.prod(grid)), inputs["positions"]).reshape(grid)
        (tokens := np.zeros((*grid, DIMENSIONS), np.float32))[visible] = seen
        labels = regions.cluster(tokens, visible, codes.REGIONS)
        means, around = zip(*regions.pooled(tokens, labels), strict=True)
        pooled = self.run("regions", {"means": np.array(means)[None]})[0]
        return codes.encode(self.stored(whole), pooled, around)

    def describe_text(self, text: str) -> Array:
        neutral = np.mean([self.embed_text(each) for each in _NEUTRAL_WORDS], axis=0)
        vector = np.rint(_WORDS_UNIT * (self.embed_text(text) - _NEUTRAL_WEIGHT * neutral))
        return np.pad(vector.astype(self.dtype), (0, codes.LENGTH - DIMENSIONS))

    def text_limit(self, nearest: float, count: int) -> float:
        """Return the limit. The surer the best picture is, the more of the others are believed."""
        limit = np.interp(np.log10(count), _SIZES, _SOMETHING_FITS)
        return float(np.clip(2 * limit - nearest, limit, _LOOSEST))

    def distances(self, query: Array, features: FeatureBatch) -> Floats:
        """Return 1 − the cosine. For words, that is the mean of the whole's and a region's."""
        batch = np.asarray(features).reshape(-1, codes.LENGTH)
        if not _is_words(query):
            return super().distances(query[:DIMENSIONS], batch[:, :DIMENSIONS])
        vector = self._query_vector(query)
        return np.array([1 - (self._vectors(each) @ vector).max() for each in batch], np.float32)

    def large_index(self) -> IndexReader:
        layout = self.shape, self.dtype
        return CompressedReader(
            self._vectors, self._query_vector, self._scanned, codes.REGIONS, layout
        )

    def exported(self, features: Array) -> Floats:
        return super().exported(features[..., :DIMENSIONS])

    def pairwise_distances(self, features: FeatureBatch) -> Floats:
        vectors = unit(self.exported(np.asarray(features)))
        return (1 - vectors @ vectors.T).clip(0)

    def feedback_features(self, query: Array, features: FeatureBatch) -> Floats:
        """Return each picture's embedding. After words, its best region is added to that."""
        found = self.exported(np.asarray(features).reshape(-1, codes.LENGTH))
        if _is_words(query):
            vector, found = self._query_vector(query), codes.rotated(found) if len(found) else found
            for at, each in enumerate(features):
                if not _is_words(each):
                    found[at] = (vectors := self._vectors(each))[np.argmax(vectors @ vector)]
        return unit(found)

    def locate(self, query: Array, rows: Array) -> Box | None:
        if not _is_words(query):
            return None
        cosines = codes.region_vectors(rows) @ self._query_vector(query)
        return boxes.around_best(codes.region_boxes(rows), cosines)

    def part_in(self, rows: Array, box: Box) -> Array:
        mean = boxes.overlaps(codes.region_boxes(rows), box) @ codes.region_vectors(rows)
        return codes.encode(rows, codes.unrotated(mean), [box])

    def tokens(self, text: str) -> list[int]:
        """Return the text's token ids, lower-cased and padded as in training.

        Otherwise the model silently answers nonsense.
        """
        return list(self._tokenizer.encode(" ".join(text.lower().split())).ids)

    @cached_property
    def embed_text(self) -> Callable[[str], Floats]:
        """Return a function that gives a text's unit vector, and remembers the latest."""

        @lru_cache(_WORDS_KEPT)
        def embed(text: str) -> Floats:
            words = np.load(self.folder / "vocabulary.npy", mmap_mode="r")[self.tokens(text)]
            return unit(self.run("text", {"words": words[None].astype(np.float32)}).ravel())

        return embed

    @cached_property
    def _tokenizer(self) -> Any:
        # Here, so that all else works beside a library that needs an older release of it.
        from tokenizers import Padding, Tokenizer, Truncation  # noqa: PLC0415

        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.padding = Padding(length=_TOKENS)
        tokenizer.truncation = Truncation(_TOKENS)
        return tokenizer.compile()

    def _vectors(self, features: Array) -> Floats:
        """Return the mean of the whole and each region, in the axes of the codes."""
        return (codes.rotated(self.exported(features)) + codes.region_vectors(features)) / 2

    def _query_vector(self, query: Array) -> Floats:
        return codes.rotated(query[:DIMENSIONS] / _WORDS_UNIT).ravel()

    def _kernel(self, examples: Array) -> Scan:
        if not any(map(_is_words, examples)):
            return super()._kernel(examples[:, :DIMENSIONS])
        return one_by_one(lambda each: partial(self._scan, each))(examples)

    def _scan(self, query: Array, tiles: Array) -> Floats:
        from lookalike.methods.text.kernel import best_sums  # noqa: PLC0415  (loads LLVM)

        if not _is_words(query):
            return self._kernel(query[None])(tiles).ravel()
        of_whole = (query[:DIMENSIONS] / (_WORDS_UNIT * UNIT)).astype(np.float32)
        of_levels = (self._query_vector(query) * codes.GAIN).reshape(-1, codes.LEVELS_PER_WORD)
        sums: Floats = best_sums(as_kernel_tiles(tiles), of_whole, of_levels, codes.ROW_WORDS)
        return 1 - (sums - np.float32(codes.MIDDLE * of_levels.sum())) / 2

    def _scanned(self, query: Array, features: FeatureBatch) -> Floats:
        batch = np.asarray(features, self.dtype).reshape(-1, codes.LENGTH)
        return self._scan(query, to_tiles(batch))[: len(batch)]


def _is_words(features: Array) -> bool:
    return not features[DIMENSIONS:].any()
