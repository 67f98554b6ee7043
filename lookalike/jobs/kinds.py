"""The kinds of job."""

from enum import StrEnum


class Kind(StrEnum):
    IMPORT = "import"
    INDEX = "index"
    DUPLICATES = "duplicates"
    EVALUATION = "evaluation"
    DELETION = "deletion"
