"""An outcome says what a job did with one file."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    IMPORTED = "imported"
    UNCHANGED = "unchanged"
    COPY = "copy"
    MOVED = "moved"
    GONE = "gone"
    SKIPPED = "skipped"
    PARTIAL = "partial"
    VIDEO = "video"
    SIDECAR = "sidecar"
    DOCUMENT = "document"
    OTHER = "other"
    FOUND = "found"
    """This and those below are of queries."""
    SAME_FORM = "same form only"
    SAME_SCENE = "same scene only"
    NOT_FOUND = "not found"
    UNKNOWN = "unknown"


LEFT_OUT = (Outcome.SKIPPED, Outcome.VIDEO, Outcome.SIDECAR, Outcome.DOCUMENT, Outcome.OTHER)


@dataclass(frozen=True)
class FileOutcome:
    path: str
    outcome: Outcome
    detail: str = ""
    """Why it was skipped, or the path that it has moved from."""
