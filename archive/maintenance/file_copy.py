"""Copies the stored files of collections between an installation and a backup."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from django.core.files.storage import Storage

from archive.maintenance.database_copy import get_collection_rows
from archive.storage import fixity


class StoredFile(NamedTuple):
    """A file's name in storage. Only an original has a `sha256`."""

    name: str
    sha256: str = ""


type ProgressWrapper = Callable[[Iterable[StoredFile]], Iterable[StoredFile]]


@dataclass
class BackupReport:
    """The outcome of a backup or a restore. `file_count` counts the files actually copied."""

    collection_names: list[str] = field(default_factory=list)
    file_count: int = 0
    notices: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def copy_files(
    apps: Any,
    alias: str,
    collection_ids: list[int],
    source: Storage,
    target: Storage,
    progress: ProgressWrapper,
) -> BackupReport:
    """Copy the files of `collection_ids` that are missing or corrupt in `target`.

    The rows come from the database `alias`. `progress` wraps the iteration, as `tqdm` does.
    """
    get_rows = partial(get_collection_rows, apps, alias=alias, collection_ids=collection_ids)
    collections = get_rows("Collection").filter(deleted_at=None)
    report = BackupReport(list(collections.values_list("name", flat=True)))
    for file in progress(_list_files(get_rows)):
        if _is_up_to_date(file, source, target):
            continue
        if _copy_if_intact(file, source, target):
            report.file_count += 1
            continue
        scan = get_rows("Scan").filter(sha256=file.sha256).first()
        subject = f"The original of {scan.path} in “{scan.batch.name}”" if scan else file.name
        report.errors.append(f"{subject} is missing or damaged.")
    return report


def _list_files(get_rows: Callable[[str], Any]) -> Iterator[StoredFile]:
    """Yield the model files, which are the likeliest to expire, then originals, then images."""
    for name in get_rows("ModelVersion").exclude(file="").values_list("file", flat=True):
        yield StoredFile(name)
    for name, sha256 in get_rows("Scan").values_list("original", "sha256").iterator():
        yield StoredFile(name, sha256)
    for names in get_rows("PageContent").values_list("preview", "thumbnail").iterator():
        yield from map(StoredFile, names)


def _is_up_to_date(file: StoredFile, source: Storage, target: Storage) -> bool:
    """Return whether `target` has `file`, comparing an original by hash and others by size."""
    if file.sha256:
        return fixity.hash_stored_file(target, file.name) == file.sha256
    try:
        return target.exists(file.name) and source.size(file.name) == target.size(file.name)
    except FileNotFoundError:
        # Only `target` has the file.
        return True


def _copy_if_intact(file: StoredFile, source: Storage, target: Storage) -> bool:
    """Copy `file` and return `True`, unless it is missing or corrupt in `source`.

    A corrupt original must never overwrite another copy.
    """
    actual_sha256 = fixity.hash_stored_file(source, file.name)
    if not actual_sha256 or file.sha256 not in ("", actual_sha256):
        return False
    try:
        with source.open(file.name) as content:
            target.save(file.name, content)
    except FileNotFoundError:
        return False
    return True
