"""Free-space checks. Large writes leave a reserve, so that decisions can still be saved."""

import errno
import shutil

from django.conf import settings

RESERVED_BYTES = 100 * 2**20
DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT)


def get_free_bytes() -> int:
    """Return the free space of the data directory or the files directory, whichever is less."""
    directories = (settings.DATA_DIR, settings.FILES_DIR)
    return min(shutil.disk_usage(path).free for path in directories if path.exists())


def require_free_space(size: int = 0) -> None:
    """Raise `OSError` with `ENOSPC` unless `size` bytes fit in addition to `RESERVED_BYTES`."""
    if get_free_bytes() < RESERVED_BYTES + size:
        raise OSError(errno.ENOSPC, "The disk is full")
