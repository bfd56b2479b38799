"""Sets of documents that can be counted and listed without scanning their collection."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from django.db.models import Q, QuerySet, Sum

from archive.models import Batch, Collection, Document, DocumentCount, DocumentSummary
from archive.models.documents import DocumentQuerySet
from archive.models.summaries import ORIGINAL_ORDER

SUMMED_FIELDS = ("documents", "pages", "legible_pages", "confidence")


@dataclass(frozen=True)
class DocumentSet:
    """An immutable, lazy set of documents. Filters apply to both summaries and counters."""

    summaries: QuerySet[DocumentSummary]
    counts: QuerySet[DocumentCount] | None
    """None after a filter that the counter table cannot express."""
    exclusions: tuple[QuerySet[DocumentSummary], ...] = ()
    """Documents that `counts` includes and `summaries` does not. Sums subtract them."""

    @classmethod
    def for_collection(cls, collection: Collection, batch: Batch | None = None) -> Self:
        """Return the visible documents of `collection`, or of its `batch`, in original order."""
        documents = cls.for_all_collections().filter(collection=collection)
        if collection.hides_restricted:
            restricted = collection.documents.filter(restricted=True)
            documents = documents.exclude_summaries(Q(pk__in=restricted.values("pk")))
        return documents.filter(batch=batch) if batch else documents

    @classmethod
    def for_all_collections(cls) -> Self:
        """Return every current document in original order, without any visibility check."""
        return cls(DocumentSummary.objects.order_by(*ORIGINAL_ORDER), DocumentCount.objects.all())

    def filter(self, **lookups: Any) -> Self:
        """Filter by fields of `DocumentState` other than `SUMMED_FIELDS`. Counting stays fast."""
        return type(self)(
            self.summaries.filter(**lookups),
            None if self.counts is None else self.counts.filter(**lookups),
            tuple(exclusion.filter(**lookups) for exclusion in self.exclusions),
        )

    def filter_summaries(self, condition: Q) -> Self:
        """Filter by any `condition` on `DocumentSummary`. Counting then visits every match."""
        return type(self)(self.summaries.filter(condition), None)

    def exclude_summaries(self, condition: Q) -> Self:
        """Exclude the documents that match `condition`. Counting stays fast if they are few."""
        exclusions = (
            () if self.counts is None else (*self.exclusions, self.summaries.filter(condition))
        )
        return type(self)(self.summaries.exclude(condition), self.counts, exclusions)

    def order_by(self, *fields: Any) -> Self:
        """Replace the ordering with `fields` of `DocumentSummary`."""
        return replace(self, summaries=self.summaries.order_by(*fields))

    def in_review_queue(self) -> Self:
        """Return the documents that await review, the most informative for the model first."""
        return self.filter(queued=True).order_by("rank", "pk")

    def sum_by(self, *group_fields: str) -> dict[tuple[Any, ...], Counter[str]]:
        """Sum `SUMMED_FIELDS` for each tuple of values of `group_fields`. Omit empty groups."""
        totals: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
        source = self.summaries if self.counts is None else self.counts
        for group, sums in _aggregate_rows(source, group_fields):
            totals[group].update(sums)
        for exclusion in self.exclusions:
            for group, sums in _aggregate_rows(exclusion, group_fields):
                totals[group].subtract(sums)
        return {group: total for group, total in totals.items() if total["documents"] > 0}

    def sum_all(self) -> Counter[str]:
        """Sum `SUMMED_FIELDS` over the whole set."""
        return self.sum_by().get((), Counter())

    def count(self) -> int:
        """Return the number of documents, from the counter table where possible."""
        return self.summaries.count() if self.counts is None else self.sum_all()["documents"]

    def get_ids(self) -> QuerySet[DocumentSummary, int]:
        """Return the ordered document ids as a lazy queryset, which can serve as a subquery."""
        return self.summaries.values_list("pk", flat=True)

    def __iter__(self) -> Iterator[Document]:
        return iter(self[:])

    def __getitem__(self, index: slice) -> list[Document]:
        return OrderedDocumentList(list(self.get_ids()[index]))[:]


@dataclass(frozen=True)
class OrderedDocumentList:
    """A list of document ids that loads only the slice that is requested."""

    ids: list[int]
    prepare_queryset: Callable[[DocumentQuerySet], DocumentQuerySet] = DocumentQuerySet.with_details
    """Selects the related rows to load. The default covers everything that a list shows."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: slice) -> list[Document]:
        ids = self.ids[index]
        documents = self.prepare_queryset(Document.objects.all()).in_bulk(ids)
        return [documents[pk] for pk in ids if pk in documents]


def _aggregate_rows(
    rows: QuerySet[Any], group_fields: tuple[str, ...]
) -> Iterator[tuple[tuple[Any, ...], dict[str, Any]]]:
    """Yield the values of `group_fields` and the sums of `SUMMED_FIELDS` for each group of rows."""
    aggregates = {f"{name}_sum": Sum(name, default=0) for name in SUMMED_FIELDS}
    # Grouping by collection too keeps the `GROUP BY` valid when `group_fields` is empty.
    groups = rows.order_by().values_list("collection", *group_fields).annotate(**aggregates)
    for row in groups:
        sums = row[-len(SUMMED_FIELDS) :]
        yield row[1 : -len(SUMMED_FIELDS)], dict(zip(SUMMED_FIELDS, sums, strict=True))
