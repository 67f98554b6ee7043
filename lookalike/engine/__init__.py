"""The only door to Lookalike, for scripts, pages, commands and workers alike."""

from sqlalchemy.exc import OperationalError as DatabaseError

from lookalike.catalog.albums import Album
from lookalike.catalog.cache import connect_to_redis
from lookalike.catalog.collections import Collection
from lookalike.catalog.faults import DISK_FULL, storage_fault
from lookalike.catalog.files import too_large
from lookalike.catalog.filters import Filters
from lookalike.catalog.lookup import Entry
from lookalike.catalog.redis_tls import with_certificate_checks
from lookalike.catalog.removals import RETAINED_DAYS, Removal
from lookalike.catalog.sources import Source
from lookalike.duplicates.groups import Group
from lookalike.duplicates.keepers import Kept, Spare
from lookalike.duplicates.moving import Moved
from lookalike.engine.engine import Engine
from lookalike.engine.evaluations import MAX_COMPARED
from lookalike.engine.maintenance import back_up, restore
from lookalike.evaluation import PROTOCOLS
from lookalike.evaluation.comparison import Comparison
from lookalike.evaluation.dataset import Setup
from lookalike.evaluation.judged import CONVENTIONS
from lookalike.evaluation.report import Cell, Chart, Report, show
from lookalike.importing.other_files import PICTURE_SUFFIXES
from lookalike.importing.records import Attachment
from lookalike.importing.source_files import FileOutcome, Outcome
from lookalike.jobs.health import Health
from lookalike.jobs.imports.starting import Target
from lookalike.jobs.kinds import Kind
from lookalike.jobs.matching import Row
from lookalike.jobs.queue.records import Job, State
from lookalike.maintenance.check import Problem
from lookalike.methods.keypoints import Match
from lookalike.search.coverage import Coverage
from lookalike.search.limits import MAX_RESULTS
from lookalike.search.query import MAX_EXAMPLES, MAX_PICTURES, Example, Query
from lookalike.search.results import Page, Result
from lookalike.search.searcher import TOP
from lookalike.search.stored import Search
from lookalike.spreadsheets import MAX_BYTES as MAX_TABLE_BYTES

__all__ = [
    "CONVENTIONS",
    "DISK_FULL",
    "MAX_COMPARED",
    "MAX_EXAMPLES",
    "MAX_PICTURES",
    "MAX_RESULTS",
    "MAX_TABLE_BYTES",
    "PICTURE_SUFFIXES",
    "PROTOCOLS",
    "RETAINED_DAYS",
    "TOP",
    "Album",
    "Attachment",
    "Cell",
    "Chart",
    "Collection",
    "Comparison",
    "Coverage",
    "DatabaseError",
    "Engine",
    "Entry",
    "Example",
    "FileOutcome",
    "Filters",
    "Group",
    "Health",
    "Job",
    "Kept",
    "Kind",
    "Match",
    "Moved",
    "Outcome",
    "Page",
    "Problem",
    "Query",
    "Removal",
    "Report",
    "Result",
    "Row",
    "Search",
    "Setup",
    "Source",
    "Spare",
    "State",
    "Target",
    "back_up",
    "connect_to_redis",
    "restore",
    "show",
    "storage_fault",
    "too_large",
    "with_certificate_checks",
]
