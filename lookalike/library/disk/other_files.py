"""These functions classify the files among pictures, as clutter or by kind."""

import posixpath
import re

from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.media.decoders import NOT_A_PICTURE, PDF, VIDEO

_CLUTTER = {
    "__MACOSX",
    "@eaDir",
    "@__thumb",
    "$RECYCLE.BIN",
    "System Volume Information",
    "#recycle",
}
_THUMBNAIL_ENDINGS = ("thumbs.db", ".thm", ".cot", ".cop", ".lrv", ".lrf")
_PREVIEW_FOLDER = re.compile(
    r"\.photoslibrary/(.+/)?(resources|private|internal|database|external)/"  # Apple Photos
    r"|\.(photos|photo|migratedphoto|ap)library/(Thumbnails|Previews|Data|Data\.noindex)/"
    r"|\.lrdata/|\.lrlibrary/(.+/)?(previews|proxies)/"  # Lightroom
    r"|(/CaptureOne|\.cocatalog)/Cache/",
    re.IGNORECASE,
)
BACKUP_ENDING = re.compile(r"(_original|\.?~\d*~?|\.bak|\.orig|\.old)$", re.IGNORECASE)
"""What an editor adds to a file's name when it keeps a backup."""
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz")
PICTURE_SUFFIXES = """
    .3fr .arw .avif .bmp .cr2 .cr3 .crw .dcr .dng .erf .gif .heic .heif .hif .ico .iiq .j2k .jp2
    .jpe .jpeg .jpg .jxl .kdc .mef .mos .mrw .nef .nrw .orf .pbm .pef .pgm .png .pnm .ppm .psb .psd
    .raf .raw .rw2 .rwl .sr2 .srf .srw .tif .tiff .webp .x3f
""".split()  # noqa: SIM905
_VIDEO_SUFFIXES = """
    .3g2 .3gp .asf .avi .dv .flv .insv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .tod .vob
    .webm .wmv
""".split()  # noqa: SIM905
_SHARED_SUFFIXES = (".mod", ".mp", ".ts")
"""Videos have these, but so do source code and music."""
IMPORTED_SUFFIXES = (*PICTURE_SUFFIXES, *_VIDEO_SUFFIXES, *_SHARED_SUFFIXES, ".pdf")
"""Those of pictures, videos and documents."""
AWAITING_CONSENT = {VIDEO: "A video, awaiting consent.", PDF: "A PDF, awaiting consent."}
CLIP = "The clip of a Live Photo."
_SUFFIXES = {
    Outcome.SIDECAR: ".aae .acr .arp .cof .comask .cos .dop .json .on1 .pp3 .xml .xmp .yaml .yml",
    Outcome.DOCUMENT: ".csv .doc .docx .epub .htm .html .key .md .numbers .odp .ods .odt .pages "
    ".ppt .pptx .rtf .txt .xls .xlsx",
    # Whatever these hold, their owner took them for pictures, videos or PDFs.
    Outcome.SKIPPED: ".ai .dds .eps .exr .fits .hdr .jxr .pam .pcx .qoi .svg .svgz .tga .xcf "
    + " ".join([*PICTURE_SUFFIXES, *_VIDEO_SUFFIXES, ".pdf"]),
}
_KINDS = {suffix: kind for kind, listed in _SUFFIXES.items() for suffix in listed.split()}
_KINDS_BY_REASON = {
    AWAITING_CONSENT[VIDEO]: Outcome.VIDEO,
    AWAITING_CONSENT[PDF]: Outcome.DOCUMENT,
    CLIP: Outcome.SIDECAR,
}


def is_clutter(name: str) -> bool:
    """Tell whether a file is hidden, or was left by an operating system, a NAS or a camera."""
    return name.startswith(".") or name in _CLUTTER or name.lower().endswith(_THUMBNAIL_ENDINGS)


def is_passed_over(path: str, root: str = "") -> bool:
    """Tell whether a path is clutter or another program's preview. A folder's ends in a slash.

    `root` is the name of the source's own folder.
    """
    is_preview = _PREVIEW_FOLDER.search(f"/{root}/{path}")
    return bool(is_preview) or any(map(is_clutter, path.split("/")))


def left_out(path: str, reason: str) -> FileOutcome:
    """Return the outcome of a file that isn't imported. Only a would-be picture is "skipped"."""
    kind = _KINDS_BY_REASON.get(reason, Outcome.SKIPPED)
    if reason == NOT_A_PICTURE:
        kind = _KINDS.get(posixpath.splitext(path)[1].lower(), Outcome.OTHER)
    return FileOutcome(path, kind, reason if kind == Outcome.SKIPPED else "")
