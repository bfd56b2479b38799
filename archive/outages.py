"""Recognizes transient infrastructure failures, which do not count against a job or request."""

import errno

from django import db
from django.utils.translation import gettext as _

from archive.storage.backends import STORAGE_ERRORS
from archive.storage.disk_space import DISK_FULL_ERRNOS

DEADLOCK_SQLSTATE = "40P01"


def describe_outage(error: BaseException) -> str:
    """Return the user-facing message for `error`, or "" if it does not indicate an outage."""
    error_number = getattr(error, "errno", None)
    is_database_full = isinstance(error, db.Error) and "disk is full" in str(error)
    if error_number in DISK_FULL_ERRNOS or is_database_full:
        return _("The server's disk is full. Nothing is lost: work goes on once there is room.")
    if isinstance(error, db.OperationalError | db.InterfaceError):
        return _("The database cannot be reached just now.")
    is_remote_storage_error = isinstance(error, STORAGE_ERRORS) and not isinstance(error, OSError)
    if error_number == errno.EROFS or is_remote_storage_error:
        return _("The storage cannot be reached just now.")
    return ""


def is_deadlock(error: BaseException) -> bool:
    """Return whether PostgreSQL aborted the transaction to break a deadlock. It can be retried."""
    return getattr(error.__cause__, "sqlstate", None) == DEADLOCK_SQLSTATE
