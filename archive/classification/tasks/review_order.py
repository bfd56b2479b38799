"""Orders the review queue by active learning, so that the most informative documents come first.

The queue is sorted by `Prediction.rank`, which is the margin by default. The selected queries get
negative ranks.
"""

import numpy as np
from django.db import transaction

from archive.classification.tasks.predictions import BLANK_RANK, lock_available_documents
from archive.documents.loader import load_documents
from archive.models import Collection, Prediction
from archive.models.locks import lock_collection
from archive.search.document_sets import DocumentSet
lazy from classifier.analysis.active_learning import (
    MAX_LABELED_DOCUMENTS,
    QUERY_COUNT,
    select_queries,
)


def rank_review_queue(collection: Collection, seed: int) -> None:
    """Select new queries and move them to the front of the queue, unless enough are pending."""
    queue = DocumentSet.for_collection(collection).in_review_queue().summaries
    pending_queries = Prediction.objects.filter(pk__in=queue.filter(rank__lt=0).values("pk"))
    pending_margins = dict(pending_queries.values_list("pk", "margin"))
    # A new version resets every rank. Until then the order is stable, while most queries remain.
    if len(pending_margins) > QUERY_COUNT / 2:
        return
    margins = dict(queue.filter(rank__lt=BLANK_RANK).values_list("pk", "rank")) | pending_margins
    document_ids = sorted(margins)
    if not document_ids:
        return
    labeled = collection.documents.trainable().filter(decision__isnull=False)
    labeled_ids = labeled.order_by("-decision_id").values_list("pk", flat=True)
    query_rows = select_queries(
        np.array([margins[pk] for pk in document_ids]),
        lambda rows: load_documents(document_ids[row] for row in rows),
        seed,
        load_documents(labeled_ids[:MAX_LABELED_DOCUMENTS]),
    )
    query_ranks = {
        document_ids[row]: rank for rank, row in enumerate(query_rows, start=-len(query_rows))
    }
    # A pending query that was not selected again returns to its margin.
    _store_ranks(collection, pending_margins | query_ranks)


@transaction.atomic
def _store_ranks(collection: Collection, ranks: dict[int, float]) -> None:
    lock_collection(collection)
    documents = lock_available_documents(collection.documents.filter(pk__in=ranks))
    updates = [Prediction(pk=pk, rank=ranks[pk]) for pk in documents.values_list("pk", flat=True)]
    Prediction.objects.bulk_update(updates, ["rank"])
