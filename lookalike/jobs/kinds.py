"""The kinds of job."""

from enum import StrEnum


class Kind(StrEnum):
    IMPORT = "import"
    INDEX = "index"
    UPGRADE = "upgrade"
    MENDING = "mending"
    METADATA = "metadata"
    DUPLICATES = "duplicates"
    MATCHING = "matching"
    EVALUATION = "evaluation"
    DELETION = "deletion"
