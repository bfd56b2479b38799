"""Document filters, shared by the web pages, the API, bulk changes and exports."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Left
from django.db.models.lookups import Exact, IsNull
from rest_framework import serializers

from archive.models import Collection, PageContent, SearchEntry
from archive.models.documents import DocumentQuerySet, Status, get_unanswered_audit_items
from archive.models.summaries import ORIGINAL_ORDER
from archive.names import clean_path
from archive.search import fulltext, similarity
from archive.search.document_sets import DocumentSet, OrderedDocumentList

MAX_SIMILAR_RESULTS = 120
MAX_QUICK_RESULTS = 2000
MATCH_NOTHING = Q(pk__in=[])
MARK_CONDITIONS = {
    "restricted": Q(document__restricted=True),
    "unreadable": Q(pk__in=PageContent.objects.filter(legible=False).values("page__document")),
}


# This is an OpenAPI component: its name, its help texts and any docstring appear in the schema.
class Filters(serializers.Serializer[None]):
    q = serializers.CharField(
        required=False,
        max_length=500,
        help_text='Words that must all occur. "A phrase" and a beginning* work too.',
    )
    status = serializers.ChoiceField(Status.choices, required=False)
    type = serializers.UUIDField(required=False, help_text="Confirmed or suggested.")
    batch = serializers.UUIDField(required=False)
    folder = serializers.CharField(
        required=False, trim_whitespace=False, help_text="With the folders in it."
    )
    min_confidence = serializers.FloatField(required=False, min_value=0, max_value=1)
    max_confidence = serializers.FloatField(required=False, min_value=0, max_value=1)
    marked = serializers.ChoiceField(["flagged", *MARK_CONDITIONS], required=False)
    taken_for = serializers.UUIDField(
        required=False, help_text="Confirmed documents that a model's test took for this type."
    )
    version = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=2**31 - 1,
        help_text="That model. By default the one in use.",
    )
    like = serializers.UUIDField(
        required=False,
        help_text=f"The {MAX_SIMILAR_RESULTS} documents most like this one, in that order.",
    )

    def to_internal_value(self, data: Any) -> Any:
        """Reject unknown filters: ignoring a misspelled one would widen a bulk change."""
        if isinstance(data, dict) and (unknown_names := set(data) - set(self.fields.keys())):
            raise serializers.ValidationError(
                {min(unknown_names): f"The filters are: {', '.join(self.fields.keys())}."}
            )
        return super().to_internal_value(data)


class DocumentQuery:
    """The documents of a collection that match a set of `Filters`."""

    def __init__(self, collection: Collection, parameters: Mapping[str, Any]) -> None:
        """Validate the filters in `parameters`, or raise `ValidationError`. Ignore blank ones."""
        self.collection = collection
        self.raw_filters = {
            name: str(parameters[name])
            for name in Filters().fields.keys()  # noqa: SIM118
            if parameters.get(name) is not None and str(parameters[name]).strip()
        }
        serializer = Filters(data=self.raw_filters)
        serializer.is_valid(raise_exception=True)
        self._filters: dict[str, Any] = serializer.validated_data
        self.clauses = fulltext.parse_query(self._filters.get("q", ""))
        type_uuid = self._filters.get("type")
        doc_type = collection.types.filter(uuid=type_uuid).first() if type_uuid else None
        # A filter on a merged type follows the merge.
        self._doc_type = doc_type.current if doc_type else None

    @cached_property
    def document_set(self) -> DocumentSet:
        """The matches in original order, or by descending similarity with the filter `like`."""
        documents = self._apply_field_filters()
        if self.clauses:
            matching_ids = self._matching_entries.values("page__document")
            documents = documents.filter_summaries(Q(pk__in=matching_ids))
        elif self._filters.get("q"):
            return documents.filter_summaries(MATCH_NOTHING)
        return self._rank_by_similarity(documents) if "like" in self._filters else documents

    @property
    def documents(self) -> DocumentQuerySet:
        """The matches as a queryset, always in original order."""
        matching_ids = self.document_set.get_ids()
        return self.collection.documents.filter(pk__in=matching_ids).in_original_order()

    def prepare_pagination(self, documents: DocumentSet) -> DocumentSet | OrderedDocumentList:
        """Return `documents` in the form that is cheapest for a paginator to count and slice.

        A full-text search takes as long to count as to list, so its ids are fetched once.
        """
        return OrderedDocumentList(list(documents.get_ids())) if self.clauses else documents

    def list_documents(self, *, quick: bool) -> tuple[DocumentSet | OrderedDocumentList, bool]:
        """Return the matches for a paginator, and whether they are complete.

        With `quick`, a full-text search stops at `MAX_QUICK_RESULTS` documents, because counting
        and sorting every page with a common term takes seconds in a large collection.
        """
        if not quick or not self.clauses or "like" in self._filters:
            return self.prepare_pagination(self.document_set), True
        # With `IN (subquery)` in place of `EXISTS`, SQLite would scan the whole collection.
        summaries = self._apply_field_filters().summaries
        matches_filters = Exists(summaries.filter(pk=OuterRef("page__document")))
        sort_keys = self._matching_entries.filter(matches_filters).values_list(
            *(f"page__document__summary__{name}" for name in ORIGINAL_ORDER), "page__document"
        )
        # A document may have many matching pages, so raise the limit until there are enough.
        for page_limit in (MAX_QUICK_RESULTS + 1, 20 * MAX_QUICK_RESULTS, None):
            page_keys = list(sort_keys[:page_limit])
            document_keys = list(dict.fromkeys(page_keys))
            is_complete = len(document_keys) <= MAX_QUICK_RESULTS
            if not is_complete or len(page_keys) != page_limit:
                break
        ids = [key[-1] for key in sorted(document_keys[:MAX_QUICK_RESULTS])]
        return OrderedDocumentList(ids), is_complete

    def count_unsearched_pages(self) -> int:
        """Count the pages within the filters whose OCR is illegible or still pending."""
        totals = self._apply_field_filters().sum_all()
        return totals["pages"] - totals["legible_pages"]

    @cached_property
    def _matching_entries(self) -> QuerySet[SearchEntry]:
        """The entries that match the rarest clause, in documents that match all other clauses."""
        rarest_clause = fulltext.select_rarest_clause(self.clauses)
        entries = fulltext.find_indexed_entries(rarest_clause)
        for clause in self.clauses:
            if clause == rarest_clause:
                continue
            siblings = fulltext.scan_entries(clause).filter(
                page__document=OuterRef("page__document")
            )
            # With `Exists`, PostgreSQL might scan every page of every collection.
            entries = entries.filter(IsNull(Subquery(siblings.values("pk")[:1]), False))
        return entries

    def _apply_field_filters(self) -> DocumentSet:
        """Return the documents that match every filter except `q` and `like`."""
        filters = self._filters
        documents = DocumentSet.for_collection(self.collection)
        if "status" in filters:
            documents = documents.filter(status=filters["status"])
        if "batch" in filters:
            if batch := self.collection.batches.filter(uuid=filters["batch"]).first():
                documents = documents.filter(batch=batch)
            else:
                documents = documents.filter_summaries(MATCH_NOTHING)
        if self._doc_type:
            # Listing a sampled document under its type would reveal the prediction to the auditor.
            is_sampled = Q(pk__in=get_unanswered_audit_items().values("document"))
            documents = documents.filter(doc_type=self._doc_type).exclude_summaries(is_sampled)
        elif "type" in filters:
            documents = documents.filter_summaries(MATCH_NOTHING)
        if directory := clean_path(filters.get("folder", "")):
            prefix = f"{directory}/"
            # On SQLite, `startswith` would ignore letter case.
            has_prefix = Q(Exact(Left("scan__path", len(prefix)), prefix))
            documents = documents.filter_summaries(has_prefix)
        if "taken_for" in filters:
            predicted_ids = self._find_predicted_ids(str(filters["taken_for"]))
            documents = documents.filter(status=Status.CONFIRMED)
            documents = documents.filter_summaries(Q(pk__in=predicted_ids))
        if filters.get("marked") == "flagged":
            documents = documents.filter(flagged=True)
        elif "marked" in filters:
            documents = documents.filter_summaries(MARK_CONDITIONS[filters["marked"]])
        if "min_confidence" in filters:
            documents = documents.filter_summaries(Q(confidence__gte=filters["min_confidence"]))
        if "max_confidence" in filters:
            documents = documents.filter_summaries(Q(confidence__lte=filters["max_confidence"]))
        return documents

    def _find_predicted_ids(self, type_uuid: str) -> list[int]:
        """Return the ids of the documents whose validation prediction is the type `type_uuid`."""
        versions = self.collection.versions.filter(number=self._filters.get("version", 0))
        version = versions.first() or self.collection.active_version
        if not version:
            return []
        return [
            int(document_id)
            for document_id, type_index in version.validation_predictions.items()
            if version.types[type_index] == type_uuid
        ]

    def _rank_by_similarity(self, candidates: DocumentSet) -> DocumentSet:
        """Return the `candidates` nearest to the document in the filter `like`, nearest first."""
        ids: list[int] = []
        if reference := self.collection.visible_documents.filter(
            uuid=self._filters["like"]
        ).first():
            ids = similarity.find_similar_documents(reference, candidates, MAX_SIMILAR_RESULTS)
        rank = Case(*(When(pk=pk, then=index) for index, pk in enumerate(ids)), default=len(ids))
        documents = DocumentSet.for_collection(self.collection)
        return documents.filter_summaries(Q(pk__in=ids)).order_by(rank)
