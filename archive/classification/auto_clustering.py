"""Decides when clustering starts without an explicit request."""

from archive.classification import clusters
from archive.models import Collection


def ensure_clusters(*, collection: Collection) -> None:
    """Request clustering if `collection` has unclustered documents and no cluster left to label."""
    if (
        not clusters.list_cluster_numbers(collection)
        and clusters.get_unclustered_documents(collection).exists()
    ):
        clusters.request_clustering(collection=collection)
