"""Derives the levels of an archival arrangement from the directory tree of a batch."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from django.utils.translation import gettext_noop

from archive.models import Batch, Document
from archive.names import compute_order_key, is_zip, normalize_name
from classifier.tokenization import extract_long_words

# Indexed by a directory's height in the tree: the innermost directory is a file.
LEVELS = (
    gettext_noop("file"),
    gettext_noop("box"),
    gettext_noop("series"),
    gettext_noop("subfonds"),
)
LEVEL_SYNONYMS = {"folder": "file"}

type Directories = tuple[str, ...]


@dataclass(frozen=True)
class ArrangementUnit:
    """A batch, or a directory in it, as one unit of description."""

    batch_id: int
    directories: Directories
    """The path components below the batch. Empty for the batch itself."""
    title: str
    level: str
    document_count: int
    """The number of documents in the whole subtree."""
    depth: int
    """1 for the batch."""

    @property
    def path(self) -> str:
        """Return the directory's path relative to the batch."""
        return "/".join(self.directories)


class Arrangement:
    """The tree of units of one batch. Iteration yields them in original order."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._document_counts = Counter[Directories]()
        self._heights = Counter[Directories]()
        declarations = batch.scans.filter(path__endswith="bagit.txt").values_list("path", flat=True)
        self._bag_payloads = {(*_split_directories(path), "data") for path in declarations}
        documents = batch.collection.visible_documents.filter(batch=batch)
        for path in documents.values_list("scan__path", flat=True).iterator():
            prefixes = self._list_unit_prefixes(_split_directories(path))
            for height, prefix in enumerate(reversed(prefixes)):
                self._document_counts[prefix] += 1
                self._heights[prefix] = max(self._heights[prefix], height)

    def __iter__(self) -> Iterator[ArrangementUnit]:
        for directories in sorted(
            self._document_counts, key=lambda prefix: compute_order_key("/".join(prefix))
        ):
            yield self._build_unit(directories)

    def list_ancestors(self, document: Document) -> list[ArrangementUnit]:
        """Return the units that contain `document`, from the batch inwards."""
        prefixes = self._list_unit_prefixes(_split_directories(document.scan.path))
        return [self._build_unit(prefix) for prefix in prefixes]

    def _list_unit_prefixes(self, directories: Directories) -> list[Directories]:
        """Return the prefixes of `directories` that are units, shortest first.

        A bag's `data` directory and a directory that repeats a ZIP file's name are only packaging.
        """
        names = (self._batch.name, *directories)
        return [
            directories[:depth]
            for depth in range(len(directories) + 1)
            if directories[:depth] not in self._bag_payloads
            and not (depth and _repeats_zip_name(names[depth - 1], names[depth]))
        ]

    def _build_unit(self, directories: Directories) -> ArrangementUnit:
        name = directories[-1] if directories else self._batch.name
        height = min(self._heights[directories], len(LEVELS) - 1)
        return ArrangementUnit(
            batch_id=self._batch.pk,
            directories=directories,
            title=(name[: -len(".zip")] or name) if is_zip(name) else name,
            level=_parse_level(name) or LEVELS[height],
            document_count=self._document_counts[directories],
            depth=len(self._list_unit_prefixes(directories)),
        )


def iter_hierarchy(
    documents: Iterable[Document],
) -> Iterator[tuple[list[ArrangementUnit], ArrangementUnit | Document]]:
    """Yield (ancestors, node) in pre-order, for `documents` and the units that contain them.

    `documents` must be in original order. A unit whose documents are not consecutive is repeated.
    """
    for batch, batch_documents in groupby(documents, lambda document: document.batch):
        arrangement = Arrangement(batch)
        previous_ancestors: list[ArrangementUnit] = []
        for document in batch_documents:
            ancestors = arrangement.list_ancestors(document)
            for index, unit in enumerate(ancestors):
                if unit not in previous_ancestors:
                    yield ancestors[:index], unit
            yield ancestors, document
            previous_ancestors = ancestors


def _split_directories(file_path: str) -> Directories:
    return tuple(file_path.split("/")[:-1])


def _repeats_zip_name(parent: str, child: str) -> bool:
    """Return whether a ZIP file has the name of its batch, or of a directory around or in it."""
    stems = {normalize_name(name).removesuffix(".zip") for name in (parent, child)}
    return len(stems) == 1 and (is_zip(parent) or is_zip(child))


def _parse_level(name: str) -> str:
    """Return the level that the first word of `name` states, as in "Box 12", or ""."""
    first_word = next(iter(extract_long_words(name)), "")
    return first_word if first_word in LEVELS else LEVEL_SYNONYMS.get(first_word, "")
