"""These functions tell temporary storage faults from lasting ones, and from faults in the work.

Visitors may see these messages, so none repeats the driver's words, a path or a part of the URL.
"""

import errno
import re
import sqlite3
from typing import Any

from sqlalchemy.exc import DBAPIError, OperationalError

from lookalike.errors import StorageError

DISK_FULL = "The disk is full. Nothing is lost, and work carries on once there is room."
DATABASE_DOWN = "The database can't be reached or written. Work carries on once it is back."
_TEMPORARY = {DISK_FULL, DATABASE_DOWN}

_CHECK_URL = "Check LOOKALIKE_DATABASE_URL."
BAD_URL = f"The database's address, or one of its options, is not valid. {_CHECK_URL}"
DAMAGED = "The database is damaged. Put a backup in its place with: lookalike restore FOLDER"
_CANT_OPEN = "The database file can't be opened. Check that its folder exists and may be written."
_READ_ONLY_FILE = "The database file is read-only. Check its permissions, its folder and its disk."
_READ_ONLY_SERVER = f"The PostgreSQL database is read-only. {_CHECK_URL}"
_BAD_PASSWORD = f"PostgreSQL refused the password, or doesn't know the role. {_CHECK_URL}"
_NO_PASSWORD = f"PostgreSQL asks for a password, and none was given. {_CHECK_URL}"
_BAD_ROLE = f"The PostgreSQL role doesn't exist, or may not log in. {_CHECK_URL}"
_NO_DATABASE = f"PostgreSQL has no database of that name. {_CHECK_URL}"
_NO_SCHEMA = "The PostgreSQL role has no schema that it may use. Check its search_path and grants."
_NO_PRIVILEGE = "The PostgreSQL role lacks a privilege. Make it the owner of database and tables."
_NOT_ADMITTED = "PostgreSQL's pg_hba.conf doesn't admit this role from this machine."
_BAD_TLS = f"TLS with PostgreSQL can't be set up as the address asks. {_CHECK_URL}"
_CANCELLED = "PostgreSQL cancelled a statement. Check its statement_timeout."

# By extended or primary result code.
_SQLITE = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR_SHMSIZE: DISK_FULL,
    sqlite3.SQLITE_BUSY: DATABASE_DOWN,
    sqlite3.SQLITE_LOCKED: DATABASE_DOWN,
    sqlite3.SQLITE_IOERR: DATABASE_DOWN,
    sqlite3.SQLITE_PROTOCOL: DATABASE_DOWN,
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
    sqlite3.SQLITE_CANTOPEN: _CANT_OPEN,
    sqlite3.SQLITE_READONLY: _READ_ONLY_FILE,
    sqlite3.SQLITE_PERM: _READ_ONLY_FILE,
}
# By SQLSTATE, or by its class.
_POSTGRESQL = {
    "53100": DISK_FULL,
    "08": DATABASE_DOWN,  # The connection broke.
    "25P03": DATABASE_DOWN,  # This process was frozen in a transaction.
    "40": DATABASE_DOWN,  # A deadlock.
    "53": DATABASE_DOWN,  # Out of memory or connections.
    "55P03": DATABASE_DOWN,  # A lock was not to be had.
    "57": DATABASE_DOWN,  # A shutdown.
    "58030": DATABASE_DOWN,  # An I/O error.
    "25006": _READ_ONLY_SERVER,
    "3F000": _NO_SCHEMA,
    "42501": _NO_PRIVILEGE,
    "57014": _CANCELLED,
    "58P01": DAMAGED,
    "XX001": DAMAGED,
    "XX002": DAMAGED,
}
# libpq gives no SQLSTATE for a failure to connect, only words.
_REFUSALS = {
    "No space left on device": DISK_FULL,
    "password authentication failed": _BAD_PASSWORD,
    "no password supplied": _NO_PASSWORD,
    'role ".*" (does not exist|is not permitted)|authentication failed': _BAD_ROLE,
    'database ".*" does not exist': _NO_DATABASE,
    "permission denied (for|to)": _NO_PRIVILEGE,
    r"pg_hba\.conf": _NOT_ADMITTED,
    "does not support SSL|certificate": _BAD_TLS,
    r"(invalid|bad) (\w+ )?value|invalid (connection option|command-line|port)"
    "|unrecognized configuration parameter": BAD_URL,
}


class LastingDatabaseError(StorageError, OperationalError):
    """This error is a database fault that only the user can mend.

    It is still an `OperationalError`, so that a runner outlives it and resumes once it is mended.
    """

    def __init__(self, message: str) -> None:
        OperationalError.__init__(self, None, None, Exception(message))

    def __str__(self) -> str:
        return str(self.orig)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self),)


def storage_fault(error: BaseException) -> str | None:
    """Return a message for the user if the error is a temporary storage fault, or else None."""
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in {errno.ENOSPC, errno.EDQUOT} else None
    if not isinstance(error, DBAPIError):
        return None
    if (message := diagnose(error.orig)) in _TEMPORARY:
        return message
    return DATABASE_DOWN if error.connection_invalidated else None


def lasting_fault(error: BaseException) -> StorageError | None:
    """Return the error to raise in place of a driver's, if only the user can mend the fault."""
    message = diagnose(error)
    return LastingDatabaseError(message) if message and message not in _TEMPORARY else None


def diagnose(error: BaseException | None) -> str | None:
    """Return what a driver's error says about the storage; None if the statement is at fault."""
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", 0)
        return _SQLITE.get(code) or _SQLITE.get(code & 0xFF)
    if not hasattr(error, "sqlstate"):
        return None
    import psycopg  # noqa: PLC0415  (slow to import, and loaded by now if it raised this)

    if not isinstance(error, psycopg.Error):
        return None
    if error.sqlstate:
        return _POSTGRESQL.get(error.sqlstate) or _POSTGRESQL.get(error.sqlstate[:2])
    for words, message in _REFUSALS.items():
        if re.search(words, str(error)):
            return message
    return DATABASE_DOWN if isinstance(error, psycopg.OperationalError) else None
