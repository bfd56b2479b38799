"""Discovery and ingestion of the files under a local path."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from django.core.files import File
from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.ingest import scans
from archive.ingest.paths import derive_directory_labels, sort_for_upload
from archive.models import Batch, Scan


@dataclass(frozen=True)
class LocalFile:
    """A file on this machine that can be ingested."""

    file: Path
    """Its location in the file system."""
    path: str
    """Its POSIX path within the batch."""
    label: str
    """The type name that its directory implies, or ""."""

    def get_modification_time(self) -> int:
        """Return the file's current modification time, in milliseconds since the epoch."""
        return self.file.stat().st_mtime_ns // 10**6


def find_files(root: Path, *, on_error: Callable[[OSError], None]) -> list[LocalFile]:
    """List the files under the directory `root` in upload order, or `root` if it is a file.

    A directory that cannot be listed is passed to `on_error` and skipped.
    """
    if root.is_dir():
        directory = root
        files = list(_walk_directory(root, on_error, frozenset()))
    else:
        directory = root.parent
        files = [root]
    paths = sort_for_upload(file.relative_to(directory).as_posix() for file in files)
    labels = derive_directory_labels(paths, get_directory_name(root))
    return [LocalFile(directory / path, path, labels[path]) for path in paths]


def ingest_local_file(
    *, batch: Batch, local_file: LocalFile, uses_directory_labels: bool
) -> tuple[Scan, bool]:
    """Ingest `local_file` into `batch`. Return the scan, and whether it is new.

    Raises `InvalidRequestError`, with the file's path, if it cannot be read or stored.
    """
    try:
        if not local_file.file.is_file():
            raise InvalidRequestError(_("It is a broken link, or no ordinary file."))
        with local_file.file.open("rb") as file:
            return scans.ingest_scan(
                batch=batch,
                path=local_file.path,
                file=File(file),
                label=local_file.label if uses_directory_labels else "",
                uses_directory_labels=uses_directory_labels,
                modified=local_file.get_modification_time(),
            )
    except (OSError, InvalidRequestError) as error:
        raise InvalidRequestError(
            _("{path} was not stored. {error}").format(path=local_file.path, error=error)
        ) from error


def get_directory_name(path: Path) -> str:
    """Return the name of the directory `path`, or of a file's parent. The root is "scans"."""
    absolute_path = Path(os.path.abspath(path))
    directory = absolute_path if absolute_path.is_dir() else absolute_path.parent
    return directory.name or "scans"


def _walk_directory(
    directory: Path, on_error: Callable[[OSError], None], ancestors: frozenset[Path]
) -> Iterator[Path]:
    """Yield files recursively, following symbolic links except those that form a cycle."""
    real_path = directory.resolve()
    if real_path in ancestors:
        return
    try:
        entries = list(directory.iterdir())
    except OSError as error:
        on_error(error)
        return
    for entry in entries:
        if entry.is_dir():
            yield from _walk_directory(entry, on_error, ancestors | {real_path})
        else:
            yield entry
