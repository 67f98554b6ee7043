"""The only door to Lookalike, for scripts, pages, commands and workers alike."""

from sqlalchemy.exc import OperationalError as DatabaseError

from lookalike.charsets import ENCODINGS
from lookalike.duplicates.groups import Group
from lookalike.duplicates.keepers import Kept, Spare
from lookalike.duplicates.moving import Moved
from lookalike.engine.engine import Engine
from lookalike.engine.evaluations import MAX_COMPARED
from lookalike.engine.handover import HANDED_OVER_RESULTS
from lookalike.engine.maintenance import back_up, restore
from lookalike.evaluation import PROTOCOLS
from lookalike.evaluation.comparison import Comparison
from lookalike.evaluation.dataset import Setup
from lookalike.evaluation.judged import CONVENTIONS
from lookalike.evaluation.report import Cell, Chart, Report, show
from lookalike.handover.document import MAX_FIGURES, MAX_NOTE_LENGTH, MAX_TITLE_LENGTH, Document
from lookalike.importing.jobs.starting import Target
from lookalike.jobs.health import Health
from lookalike.jobs.kinds import Kind
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.queue import Job, State
from lookalike.library.albums import Album
from lookalike.library.collections import Collection
from lookalike.library.disk.other_files import IMPORTED_SUFFIXES
from lookalike.library.filtering.filters import Filters
from lookalike.library.filtering.phrases import QUOTATION_MARK
from lookalike.library.lookup import Entry
from lookalike.library.picture_text import Passage
from lookalike.library.records import Attachment
from lookalike.library.removals import RETAINED_DAYS, Removal
from lookalike.library.sources import Source
from lookalike.library.tags import Estimate, Tag, Verdict
from lookalike.maintenance.check import Problem
from lookalike.media.metadata import DateSource
from lookalike.methods.keypoints import Match
from lookalike.originals.matching import Row
from lookalike.overview.audit import Findings
from lookalike.overview.neighbours import Neighbours
from lookalike.overview.reading import Theme
from lookalike.retrieval.coverage import Coverage
from lookalike.retrieval.execution import LIKELY, UNLIKELY
from lookalike.retrieval.limits import MAX_RESULTS
from lookalike.retrieval.query import MAX_EXAMPLES, MAX_PICTURES, Example, Query
from lookalike.row_lists import RowList
from lookalike.searches.hits import Hit
from lookalike.searches.marking import MAX_MARKS
from lookalike.searches.results import TOP, Page, Result, sides_of
from lookalike.searches.stored import Search
from lookalike.spreadsheets import MAX_BYTES as MAX_TABLE_BYTES
from lookalike.storage.cache import connect_to_redis
from lookalike.storage.faults import DISK_FULL, storage_fault
from lookalike.storage.files import too_large
from lookalike.storage.redis_tls import with_certificate_checks
from lookalike.tags.estimate import marks_needed
from lookalike.tags.teaching import Question

__all__ = [
    "CONVENTIONS",
    "DISK_FULL",
    "ENCODINGS",
    "HANDED_OVER_RESULTS",
    "IMPORTED_SUFFIXES",
    "LIKELY",
    "MAX_COMPARED",
    "MAX_EXAMPLES",
    "MAX_FIGURES",
    "MAX_MARKS",
    "MAX_NOTE_LENGTH",
    "MAX_PICTURES",
    "MAX_RESULTS",
    "MAX_TABLE_BYTES",
    "MAX_TITLE_LENGTH",
    "PROTOCOLS",
    "QUOTATION_MARK",
    "RETAINED_DAYS",
    "TOP",
    "UNLIKELY",
    "Album",
    "Attachment",
    "Cell",
    "Chart",
    "Collection",
    "Comparison",
    "Coverage",
    "DatabaseError",
    "DateSource",
    "Document",
    "Engine",
    "Entry",
    "Estimate",
    "Example",
    "FileOutcome",
    "Filters",
    "Findings",
    "Group",
    "Health",
    "Hit",
    "Job",
    "Kept",
    "Kind",
    "Match",
    "Moved",
    "Neighbours",
    "Outcome",
    "Page",
    "Passage",
    "Problem",
    "Query",
    "Question",
    "Removal",
    "Report",
    "Result",
    "Row",
    "RowList",
    "Search",
    "Setup",
    "Source",
    "Spare",
    "State",
    "Tag",
    "Target",
    "Theme",
    "Verdict",
    "back_up",
    "connect_to_redis",
    "marks_needed",
    "restore",
    "show",
    "sides_of",
    "storage_fault",
    "too_large",
    "with_certificate_checks",
]
