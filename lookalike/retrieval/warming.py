"""This module loads the compiled kernels and the SVM, so that the first search needn't wait."""

from collections.abc import Iterable

import numpy as np

from lookalike.indexes import EncodedQuery
from lookalike.methods import Explains, Method, svm
from lookalike.methods.features import index_of
from lookalike.methods.probing import probe_picture


def warm_up(methods: Iterable[Method]) -> None:
    for method in (each for each in methods if each.ranks):
        ones = np.ones((1, *map(abs, method.shape)), method.dtype)
        index_of(method, ones).search(EncodedQuery(ones), 1)
        if method.refiner:
            method.pairwise_distances(ones)
        if method.confirms_matches and isinstance(method, Explains):
            method.explain(picture := probe_picture(64), picture, {})
    vectors = np.eye(2, dtype=np.float32)
    svm.decision_values(vectors[:1], vectors[1:], vectors, weights=np.ones(2), gamma=1)
