"""What a view can reach."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from flask import current_app, g

from lookalike.engine import Collection, Engine
from lookalike.errors import NotFoundError
from webapp.attempts import Attempts
from webapp.credentials import Credentials
from webapp.sign_ins import SignIns

T = TypeVar("T")


@dataclass(frozen=True)
class Site:
    engine: Engine
    visitors_engine: Engine
    credentials: Credentials
    attempts: Attempts
    sign_ins: SignIns
    check_address: Callable[[], None]


def site() -> Site:
    own: Site = current_app.extensions["lookalike"]
    return own


def engine() -> Engine:
    """As whoever sent this request may see it."""
    return site().engine if g.get("is_owner") else site().visitors_engine


def of_each_collection(fact: Callable[[Collection], T]) -> dict[Collection, T]:
    """One that is renamed or deleted meanwhile is left out, so that it doesn't fail the list."""
    facts = {}
    for collection in engine().collections.all():
        with suppress(NotFoundError):
            facts[collection] = fact(collection)
    return facts
