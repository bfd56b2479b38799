"""Matches each row of a label sheet to one document, by id or by path."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Q
from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.models import Collection, Document, Page
from archive.names import clean_path, is_zip, normalize_name
from archive.review.label_import.parser import SheetRow

ABSOLUTE_PATH = re.compile(r"([A-Za-z]:|file:)?[/\\]")


class PageLocation(NamedTuple):
    """A page and its document. `batch_name` is normalized."""

    document_id: int
    batch_name: str
    path: str
    sha256: str
    page_number: int


class SuffixMatch(NamedTuple):
    """The pages whose stored path is a suffix of an absolute path."""

    locations: list[PageLocation]
    length: int
    """The number of path components that agree."""


class DocumentMatcher:
    """An in-memory index of a collection's pages by path, for the `rows` of one sheet."""

    def __init__(self, collection: Collection, rows: Iterable[SheetRow]) -> None:
        documents = Document.all_objects.filter(
            Q(collection=collection) | Q(collection__trash_for=collection)
        )
        self._pk_by_uuid: dict[str, int] = {}
        self._trashed_pk_by_uuid: dict[str, int] = {}
        for uuid, pk, collection_id in documents.values_list("uuid", "pk", "collection").iterator():
            index = self._pk_by_uuid if collection_id == collection.pk else self._trashed_pk_by_uuid
            index[str(uuid)] = pk
        # Keyed by normalized path: the whole path, its proper suffixes, and the part in a ZIP.
        self._by_path: dict[str, list[PageLocation]] = defaultdict(list)
        self._by_suffix: dict[str, list[PageLocation]] = defaultdict(list)
        self._by_zip_member: dict[str, list[PageLocation]] = defaultdict(list)
        pages = Page.objects.filter(
            document__collection=collection, document__superseded_page_ids__isnull=True
        )
        for values in (
            pages.order_by()
            .values_list(
                "document", "scan__batch__normalized_name", "scan__path", "scan__sha256", "number"
            )
            .iterator()
        ):
            self._index_page(PageLocation(*values))
        # The batches whose name is a directory in one of the sheet's absolute paths.
        self._named_batches: set[str] = set()
        # For each page, the match length of every absolute path that could refer to it.
        self._match_lengths: dict[PageLocation, dict[str, int]] = defaultdict(dict)
        for row in rows:
            if ABSOLUTE_PATH.match(row.path):
                self._index_absolute_path(row)

    def find_document_id(self, row: SheetRow) -> int:
        """Return the primary key of the document that `row` refers to.

        A `document_id` cell may refer to a superseded or trashed document. Raise
        `InvalidRequestError` if the row matches no document or several.
        """
        if pk := self._pk_by_uuid.get(row.document_id.lower()):
            return pk
        document_ids = {location.document_id for location in self._find_locations(row)}
        if not document_ids:
            if pk := self._trashed_pk_by_uuid.get(row.document_id.lower()):
                return pk
            raise InvalidRequestError(self._explain_mismatch(row))
        if len(document_ids) > 1:
            raise InvalidRequestError(
                _(
                    "fits {count} documents. Give more of the path, or add a column “batch” or "
                    "“first_page”."
                ).format(count=len(document_ids))
            )
        return document_ids.pop()

    def _index_page(self, location: PageLocation) -> None:
        parts = _split_path(location.path)
        for variant in _list_unpacked_paths(parts):
            self._by_path["/".join(variant)].append(location)
            for start in range(1, len(variant)):
                self._by_suffix["/".join(variant[start:])].append(location)
        for start, directory in enumerate(parts[:-1], 1):
            if is_zip(directory):
                self._by_zip_member["/".join(parts[start:])].append(location)

    def _index_absolute_path(self, row: SheetRow) -> None:
        """Record which pages the path could mean, so that only the best match gets them."""
        parts = _split_path(row.path)
        anchored = _filter_locations(self._find_under_batch(parts), row)
        self._named_batches.update(location.batch_name for location in anchored)
        match = self._match_suffix(row)
        # The batch's name counts as one more matching component.
        length = match.length + 1 if anchored else match.length
        for location in anchored or match.locations:
            self._match_lengths[location]["/".join(parts)] = length

    def _find_locations(self, row: SheetRow) -> list[PageLocation]:
        """Return the pages of the first strategy that matches the row's path.

        In order: the exact path, the normalized path, a suffix or a path under the batch's name,
        and the longest suffix of an absolute path.
        """
        parts = _split_path(row.path)
        locations = _filter_locations(self._by_path.get("/".join(parts), []), row)
        exact_matches = [
            location for location in locations if location.path == clean_path(row.path)
        ]
        partial_matches = self._find_under_batch(parts) + self._by_suffix.get("/".join(parts), [])
        return (
            exact_matches
            or locations
            or _filter_locations(partial_matches, row)
            or self._find_by_absolute_path(row)
        )

    def _find_under_batch(self, parts: list[str]) -> list[PageLocation]:
        """Return the pages whose batch name and stored path together end `parts`."""
        return [
            location
            for start in range(1, len(parts))
            for location in self._by_path.get("/".join(parts[start:]), [])
            if location.batch_name == normalize_name(parts[start - 1])
        ]

    def _match_suffix(self, row: SheetRow) -> SuffixMatch:
        """Return the pages that match the longest proper suffix of the row's path."""
        parts = _split_path(row.path)
        for start in range(1, len(parts)):
            suffix = "/".join(parts[start:])
            locations = self._by_path.get(suffix, []) + self._by_zip_member.get(suffix, [])
            if locations := _filter_locations(locations, row):
                return SuffixMatch(locations, len(parts) - start)
        return SuffixMatch([], 0)

    def _find_by_absolute_path(self, row: SheetRow) -> list[PageLocation]:
        """Match by the longest suffix, since an upload does not tell which directory it came from.

        The sheet's other paths may show that the file came from another directory.
        """
        if not ABSOLUTE_PATH.match(row.path):
            return []
        match = self._match_suffix(row)
        locations = []
        for location in match.locations:
            lengths = list(self._match_lengths[location].values())
            is_in_zip = any(map(is_zip, location.path.split("/")))
            if max(lengths, default=0) > match.length:
                continue
            if location.batch_name in self._named_batches and not is_in_zip:
                continue
            if lengths.count(match.length) > 1:
                raise InvalidRequestError(
                    _(
                        "and another path in the sheet both fit the same file, “{path}”. Remove "
                        "the row that does not mean it."
                    ).format(path=location.path)
                )
            locations.append(location)
        return locations

    def _explain_mismatch(self, row: SheetRow) -> str:
        """Name the first cell that rules out every page."""
        row.check_error_values("path", "batch", "sha256", "first_page")
        if not row.path:
            return _("is an empty path. Fill it in.")
        locations = self._find_locations(SheetRow(row.line_number, path=row.path))
        if not locations:
            return _("matches no document. Check the path, or import that file first.")
        if not (in_batch := [location for location in locations if _matches_batch(location, row)]):
            column = "batch"
            expected = ", ".join(sorted({f"“{location.batch_name}”" for location in locations}))
        elif not (in_file := [location for location in in_batch if _matches_sha256(location, row)]):
            column = "sha256"
            expected = _("the checksum of the stored file, {sha256}").format(
                sha256=in_batch[0].sha256
            )
        else:
            column = "first_page"
            page_count = max(location.page_number for location in in_file)
            if page_count == 1:
                expected = _("1, because the file has one page")
            else:
                expected = _("a page number from 1 to {page_count}").format(page_count=page_count)
        return _("was found, but “{column}” is “{value}”; expected {expected}.").format(
            column=column, value=getattr(row, column)[:200], expected=expected
        )


def _split_path(path: str) -> list[str]:
    """Return the components of `path`, with case, separators and whitespace normalized."""
    return " ".join(clean_path(path.replace("\\", "/")).casefold().split()).split("/")


def _list_unpacked_paths(parts: list[str]) -> set[tuple[str, ...]]:
    """Return the path itself, and what it becomes if its ZIP files are unpacked to directories."""
    *directories, name = parts
    renamed = [directory.removesuffix(".zip") for directory in directories]
    # A ZIP file that holds one directory of its own name is often unpacked to that alone.
    collapsed = [
        directory.removesuffix(".zip")
        for directory, child in zip(directories, parts[1:], strict=True)
        if directory != f"{child}.zip"
    ]
    return {(*variant, name) for variant in (directories, renamed, collapsed)}


def _matches_batch(location: PageLocation, row: SheetRow) -> bool:
    return normalize_name(row.batch) in ("", location.batch_name)


def _matches_sha256(location: PageLocation, row: SheetRow) -> bool:
    return row.sha256.lower() in ("", location.sha256)


def _filter_locations(locations: list[PageLocation], row: SheetRow) -> list[PageLocation]:
    """Return the `locations` that agree with the row's `batch`, `sha256` and `first_page`."""
    # A spreadsheet may have formatted the number as 2.0, 2,0 or 002.
    page_number = row.first_page.replace(",", ".").removesuffix(".0").lstrip("0")
    return [
        location
        for location in locations
        if _matches_batch(location, row)
        and _matches_sha256(location, row)
        and (not row.first_page or page_number == str(location.page_number))
    ]
