"""These functions make responses that are files."""

import io
from collections.abc import Iterator
from typing import IO

from flask import Response, request, send_file
from werkzeug.exceptions import RequestedRangeNotSatisfiable

_A_YEAR = 365 * 24 * 3600


def image(data: bytes, media_type: str = "image/jpeg", *, lasting: bool = False) -> Response:
    """Return an image response. A `lasting` one has an address that changes with its content."""
    caching = {"Cache-Control": f"private, max-age={_A_YEAR}, immutable"} if lasting else {}
    return Response(data, mimetype=media_type, headers=caching)


def named_file(
    content: bytes | str | IO[bytes], name: str, media_type: str, *, attachment: bool = True
) -> Response:
    content = content.encode() if isinstance(content, str) else content
    stream = io.BytesIO(content) if isinstance(content, bytes) else content
    printable = "".join(char if char.isprintable() else "_" for char in name)
    response = send_file(stream, media_type, as_attachment=attachment, download_name=printable)
    response.headers["Cache-Control"] = "no-store"
    return response


def in_ranges(response: Response, size: int, version: str) -> Response:
    """Narrow a file's response to the range of bytes that was asked for, so a player can seek."""
    response.content_length, response.accept_ranges = size, "bytes"
    response.set_etag(version)
    try:
        response.make_conditional(request, accept_ranges=True, complete_length=size)
    except RequestedRangeNotSatisfiable:
        response.close()
        raise
    return response


def streamed_file(chunks: Iterator[bytes], name: str, media_type: str) -> Response:
    response = Response(chunks, mimetype=media_type)
    named = named_file(b"", name, media_type)  # Flask spells a name in any script for the header.
    response.headers["Content-Disposition"] = named.headers["Content-Disposition"]
    return response
