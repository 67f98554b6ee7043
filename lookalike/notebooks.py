"""These functions write HTML for a notebook's cells."""

import base64
from collections.abc import Iterable
from html import escape

_FIGURE = "display:inline-block;margin:2px;max-width:170px;vertical-align:top;font-size:11px"


def table(title: str, note: str, columns: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return (
        f"<p><b>{escape(title)}</b> {escape(note)}</p>"
        f'<div style="max-height:24em;overflow:auto">'
        f"<table>{line('th', columns)}{body}</table></div>"
    )


def data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def thumbnail(jpeg: bytes, caption: str) -> str:
    return (
        f'<figure style="{_FIGURE}"><img style="max-height:110px;max-width:170px" alt="" '
        f'src="{data_url(jpeg)}">'
        f'<figcaption style="overflow-wrap:anywhere">{escape(caption)}</figcaption></figure>'
    )


def document(parts: Iterable[str], notes: Iterable[str]) -> str:
    return "".join([*parts, *(f"<p>{escape(note)}</p>" for note in notes)])
