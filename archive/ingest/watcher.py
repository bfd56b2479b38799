"""Polling of a directory for files that a scanner has finished writing."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import is_zipfile

import psutil

from archive.ingest.directories import LocalFile, find_files
from archive.ingest.paths import iter_candidate_bag_roots
from archive.ingest.uploads import FileDescriptor
from archive.names import clean_path, is_zip
from classifier.errors import DamagedError, UnreadableError
from classifier.reading.formats.registry import is_scan, open_scan

TEMPORARY_SUFFIXES = (".tmp", ".temp", ".part", ".partial", ".crdownload", ".filepart", "~")
# After this long, a file that is still truncated is ingested, and then refused as damaged.
INCOMPLETE_FILE_TIMEOUT_SECONDS = 1800
# A stalled copy ends in zeros, but so do some uncompressed scans. Such a file is therefore not
# excluded: its settle delay is multiplied by this factor.
ZERO_TAIL_DELAY_FACTOR = 10
ZERO_TAIL_BYTES = 4096


@dataclass
class DirectoryWatcher:
    """Reports each version of each file under `directory` once, when it is completely written."""

    directory: Path
    settle_seconds: float
    """How long a file's size and modification time must stay unchanged."""
    known_files: set[FileDescriptor]
    """The files that are not to be reported. Reported files are added."""
    on_error: Callable[[OSError], None]
    _first_seen: dict[FileDescriptor, float] = field(default_factory=dict)

    def iter_finished_files(self) -> Iterator[LocalFile]:
        """Poll once, and yield the new files that have settled, are closed and are complete."""
        now = time.monotonic()
        new_files = self._find_new_files()
        self._first_seen = {
            descriptor: self._first_seen.get(descriptor, now) for descriptor in new_files
        }
        settled_files = [
            descriptor
            for descriptor, first_seen in self._first_seen.items()
            if now - first_seen >= self.settle_seconds
        ]
        if len(settled_files) < len(new_files):
            # The `bagit.txt` of a bag may be among the files that have not settled.
            settled_files = [
                descriptor for descriptor in settled_files if not _may_be_in_bag(descriptor.path)
            ]
        open_paths = _find_paths_open_for_writing() if settled_files else set()
        for descriptor in settled_files:
            local_file = new_files[descriptor]
            unchanged_seconds = now - self._first_seen[descriptor]
            with suppress(OSError):
                if (
                    os.path.realpath(local_file.file) not in open_paths
                    and self._is_ready(local_file, unchanged_seconds)
                    and _read_descriptor(local_file) == descriptor
                ):
                    self.known_files.add(descriptor)
                    yield local_file

    def forget_file(self, local_file: LocalFile) -> None:
        """Let a later poll report `local_file` again, for example after storing it failed."""
        path = clean_path(local_file.path)
        self.known_files -= {
            descriptor for descriptor in self.known_files if descriptor.path == path
        }

    def _find_new_files(self) -> dict[FileDescriptor, LocalFile]:
        new_files = {}
        for local_file in find_files(self.directory, on_error=self.on_error):
            if local_file.path.casefold().endswith(TEMPORARY_SUFFIXES):
                continue
            with suppress(OSError):
                if (descriptor := _read_descriptor(local_file)) not in self.known_files:
                    new_files[descriptor] = local_file
        return new_files

    def _is_ready(self, local_file: LocalFile, unchanged_seconds: float) -> bool:
        """Return whether the content is complete, or waiting for that has timed out."""
        zero_tail_delay = ZERO_TAIL_DELAY_FACTOR * max(1, self.settle_seconds)
        if _has_zero_tail(local_file.file) and unchanged_seconds < zero_tail_delay:
            return False
        return unchanged_seconds > INCOMPLETE_FILE_TIMEOUT_SECONDS or _is_complete(local_file)


def _read_descriptor(local_file: LocalFile) -> FileDescriptor:
    size = local_file.file.stat().st_size
    return FileDescriptor(clean_path(local_file.path), size, local_file.get_modification_time())


def _may_be_in_bag(path: str) -> bool:
    return next(iter_candidate_bag_roots(path), None) is not None


def _find_paths_open_for_writing() -> set[str]:
    """Return the paths open for writing. Only this user's processes on this machine are visible."""
    return {
        file.path
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "w") != "r"
    }


def _has_zero_tail(path: Path) -> bool:
    """Return whether the last `ZERO_TAIL_BYTES` bytes of a regular file are all zero."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - ZERO_TAIL_BYTES))
        return not any(file.read())


def _is_complete(local_file: LocalFile) -> bool:
    """Return False for a truncated ZIP file, and for a scan whose last page is damaged."""
    if is_zip(local_file.path):
        return is_zipfile(local_file.file)
    if not local_file.file.is_file():
        return True
    with local_file.file.open("rb") as file:
        if not is_scan(file):
            return True
        try:
            with open_scan(file) as scan_file:
                scan_file.decode_page(len(scan_file))
        except UnreadableError as error:
            return not isinstance(error, DamagedError)
    return True
