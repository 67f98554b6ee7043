"""Telling trouble with the storage, which passes, from faults in the work."""

import errno

from sqlalchemy.exc import DBAPIError, OperationalError

DISK_FULL = "The disk is full. Nothing is lost, and work carries on once there is room."
DATABASE_DOWN = "The database can't be reached or written. Work carries on once it is back."


def storage_fault(error: BaseException) -> str | None:
    """What to tell the user, if that is what the error is."""
    if isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT}:
        return DISK_FULL
    if isinstance(error, OperationalError):
        return DISK_FULL if "full" in str(error.orig) else DATABASE_DOWN
    return DATABASE_DOWN if isinstance(error, DBAPIError) and error.connection_invalidated else None
