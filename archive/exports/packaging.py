"""Packages the output of an export writer as a file, a ZIP file or a directory."""

import hashlib
import stat
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from django.utils.text import slugify
from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.exports.context import ExportContext
from archive.models import Collection, Scan

COMPRESSIBLE_SUFFIXES = (".xml", ".json", ".csv", ".txt")
CHUNK_BYTES = 2**20
MAX_SLUG_SOURCE_LENGTH = 50
# The upper 16 bits of a ZIP member's external attributes are its Unix mode.
ZIP_MEMBER_ATTRIBUTES = (stat.S_IFREG | 0o644) << 16


def generate_content(context: ExportContext) -> Iterator[Any]:
    """Run the format's writer, which yields `ExportFile`s if it is multi-file and else bytes."""
    write_format = context.format.load_writer()
    yield from write_format(context)


def write_file(context: ExportContext, file: IO[bytes]) -> None:
    """Write the export to `file`. A multi-file format becomes a ZIP with one root directory."""
    if not context.format.is_multi_file:
        file.writelines(generate_content(context))
        return
    root_name = slugify_collection_name(context.collection)
    with ZipFile(file, "w") as zip_file:
        for name, chunks in generate_content(context):
            info = ZipInfo(f"{root_name}/{name}", time.localtime()[:6])
            is_compressible = name.endswith(COMPRESSIBLE_SUFFIXES)
            info.compress_type = ZIP_DEFLATED if is_compressible else ZIP_STORED
            info.external_attr = ZIP_MEMBER_ATTRIBUTES
            with zip_file.open(info, "w", force_zip64=True) as member:
                member.writelines(chunks)


def write_directory(context: ExportContext, output_directory: Path) -> None:
    """Write a multi-file export under `output_directory`, without overwriting any file."""
    for name, chunks in generate_content(context):
        path = output_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.writelines(chunks)


def slugify_collection_name(collection: Collection) -> str:
    """Return a short, non-empty form of the collection's name for use in file names."""
    return slugify(collection.name[:MAX_SLUG_SOURCE_LENGTH], allow_unicode=True) or "collection"


def iter_file_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Rewind `file`, and return an iterator over its content in chunks of `CHUNK_BYTES`."""
    file.seek(0)
    return iter(partial(file.read, CHUNK_BYTES), b"")


def iter_verified_original(scan: Scan) -> Iterator[bytes]:
    """Yield the original of `scan`, then raise `InvalidRequestError` if its SHA-256 has changed.

    A missing file raises too. A corrupted copy must never be exported as the received file.
    """
    digest = hashlib.sha256()
    storage = scan.original.storage
    if storage.exists(scan.original.name):
        with storage.open(scan.original.name) as file:
            for chunk in file.chunks(CHUNK_BYTES):
                digest.update(chunk)
                yield chunk
    if digest.hexdigest() != scan.sha256:
        raise InvalidRequestError(
            _(
                "The stored original of {path} is missing or has changed. Restore it from a backup."
            ).format(path=scan.path)
        )
