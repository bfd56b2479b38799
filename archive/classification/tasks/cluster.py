"""The `CLUSTER` job: clusters a collection's unconfirmed documents by similarity."""

import logging

from archive.documents.loader import load_documents
from archive.jobs import outbox
from archive.models import Document, Job
lazy from classifier.analysis.clustering import cluster_documents

logger = logging.getLogger(__name__)

MAX_DOCUMENTS = 3000
UPDATE_BATCH_SIZE = 200


def assign_clusters(job: Job) -> None:
    """Cluster up to `MAX_DOCUMENTS` unconfirmed documents, store that, and complete `job`."""
    documents = job.collection.documents
    # UUIDs are random, so this order gives a reproducible random sample.
    candidates = documents.unconfirmed().filter(is_processed=True).order_by("uuid")
    document_ids = list(candidates.values_list("pk", flat=True)[:MAX_DOCUMENTS])
    clusters = cluster_documents(load_documents(document_ids))
    updates = [
        Document(pk=document_ids[row], cluster=number, cluster_rank=rank)
        for number, rows in enumerate(clusters, start=1)
        for rank, row in enumerate(rows)
    ]
    with outbox.complete_job(job):
        documents.exclude(cluster=None).update(cluster=None)
        Document.objects.bulk_update(
            updates, ["cluster", "cluster_rank"], batch_size=UPDATE_BATCH_SIZE
        )


def handle_failure(job: Job, error_message: str) -> None:
    """Log `error_message` and complete `job`, keeping the existing clusters."""
    with outbox.complete_job(job):
        logger.error("Clustering of %s %s", job.collection, error_message)
