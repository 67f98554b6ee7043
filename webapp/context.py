"""What a view can reach."""

from collections.abc import Callable
from dataclasses import dataclass

from flask import current_app
from sqlalchemy import Connection

from lookalike.catalog import Catalog, collections
from lookalike.catalog.collections import Collection
from lookalike.engine import Engine
from lookalike.search.searcher import Searcher
from webapp.attempts import Attempts
from webapp.credentials import Credentials
from webapp.sign_ins import SignIns


@dataclass(frozen=True)
class Site:
    engine: Engine
    credentials: Credentials
    attempts: Attempts
    sign_ins: SignIns
    check_address: Callable[[], None]


def site() -> Site:
    own: Site = current_app.extensions["lookalike"]
    return own


def catalog() -> Catalog:
    return site().engine.catalog


def searcher() -> Searcher:
    return site().engine.searcher


def reading() -> Connection:
    return catalog().reading()


def collection_named(name: str) -> Collection:
    with reading() as db:
        return collections.named(db, name)
