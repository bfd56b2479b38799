"""Fills a collection with synthetic pages, bypassing ingest.

Run `python -m benchmarks.harness.synthetic_collection FUNCTION [INTEGER]` in an installation's
environment. `FUNCTION` names one of `STEPS`.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import batched
from typing import Any

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "archive.settings"
django.setup()

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from archive import models
from archive.documents import collections
from archive.names import compute_order_key
from archive.search import counters
from archive.search.fulltext import build_search_terms
from archive.search.similarity import compute_sketch
from archive.workers.startup import prepare_database
from benchmarks.harness.synthetic_pages import (
    COLLECTION_NAME,
    TYPE_NAMES,
    PageGenerator,
    get_type_index,
)
from classifier.duplicates import compute_text_hash
from classifier.encoders.registry import DEFAULT_ENCODER_ID
from classifier.reading.words import Word

PAGES_PER_BATCH = 10_000
INSERT_CHUNK_SIZE = 500
# In foreign-key order. Each table but the first has one row per page, with the page's id.
REPLICATED_MODELS: tuple[Any, ...] = (
    models.Batch,
    models.Scan,
    models.Document,
    models.Page,
    models.PageContent,
    models.SearchEntry,
    models.Prediction,
)
# SQL for the columns in which a replica differs from its source row, by field name.
REPLICA_EXPRESSIONS = {
    "uuid": "gen_random_uuid()",
    "decision": "NULL",
    "confirmed_type": "NULL",
    "name": "name || ', copy ' || replica",
    "normalized_name": "normalized_name || ', copy ' || replica",
    "sha256": "md5(sha256 || replica)",
}


@cache
def _ensure_collection() -> models.Collection:
    collection = collections.ensure_collection(name=COLLECTION_NAME)
    models.Collection.objects.filter(pk=collection.pk).update(is_sample=True)
    for name in TYPE_NAMES:
        collections.ensure_type(collection=collection, name=name)
    return collection


def insert_pages(total_page_count: int) -> None:
    """Add processed one-page documents until there are `total_page_count`, with ids from 1."""
    generator = PageGenerator()
    new_page_ids = range(models.Page.objects.count() + 1, total_page_count + 1)
    for page_ids in batched(new_page_ids, INSERT_CHUNK_SIZE, strict=False):
        batch_name = f"synthetic {(page_ids[0] - 1) // PAGES_PER_BATCH + 1}"
        batch = collections.ensure_batch(collection=_ensure_collection(), name=batch_name)
        rows_by_model = defaultdict(list)
        for page_id in page_ids:
            for row in _build_rows(generator, batch, page_id):
                rows_by_model[type(row)].append(row)
        with transaction.atomic():
            for model, rows in rows_by_model.items():
                model.objects.bulk_create(rows)
        counters.compact_counters()


def _build_rows(generator: PageGenerator, batch: models.Batch, page_id: int) -> list[Any]:
    """Return the unsaved rows that ingest would create for one page, in foreign-key order."""
    text, embedding, fingerprint = generator.generate_page(page_id)
    path = f"box {page_id // 1000}/file {page_id // 50}/{page_id}.tif"
    now = timezone.now()
    words = [
        Word(word, line_index, confidence=90, left=0.125, top=0.25, width=0.125, height=0.025)
        for line_index, line in enumerate(text.splitlines())
        for word in line.split()
    ]
    return [
        models.Scan(
            pk=page_id,
            batch=batch,
            path=path,
            order_key=compute_order_key(path),
            sha256=fingerprint.hex(),
            size=0,
            state=models.Scan.State.READ,
            verified=now,
        ),
        models.Document(
            pk=page_id,
            collection_id=batch.collection_id,
            batch=batch,
            scan_id=page_id,
            first_page=1,
            is_processed=True,
            legible_pages=1,
            fingerprint=fingerprint,
            text_hash=compute_text_hash(text),
        ),
        models.Page(pk=page_id, scan_id=page_id, number=1, document_id=page_id, finished=now),
        models.PageContent(
            page_id=page_id,
            text=text,
            embedding=embedding,
            fingerprint=fingerprint,
            words=words,
            # The loader rejects embeddings whose encoder id differs from the model's.
            provenance={"words": "synthetic", "embedding": DEFAULT_ENCODER_ID},
        ),
        models.SearchEntry(
            page_id=page_id,
            terms=build_search_terms(text, path),
            sketch=compute_sketch(text, embedding),
        ),
    ]


@transaction.atomic
def set_labels(label_count: int) -> None:
    """Confirm the true type of the first `label_count` documents, and unconfirm all others."""
    collection = _ensure_collection()
    type_ids = dict(collection.types.values_list("name", "pk"))
    excess_documents = collection.documents.filter(pk__gt=label_count).confirmed()
    excess_documents.update(decision=None, confirmed_type=None)
    unlabeled_documents = collection.documents.filter(pk__lte=label_count).unconfirmed()
    models.Decision.objects.bulk_create(
        models.Decision(
            document_id=document_id,
            collection=collection,
            doc_type_id=type_ids[TYPE_NAMES[get_type_index(document_id)]],
            route="import",
        )
        for document_id in unlabeled_documents.values_list("pk", flat=True)
    )
    latest_decisions = models.Decision.objects.filter(document=OuterRef("pk")).order_by("-pk")
    unlabeled_documents.update(
        decision=Subquery(latest_decisions.values("pk")[:1]),
        confirmed_type=Subquery(latest_decisions.values("doc_type")[:1]),
    )


def invalidate_predictions() -> None:
    """Mark all predictions as stale and clear the clusters, so that both are recomputed."""
    models.Document.objects.exclude(cluster=None).update(cluster=None)
    models.Prediction.objects.update(stale=True)


def replicate_rows(factor: int) -> None:
    """Grow the collection `factor`-fold with unconfirmed replicas. PostgreSQL only.

    Copying in SQL is much faster than generating pages. The full-text index is rebuilt once.
    """
    page_count = models.Page.objects.count()
    row_counts = dict.fromkeys(REPLICATED_MODELS, page_count)
    row_counts[models.Batch] = models.Batch.objects.count()
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_get_indexdef('archive_terms_index'::regclass)")
        [create_index_sql] = cursor.fetchone()
        cursor.execute("DROP INDEX archive_terms_index; SET maintenance_work_mem = '1GB'")
        for model, row_count in row_counts.items():
            table = model._meta.db_table
            fields = model._meta.concrete_fields
            columns = ", ".join(f'"{field.column}"' for field in fields)
            values = ", ".join(_build_replica_expression(field, row_counts) for field in fields)
            for replica in range(1, factor):
                cursor.execute(
                    f"INSERT INTO {table} ({columns}) SELECT {values} "  # noqa: S608
                    f"FROM {table}, (SELECT {replica} AS replica) AS parameters "
                    f"WHERE {model._meta.pk.column} <= {row_count}"
                )
            cursor.execute(f"ANALYZE {table}")
        cursor.execute(create_index_sql)


def _build_replica_expression(field: Any, row_counts: dict[Any, int]) -> str:
    """Return the SQL for a replica's `field`. Keys are offset by the target table's row count."""
    target_model = field.related_model or field.model
    if (field.is_relation or field.primary_key) and target_model in row_counts:
        return f'"{field.column}" + replica * {row_counts[target_model]}'
    return REPLICA_EXPRESSIONS.get(field.name, f'"{field.column}"')


def run_maintenance() -> None:
    """Compact the counters, refresh the planner's statistics, reset sequences and vacuum.

    The supervisor and the database would have done this in the weeks that a real ingest takes.
    """
    counters.compact_counters()
    counters.refresh_statistics()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [models.Batch, models.Scan]):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM (ANALYZE, PROCESS_TOAST false)")
            cursor.execute("CHECKPOINT")


def print_collection_id() -> None:
    """Print the UUID that identifies the collection in URLs."""
    print(_ensure_collection().uuid)


STEPS: dict[str, Callable[..., None]] = {
    "insert_pages": insert_pages,
    "set_labels": set_labels,
    "invalidate_predictions": invalidate_predictions,
    "replicate_rows": replicate_rows,
    "run_maintenance": run_maintenance,
    "print_collection_id": print_collection_id,
}

if __name__ == "__main__":
    prepare_database()
    STEPS[sys.argv[1]](*map(int, sys.argv[2:]))
