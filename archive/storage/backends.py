"""The local storage backend, and the exceptions that the configured backend can raise."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage

STORAGE_ERRORS: tuple[type[Exception], ...] = (OSError,)
if settings.S3_BUCKET:
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    STORAGE_ERRORS = (OSError, Boto3Error, BotoCoreError, ClientError)


class DurableStorage(FileSystemStorage):
    """Writes atomically and durably: after a power failure, a file is complete or absent."""

    def _save(self, name: str, content: File[bytes]) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as temporary_file:
            try:
                temporary_file.writelines(content.chunks())
                temporary_file.flush()
                os.fsync(temporary_file.fileno())
                os.replace(temporary_file.name, path)
            finally:
                Path(temporary_file.name).unlink(missing_ok=True)
        # The rename is durable only once the directory has been synced.
        directory_fd = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(directory_fd)
        finally:
            os.close(directory_fd)
        return name
