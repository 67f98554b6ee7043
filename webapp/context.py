"""This module gives views the engine and the site's other shared objects."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from flask import current_app, g

from lookalike.engine import Collection, Engine
from lookalike.errors import NotFoundError
from webapp.attempts import PasswordLimiter
from webapp.credentials import Credentials
from webapp.sign_ins import SignIns

T = TypeVar("T")


@dataclass(frozen=True)
class Site:
    engine: Engine
    visitors_engine: Engine
    credentials: Credentials
    attempts: PasswordLimiter
    sign_ins: SignIns
    check_address: Callable[[], None]


def site() -> Site:
    found: Site = current_app.extensions["lookalike"]
    return found


def engine() -> Engine:
    """Return the engine as whoever sent this request may see it."""
    return site().engine if g.get("is_owner") else site().visitors_engine


def of_each_collection(fact: Callable[[Collection], T]) -> dict[Collection, T]:
    """Return a fact about each collection, but for any that is renamed or deleted meanwhile."""
    facts = {}
    for collection in engine().collections.all():
        with suppress(NotFoundError):
            facts[collection] = fact(collection)
    return facts
