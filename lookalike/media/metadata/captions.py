"""This module joins a file's captions, without the texts that cameras and editors fill in."""

import re
from collections.abc import Iterable

# Editors copy these into XMP and IPTC, and nobody would type them.
_CAMERAS_NAME = re.compile(
    r"""([A-Z-]+\ ){0,3}DIGITAL\ (STILL\ )?CAMERA|SONY\ DSC|SAMSUNG(\ CSC|\ CAMERA\ PICTURES)?
    |<(Samsung|Digimax|KENOX|VLUU)[^>]*>|Exif_JPEG\w*|DCIM[\\/]\S*|oplus_\d+|oznor""",
    re.VERBOSE,
)
_IN_EXIF = re.compile(
    r"""[-.0 ]*|(\d{1,3}\ ){7,}\d+|ASCII|UNICODE|[dD]efault|none|null|Screenshot
    |User\ comments?|binary\ comment|Digital\ (Still\ )?Camera|AppleMark|LEAD\ Technologies.*
    |Created\ with\ (The\ )?GIMP.*|Processed\ with\ VSCO.*|CREATOR:\ (gd-jpeg|XV).*
    |File\ written\ by\ Adobe.*|FM\d\ FC\d+.*|([\w-]+:[^:;]*;\ ?){2}.*
    # Huawei's modes:
    |bsh|btf|bty|cof|dav|dig|edf|fbt|mde|nor|ptr|rbt|r?hdr|rpt|sdr|smart""",
    re.VERBOSE,
)


def joined(texts: Iterable[str], *known: str) -> str:
    """Return the distinct texts, a line each, without those that repeat a `known` one."""
    kept: list[str] = []
    for text in texts:
        # IPTC holds only the start of a long caption.
        is_new = not any(each.startswith(text) for each in (*known, *kept))
        if text and is_new and not _CAMERAS_NAME.fullmatch(text):
            kept.append(text)
    return "\n".join(kept)


def is_authored(text: str) -> bool:
    """Tell whether a person may have written a text in EXIF, where programs leave their notes."""
    return not re.search("[\0-\x1f\ufffd]", text) and not _IN_EXIF.fullmatch(text)
