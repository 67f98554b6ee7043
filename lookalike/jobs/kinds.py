"""A job's kind says what it is for."""

from enum import StrEnum


class Kind(StrEnum):
    IMPORT = "import"
    INDEX = "index"
    """It brings one producer up to date."""
    DUPLICATES = "duplicates"
    TAGS = "tags"
    MATCHING = "matching"
    EVALUATION = "evaluation"
    DELETION = "deletion"
