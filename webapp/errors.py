"""This module answers each failure with a status and a sentence, as JSON or as a page."""

from http import HTTPStatus

from flask import Response, current_app, make_response, redirect, render_template, request, url_for
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, SecurityError

from lookalike.engine import DISK_FULL, storage_fault, too_large
from lookalike.errors import (
    ConflictError,
    InvalidInputError,
    LookalikeError,
    NotFoundError,
    StorageError,
    TooLargeError,
    UnavailableError,
)
from webapp.access import is_owner

_STATUSES = {
    InvalidInputError: HTTPStatus.BAD_REQUEST,
    NotFoundError: HTTPStatus.NOT_FOUND,
    ConflictError: HTTPStatus.CONFLICT,
    TooLargeError: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    UnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
    StorageError: HTTPStatus.SERVICE_UNAVAILABLE,
}
_KEPT_HEADERS = {"Allow", "Content-Range", "Retry-After", "WWW-Authenticate"}


def message_of(error: LookalikeError) -> str:
    """Return an error's message. Visitors aren't told why a model is missing: that names paths."""
    if isinstance(error, UnavailableError) and not is_owner():
        return "This method is unavailable just now."
    return str(error)


def respond(error: Exception) -> Response:
    status, message = _describe(error)
    if request.path.startswith("/api/"):
        response = make_response({"error": {"status": status, "message": message}}, status)
    elif request.path == "/healthz" and isinstance(error, StorageError):
        response = make_response({"status": "down", "problems": [message]}, status)
    elif status == HTTPStatus.UNAUTHORIZED:
        back = request.script_root + request.full_path.removesuffix("?")
        onward = back if request.method == "GET" else None
        return make_response(redirect(url_for("sign_in.form", next=onward)))
    elif isinstance(error, SecurityError):
        response = Response(message, status, mimetype="text/plain")
    else:
        page = render_template("error.html", status=status, message=message)
        response = make_response(page, status)
    if isinstance(error, HTTPException):
        response.headers.extend(each for each in error.get_headers() if each[0] in _KEPT_HEADERS)
    return response


def _describe(error: Exception) -> tuple[HTTPStatus, str]:
    if isinstance(error, LookalikeError):
        statuses = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
        return next(statuses), message_of(error)
    if isinstance(error, RequestEntityTooLarge):
        limit = request.max_content_length or 0
        is_long = (request.content_length or 0) > limit
        crowded = (
            f"A request has at most {request.max_form_parts} parts. Send the files in batches."
        )
        return HTTPStatus(413), str(too_large("The upload", limit)) if is_long else crowded
    if isinstance(error, HTTPException):
        return HTTPStatus(error.code or 500), error.description or error.name
    if fault := storage_fault(error):
        return HTTPStatus(507 if fault == DISK_FULL else 503), fault
    current_app.logger.error("%s %s failed", request.method, request.endpoint, exc_info=error)
    return HTTPStatus.INTERNAL_SERVER_ERROR, "Something went wrong. The server's log says what."
