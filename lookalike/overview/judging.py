"""These functions turn the neighbours that an audit has stored into its findings."""

from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from lookalike.jobs.tables import job_outputs
from lookalike.library import items, lookup
from lookalike.library.scopes import Scope
from lookalike.library.tables import pictures
from lookalike.overview import copies, voting
from lookalike.overview.voting import Graph
from lookalike.storage.backend import Backend

_SHOWN = 3


def judge(
    backend: Backend, job_id: int, collection_id: int, poor_distance: float
) -> tuple[dict[str, Any], int]:
    """Return the findings as they are stored, and how many pictures weren't compared."""
    present = select(*pictures.c["id", "hash", "label"]).order_by(*pictures.c["path", "id"])
    with backend.reading() as db:
        rows = db.execute(present.where(lookup.present_in(collection_id))).all()
        hashes = sorted({row.hash for row in rows})
        graph = _graph(db, job_id, hashes)
        groups = copies.groups_of(db, Scope((collection_id,)), hashes, graph, poor_distance)
    node_of = dict(zip(hashes, groups.tolist(), strict=True))
    found = _judged(graph.merged(groups), rows, node_of, poor_distance)
    compared = {hashes[node] for node in np.unique(graph.sources).tolist()}
    return found, sum(row.hash not in compared for row in rows)


def _graph(db: Connection, job_id: int, hashes: list[str]) -> Graph:
    """Read the stored neighbours, as a graph of these contents."""
    ids = items.ids_of(hashes)
    edges = [(ids[:0], ids[:0], np.empty(0))]
    outputs = select(job_outputs.c.data).where(job_outputs.c.job_id == job_id)
    for found in db.scalars(outputs.order_by(job_outputs.c.number)):
        edges += [
            (np.full(len(others), id, np.int64), np.array(others, np.int64), np.array(distances))
            for id, others, distances in found
        ]
    sources, targets, distances = map(np.concatenate, zip(*edges, strict=True))
    graph = Graph(len(ids), np.searchsorted(ids, sources), np.searchsorted(ids, targets), distances)
    return graph.only(np.isin(sources, ids) & np.isin(targets, ids))


def _judged(
    graph: Graph, rows: Any, node_of: dict[str, int], poor_distance: float
) -> dict[str, Any]:
    """Return the findings for the pictures in `rows`, as they are stored."""
    members: dict[int, list[Any]] = {}
    for row in rows:
        members.setdefault(node_of[row.hash], []).append(row)
    labelled = [row for row in rows if row.label]
    names = sorted({row.label for row in labelled})
    numbers = {name: number for number, name in enumerate(names)}
    nodes = np.array([node_of[row.hash] for row in labelled], np.int64)
    labels = np.array([numbers[row.label] for row in labelled], np.int64)

    def mislabelled(doubt: voting.Doubt) -> dict[str, Any]:
        suggested = names[doubt.suggested]
        near = [
            next(row.id for row in members[node] if row.label == suggested)
            for node in doubt.voters[:_SHOWN]
        ]
        found = {"suggested": suggested, "support": round(doubt.support, 4), "near": near}
        row = labelled[doubt.picture]
        return {"id": row.id, "hash": row.hash, "label": row.label} | found

    return {
        "labels": len(names),
        "mislabelled": list(map(mislabelled, voting.doubtful_labels(graph, nodes, labels))),
        "outliers": [
            {"id": row.id, "hash": row.hash, "distance": round(distance, 6)}
            | {"near": [members[each][0].id for each in graph.neighbours_of(node)[:_SHOWN]]}
            for node, distance in voting.outliers(graph, poor_distance).items()
            for row in members[node]
        ],
    }
