"""Creation of a sample collection of synthetic scans, for trying out Pigeonhole."""

from itertools import count

from django.core.files.base import ContentFile
from django.db import transaction

from archive.documents import collections
from archive.ingest import sample_pages, scans
from archive.models import Collection, User
lazy from classifier.reading.images import encode_image

SCANS_PER_DIRECTORY = 12


@transaction.atomic
def create_sample_collection(*, by: User) -> Collection:
    """Create a collection with the sample types and one batch of unlabeled synthetic scans."""
    collection = collections.create_collection(name=_find_unused_name())
    collection.is_sample = True
    collection.save(update_fields=["is_sample"])
    collections.add_types(collection=collection, names=sample_pages.DRAW_FUNCTIONS)
    batch = collections.ensure_batch(collection=collection, name="Made-up box")
    for index, image in enumerate(sample_pages.generate_pages()):
        path = f"folder {index // SCANS_PER_DIRECTORY + 1}/scan {index + 1:02}.jpg"
        file = ContentFile(encode_image(image, "JPEG"))
        scans.ingest_scan(batch=batch, path=path, file=file, by=by)
    return collection


def _find_unused_name() -> str:
    """Return the first of "Sample", "Sample 2", ... that no collection has."""
    used_names = set(Collection.objects.values_list("normalized_name", flat=True))
    names = ("Sample" if number == 1 else f"Sample {number}" for number in count(1))
    return next(name for name in names if name.lower() not in used_names)
