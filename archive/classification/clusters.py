"""Clusters of similar unconfirmed documents, which a user can label with one type name."""

from django.db import transaction

from archive.jobs import outbox
from archive.models import Collection, Job
from archive.models.documents import DocumentQuerySet


def get_unclustered_documents(collection: Collection) -> DocumentQuerySet:
    """Return the processed, unconfirmed documents that belong to no cluster."""
    return collection.documents.unconfirmed().filter(is_processed=True, cluster=None)


@transaction.atomic
def request_clustering(*, collection: Collection) -> None:
    """Enqueue a clustering job, unless one is already queued or running."""
    if not collection.jobs.filter(kind=Job.Kind.CLUSTER).exists():
        outbox.enqueue_jobs(Job(kind=Job.Kind.CLUSTER, collection=collection))


def list_cluster_numbers(collection: Collection) -> list[int]:
    """Return the clusters that still have a visible unconfirmed document, in ascending order."""
    clustered = collection.visible_documents.unconfirmed().exclude(cluster=None).order_by("cluster")
    return [number or 0 for number in clustered.values_list("cluster", flat=True).distinct()]


def get_cluster_documents(collection: Collection, number: int) -> DocumentQuerySet:
    """Return the visible unconfirmed documents of cluster `number`, by their rank in it."""
    return (
        collection.visible_documents.unconfirmed().filter(cluster=number).order_by("cluster_rank")
    )
