"""Row locks. Take them in the order job, collection, batch, scan, document, prediction."""

from archive.models.collections import Batch, Collection


def lock_collection(collection: Collection) -> None:
    """Lock `collection` until the transaction ends, and refresh its fields."""
    collection.refresh_from_db(from_queryset=Collection.all_objects.select_for_update(no_key=True))


def lock_batch(batch: Batch) -> None:
    """Lock `batch` until the transaction ends."""
    Batch.objects.select_for_update(no_key=True).get(pk=batch.pk)
