"""This module joins a file's captions, without the texts that cameras and editors fill in."""

import re
from collections.abc import Iterable

_BOILERPLATE = re.compile(
    r"""[\W0]*|\d{1,2}|(\d{1,3}\ ){7,}\d+|ASCII|UNICODE|default|none|null|Screenshot
    |(user|binary)\ comments?|([\w-]+\ ){0,3}DIGITAL\ (STILL\ )?CAMERA|SONY\ DSC|DCIM[\\/].*
    |SAMSUNG(\ CSC|\ CAMERA\ PICTURES)?|<(Samsung|Digimax|KENOX|VLUU)[^>]*>|Exif_JPEG\w*|oplus_\d+
    |AppleMark|LEAD\ Technologies.*|Created\ with\ (The\ )?GIMP.*|Processed\ with\ VSCO.*
    |CREATOR:\ (gd-jpeg|XV).*|File\ written\ by\ Adobe.*|FM\d\ FC\d+.*
    |.*(filter|jpegRotation|sceneMode|brp_mask):\ ?[\w.-]+;.*
    # Huawei's modes:
    |(?-i:bsh|btf|bty|cof|dav|dig|edf|fbt|mde|nor|oznor|ptr|rbt|r?hdr|rpt|sdr|smart)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def joined(texts: Iterable[str], *known: str) -> str:
    """Return the distinct texts, a line each, without those that repeat a `known` one."""
    kept: list[str] = []
    for text in texts:
        is_text = not re.search("[\0-\x1f\ufffd]", text) and not _BOILERPLATE.fullmatch(text)
        # IPTC holds only the start of a long caption.
        if is_text and not any(each.startswith(text) for each in (*known, *kept)):
            kept.append(text)
    return "\n".join(kept)
