"""This module keeps a file that is reached by several paths from becoming several pictures."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Connection, false, select

from lookalike.library import membership
from lookalike.library.lookup import present_in
from lookalike.library.membership import Placement
from lookalike.library.sources import Source, SourceKind
from lookalike.library.tables import pictures, sources


def resolve_aliases(
    db: Connection, source: Source, placements: Sequence[Placement]
) -> dict[str, str]:
    """Return, for each path that only leads to another picture's file, that picture's path.

    A file's own path wins over a link to it, and the picture that loses is hidden.
    """
    if source.kind != SourceKind.FOLDER:
        return {}
    query = select(*pictures.c["id", "source_id", "path", "target"], sources.c.location).where(
        sources.c.id == pictures.c.source_id,
        pictures.c.hash.in_({each.hash for each in placements}),
        present_in(source.collection_id),
        pictures.c.stored == false(),
    )
    if not any(each.target for each in placements):
        query = query.where(pictures.c.target.is_not(None) | (pictures.c.source_id != source.id))
    paths = {each.path for each in placements}
    others = {
        Path(row.target or Path(row.location, row.path)): row
        for row in db.execute(query)
        if row.source_id != source.id or row.path not in paths
    }
    if not others and not any(each.target for each in placements):
        return {}

    holders = {real: row.path for real, row in others.items()}
    aliases, hidden = {}, []
    for each in sorted(placements, key=lambda each: each.target is not None):
        real = Path(each.target or Path(source.location, each.path))
        if not each.target and real in others and others[real].target:
            hidden.append(others[real].id)
            holders[real] = each.path
        elif real in holders:
            aliases[each.path] = holders[real]
        else:
            holders[real] = each.path
    hidden += [row.id for row in membership.at_paths(db, source.id, aliases).values()]
    membership.mark_gone(db, source.collection_id, hidden)
    return aliases
