"""A job's kind says what it is for."""

from enum import StrEnum


class Kind(StrEnum):
    IMPORT = "import"
    INDEX = "index"
    """It brings one producer up to date."""
    DUPLICATES = "duplicates"
    OVERVIEW = "overview"
    """It brings the themes and the map up to date."""
    TAGS = "tags"
    MATCHING = "matching"
    AUDIT = "audit"
    EVALUATION = "evaluation"
    DELETION = "deletion"
