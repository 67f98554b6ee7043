"""This module decides who may do what. A view is the owner's alone unless it says otherwise."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from flask import current_app, g, request, session
from flask_wtf.csrf import validate_csrf
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized
from wtforms import ValidationError

from lookalike.engine import too_large
from lookalike.settings import Settings
from webapp.context import engine, site

View = TypeVar("View", bound=Callable[..., Any])
_SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}
_NO_TOKEN = "The CSRF token is missing or stale. Reload the page and try again."  # noqa: S105
_SIGN_IN = "Sign in, or send the admin password as a bearer token."
FORM_BYTES = 2**20
SHORT_FORM_BYTES = 2**14
REFUSAL = "lookalike.refusal"
"""In the WSGI environment: the error for which the server didn't take the request's body."""


@dataclass(frozen=True)
class Allowance:
    limit: int
    """Of the body, in bytes."""
    is_owner: bool
    owes_token: bool
    """The CSRF token has yet to be found in the body."""


class Audience(Enum):
    ANYONE = auto()
    VISITORS = auto()
    """Anyone while a collection is public; otherwise the owner."""
    OWNER = auto()


def open_to(audience: Audience) -> Callable[[View], View]:
    def mark(view: View) -> View:
        vars(view)["audience"] = audience
        return view

    return mark


def takes_up_to(limit: Callable[[Settings], int]) -> Callable[[View], View]:
    """Give a view a limit on its body other than FORM_BYTES."""

    def mark(view: View) -> View:
        vars(view)["body_limit"] = limit
        return view

    return mark


for_anyone = open_to(Audience.ANYONE)
for_visitors = open_to(Audience.VISITORS)


def is_owner() -> bool:
    return bool(g.get("is_owner"))


def is_previewing() -> bool:
    """Tell whether the owner has asked to see the site as a visitor does."""
    return bool(g.get("is_previewing"))


def preview_as_visitor(is_on: bool) -> None:
    session.pop("as_visitor", None)
    if is_on:
        session["as_visitor"] = True


def sign_in() -> None:
    sign_out()
    session.permanent = True
    session["sign_in"] = site().sign_ins.begin()


def sign_out() -> None:
    if token := session.get("sign_in"):
        site().sign_ins.end(token)
    session.clear()


def check_password(attempt: str) -> bool:
    shared = site()
    return shared.attempts.check(
        request.remote_addr or "", lambda: shared.credentials.is_password(attempt)
    )


def check_csrf() -> None:
    try:
        validate_csrf(request.headers.get("X-CSRFToken") or request.form.get("csrf_token"))
    except ValidationError:
        raise Forbidden(_NO_TOKEN) from None


def check_length(length: int, limit: int) -> None:
    if length > limit:
        raise too_large("The upload", limit)


def admit() -> None:
    """Refuse a request that may not reach its view. This runs before every view."""
    allowance = admit_headers()
    if g.get("relies_on_hint") and not engine().collections.all():
        raise _unauthorized(_SIGN_IN)
    if allowance.owes_token:
        check_csrf()


def admit_headers() -> Allowance:
    """Apply the access rule. It reads no body, so the server can ask before it stores one.

    The server asks in the thread that serves all sockets: nothing here may wait for the database.
    """
    site().check_address()
    if request.endpoint == "static" and not request.environ.get(REFUSAL):
        return Allowance(0, is_owner=False, owes_token=False)
    is_signed_in = "sign_in" in session and site().sign_ins.is_current(session["sign_in"])
    g.is_previewing = is_signed_in and "as_visitor" in session
    g.is_owner = has_cookie = is_signed_in and not g.is_previewing
    if refusal := request.environ.get(REFUSAL):
        raise refusal  # Judging it again would count a wrong password twice.
    has_bearer = _has_bearer()
    g.is_owner = has_cookie or has_bearer

    view = current_app.view_functions.get(request.endpoint or "")
    audience = getattr(view, "audience", Audience.OWNER if view else Audience.VISITORS)
    if not (g.is_owner or audience == Audience.ANYONE):
        g.relies_on_hint = True
        if audience == Audience.OWNER or not site().engine.collections.may_be_public():
            raise _unauthorized(_SIGN_IN)
    if request.routing_exception:
        raise request.routing_exception

    limit = getattr(view, "body_limit", lambda _: FORM_BYTES)(site().engine.settings)
    # Only a cookie is sent along by another site's form, so only a cookie needs the token.
    needs_token = has_cookie and not has_bearer and request.method not in _SAFE_METHODS
    owes_token = needs_token and not request.headers.get("X-CSRFToken")
    if owes_token:  # A page's plain form has it in a field. An upload must show it beforehand.
        limit = SHORT_FORM_BYTES
        if request.content_length is None or request.content_length > limit:
            raise Forbidden(_NO_TOKEN)
    elif needs_token:
        check_csrf()
    request.max_content_length = limit
    check_length(request.content_length or 0, limit)
    return Allowance(limit, g.is_owner, owes_token)


def _has_bearer() -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return False
    if not check_password(token.strip().encode("latin-1").decode(errors="replace")):
        raise _unauthorized("That bearer token is not the admin password.")
    return True


def _unauthorized(message: str) -> Unauthorized:
    return Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))
