"""Denormalized tables that keep lists and counts fast in a collection of any size.

The database triggers in `triggers` maintain them, so no write can bypass them.
"""

from typing import Any

from django.db import models

from archive.models.documents import Status

ORIGINAL_ORDER = ("batch_id", "order_key", "scan_id", "first_page")


def _build_denormalized_key(model_name: str, *, null: bool = False) -> Any:
    """Return a foreign key without constraint, index or reverse accessor."""
    return models.ForeignKey(
        model_name,
        models.DO_NOTHING,
        related_name="+",
        null=null,
        db_constraint=False,
        db_index=False,
    )


class Stage(models.IntegerChoices):
    """How far a document's pages have been processed."""

    PENDING = 0
    EMBEDDED = 1
    PROCESSED = 2


class DocumentState(models.Model):
    """The columns that `DocumentSummary` and `DocumentCount` share."""

    collection = _build_denormalized_key("Collection")
    batch = _build_denormalized_key("Batch")
    stage = models.SmallIntegerField(choices=Stage)
    status = models.TextField(choices=Status)
    doc_type = _build_denormalized_key("DocumentType", null=True)
    version = _build_denormalized_key("ModelVersion", null=True)
    audit = _build_denormalized_key("Audit", null=True)
    flagged = models.BooleanField()
    queued = models.BooleanField(help_text="It waits for review.")
    on_sheet = models.BooleanField(help_text="It waits, with a suggestion that nobody ruled out.")
    confidence = models.FloatField(null=True)
    documents = models.IntegerField()
    pages = models.IntegerField()
    legible_pages = models.IntegerField()

    class Meta:
        abstract = True


class DocumentSummary(DocumentState):
    """The state and sort keys of one current document. Superseded documents have no row."""

    document = models.OneToOneField(
        "Document", models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="summary"
    )
    order_key = models.BinaryField()
    scan = _build_denormalized_key("Scan")
    first_page = models.IntegerField()
    rank = models.FloatField(help_text="The review queue's sort key; random without a prediction.")

    class Meta:
        indexes = (
            models.Index(
                fields=["collection", "batch", "order_key", "scan", "first_page", "document"],
                name="in_original_order",
            ),
            models.Index(fields=["collection", "status", "doc_type"], name="by_status"),
            models.Index(
                fields=["collection", "rank", "document"],
                condition=models.Q(queued=True),
                name="review_queue",
            ),
            models.Index(
                fields=["collection", "doc_type", "-confidence", "document"],
                condition=models.Q(on_sheet=True),
                name="contact_sheets",
            ),
        )

    def __str__(self) -> str:
        return f"Summary of document {self.pk}"


class CounterDelta(models.Model):
    """One term of a count. Writers only insert deltas, so they never contend for a row."""

    class Age(models.IntegerChoices):
        """The row's phase in compaction, which replaces deltas with their sum."""

        NEW = 0
        FOLDING = 1
        FOLDED = 2

    age = models.SmallIntegerField(choices=Age, db_default=Age.NEW, db_index=True)

    class Meta:
        abstract = True


class DocumentCount(DocumentState, CounterDelta):
    """A delta to the sums over the summaries of one batch that have the same state."""

    class Meta:
        indexes = (models.Index(fields=["collection"]), models.Index(fields=["batch"]))

    def __str__(self) -> str:
        return f"{self.documents} {self.status}"


class ScanCount(CounterDelta):
    """A delta to the number of scans of one batch with the same `state` and `has_error`."""

    batch = _build_denormalized_key("Batch")
    state = models.TextField()
    has_error = models.BooleanField()
    files = models.IntegerField()

    class Meta:
        indexes = (models.Index(fields=["batch"]),)

    def __str__(self) -> str:
        return f"{self.files} {self.state}"
