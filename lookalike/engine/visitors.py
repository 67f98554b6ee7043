"""This module lists what a visitor may do, and has the wrapper that refuses everything else."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from lookalike.errors import OwnerOnlyError
from lookalike.library import collections, index_log
from lookalike.storage.backend import Backend

Allowed: TypeAlias = Mapping[str, "Allowed | None"]
"""Attribute names. Each maps to what is allowed of that attribute, or to None for all of it."""


def _only(names: str) -> Allowed:
    return dict.fromkeys(names.split())


ALLOWED: Allowed = {
    **_only("search refine"),
    "albums": _only("all get holding examples"),
    "collections": _only("all get coverage methods sources labels folders cover"),
    "methods": _only("__iter__ __contains__ __getitem__ auto names options own"),
    "pictures": _only(
        "get browse count counts listing copies thumbnail example positions preview region_at "
        "text passage positions_with"
    ),
    "searches": _only(
        "start preview revise get page neighbours methods compare limits "
        "refine mark move_regions regions marked undo start_over refresh kept new_pictures "
        "explain example method_preview to_csv relevant_zip"
    ),
    "tags": _only("verdicts"),
}


def methods_in_use(backend: Backend) -> set[str]:
    """Return the names of the methods that some collection in this view is indexed with."""
    with backend.reading() as db:
        ids = [each.id for each in collections.every(db)]
        return {log.method for log in index_log.of_collections(db, ids)}


class Restricted:
    """This proxy passes on the allowed attributes of an object, and refuses the others."""

    def __init__(self, target: object, allowed: Allowed, name: str) -> None:
        self._target, self._allowed, self._name = target, allowed, name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # Copying asks for these before `__init__` has run.
            raise OwnerOnlyError(f"Only the owner may use {attribute}.")
        return self._get(attribute)

    def __iter__(self) -> Iterator[Any]:
        yield from self._get("__iter__")()

    def __contains__(self, key: object) -> bool:
        return bool(self._get("__contains__")(key))

    def __getitem__(self, key: object) -> Any:
        return self._get("__getitem__")(key)

    def _get(self, attribute: str) -> Any:
        name = f"{self._name}.{attribute}"
        if attribute not in self._allowed:
            raise OwnerOnlyError(f"Only the owner may use {name}.")
        value, inner = getattr(self._target, attribute), self._allowed[attribute]
        return value if inner is None else Restricted(value, inner, name)
