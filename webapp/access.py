"""Who may do what. A view is the owner's alone unless it says otherwise."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, TypeVar

from flask import current_app, g, request, session
from flask_wtf.csrf import validate_csrf
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized
from wtforms import ValidationError

from lookalike.settings import Settings
from webapp.context import catalog, site

View = TypeVar("View", bound=Callable[..., Any])
_SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}


class Audience(Enum):
    ANYONE = auto()
    VISITORS = auto()
    """Anyone while public search is on; otherwise the owner."""
    OWNER = auto()


def open_to(audience: Audience) -> Callable[[View], View]:
    def mark(view: View) -> View:
        vars(view)["audience"] = audience
        return view

    return mark


def takes_up_to(limit: Callable[[Settings], int]) -> Callable[[View], View]:
    """For a view that takes a larger body than a form's."""

    def mark(view: View) -> View:
        vars(view)["body_limit"] = limit
        return view

    return mark


for_anyone = open_to(Audience.ANYONE)
for_visitors = open_to(Audience.VISITORS)


def is_owner() -> bool:
    return bool(g.get("is_owner"))


def sign_in() -> None:
    session.clear()
    session.permanent = True
    session["owner"] = site().credentials.fingerprint


def check_password(attempt: str) -> bool:
    own = site()
    return own.attempts.judge(
        request.remote_addr or "", lambda: own.credentials.is_password(attempt)
    )


def check_csrf() -> None:
    try:
        validate_csrf(request.headers.get("X-CSRFToken") or request.form.get("csrf_token"))
    except ValidationError:
        raise Forbidden(
            "The CSRF token is missing or stale. Reload the page and try again."
        ) from None


def admit() -> None:
    """Runs before every request, and before its body is read."""
    if request.endpoint == "static":
        return
    view = current_app.view_functions.get(request.endpoint or "")
    audience = getattr(view, "audience", Audience.OWNER if view else Audience.VISITORS)
    has_cookie = session.get("owner") == site().credentials.fingerprint
    has_bearer = _has_bearer()
    g.is_owner = has_cookie or has_bearer
    is_public = audience == Audience.VISITORS and catalog().settings.public_search
    if not (g.is_owner or is_public or audience == Audience.ANYONE):
        raise _unauthorized("Sign in, or send the admin password as a bearer token.")
    if limit := getattr(view, "body_limit", None):
        request.max_content_length = limit(catalog().settings)
    # Only a cookie is sent along by another site's form, so only a cookie needs the token.
    if view and has_cookie and not has_bearer and request.method not in _SAFE_METHODS:
        check_csrf()


def _has_bearer() -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return False
    if not check_password(token.strip().encode("latin-1").decode(errors="replace")):
        raise _unauthorized("That bearer token is not the admin password.")
    return True


def _unauthorized(message: str) -> Unauthorized:
    return Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))
