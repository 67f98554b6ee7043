"""This module groups copies for an audit, whether or not duplicates have been looked for."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sqlalchemy import Connection, func, select

from lookalike.arrays import Integers, Mask
from lookalike.indexes import ContentSet
from lookalike.library import items, raw_pairs
from lookalike.library.scopes import Scope
from lookalike.library.tables import contents
from lookalike.media.perceptual_hash import HASH_BYTES, MAX_DIFFERING_BITS
from lookalike.overview.voting import Graph
from lookalike.retrieval import grouping
from lookalike.storage.database import rows_in

_OF_USUAL, _OF_POOR = 0.4, 0.12
"""An edited copy is within these shares of a picture's mean distance to its neighbours, and of
the method's `poor_distance`."""


def groups_of(
    db: Connection, scope: Scope, hashes: list[str], graph: Graph, poor_distance: float
) -> Integers:
    """Return a group's number for each node. `hashes` has the nodes' contents, in rising order.

    A group has confirmed copies, RAW files with their JPEGs, and neighbours that seem to be copies.
    """
    nodes = ContentSet(items.ids_of(hashes))
    raws = raw_pairs.among(db, scope, hashes) if raw_pairs.exist(db) else {}
    confirmed = [
        *grouping.masters(db, scope, nodes.ids).items(),
        *(tuple(map(items.id_of, pair)) for pair in raws.items()),
    ]
    pairs = np.array(confirmed, np.int64).reshape(-1, 2)
    pairs = np.searchsorted(nodes.ids, pairs[np.isin(pairs, nodes.ids).all(axis=1)])
    likely = graph.only(_seem_copies(db, hashes, graph, poor_distance))
    ends = np.r_[pairs[:, 0], likely.sources], np.r_[pairs[:, 1], likely.targets]
    links = sparse.coo_array((np.ones(len(ends[0])), ends), (graph.size, graph.size))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)


def _seem_copies(db: Connection, hashes: list[str], graph: Graph, poor_distance: float) -> Mask:
    """Tell which edges are very short, or are fairly short and join like perceptual hashes."""
    query = select(contents.c.hash, func.substr(contents.c.perceptual_hash, 1, HASH_BYTES))
    stored = {row.hash: row[1] for row in rows_in(db, query, contents.c.hash, hashes)}
    bits = np.array([int.from_bytes(stored.get(each, b"")) for each in hashes], np.uint64)
    has_like_hash = (
        np.bitwise_count(bits[graph.sources] ^ bits[graph.targets]) <= MAX_DIFFERING_BITS
    )
    sums, counts = (np.bincount(graph.sources, each) for each in (graph.distances, None))
    usual = sums[graph.sources] / counts[graph.sources]
    # In a small collection, a whole class is near by the first measure alone.
    very_short = np.minimum(_OF_USUAL * usual, _OF_POOR * np.nan_to_num(poor_distance, posinf=0))
    return np.asarray(graph.distances <= np.where(has_like_hash, usual, very_short))
