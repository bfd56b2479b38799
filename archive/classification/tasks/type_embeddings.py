"""The `EMBED_TYPES` job, and the database's cache of the type names' embeddings."""

import hashlib
from collections.abc import Sequence

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from archive.jobs import outbox
from archive.models import Collection, Job, ModelVersion, TypeEmbedding
from classifier.dataset import LabelEmbedding
from classifier.documents import FloatArray
from classifier.encoders.registry import DEFAULT_ENCODER_ID
from classifier.recipes import find_recipe
lazy from classifier.encoders import label_embedding

# A few seconds of work on a CPU, after which other inference gets its turn.
NAMES_PER_JOB = 8
# The stored keys of this encoder were derived from its weights' revision instead of its id. Both
# strings are literals, so that an encoder with a new id never inherits those keys.
LEGACY_CACHE_NAMESPACES = {
    "google/siglip2-base-patch16-224@75de2d55": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
}


def request_missing_embeddings(collection: Collection) -> bool:
    """Return whether a type of `collection` lacks its embedding and, if so, ensure a job for it."""
    if not _list_missing_labels(collection):
        return False
    with transaction.atomic():
        # A job that is running looks for further names when it completes.
        if not collection.jobs.filter(kind=Job.Kind.EMBED_TYPES).exists():
            outbox.enqueue_jobs(Job(kind=Job.Kind.EMBED_TYPES, collection=collection))
    return True


def embed_type_names(job: Job) -> None:
    """Embed up to `NAMES_PER_JOB` names. Then queue the next, or resume the waiting training."""
    collection = job.collection
    get_or_compute_embeddings(_list_missing_labels(collection)[:NAMES_PER_JOB])
    with outbox.complete_job(job):
        if not request_missing_embeddings(collection):
            outbox.restart_jobs(_get_waiting_training_jobs(collection))


def handle_failure(job: Job, error_message: str) -> None:
    """Fail the versions that wait for the embeddings."""
    with outbox.complete_job(job):
        training_jobs = _get_waiting_training_jobs(job.collection)
        ModelVersion.objects.filter(jobs__in=training_jobs).update(
            state=ModelVersion.State.FAILED,
            error_message=f"Training failed: embedding the type names {error_message}",
        )
        training_jobs.delete()


def load_type_embeddings(collection: Collection) -> dict[str, LabelEmbedding]:
    """Return the label embedding of each trainable type by UUID, computing those not cached."""
    doc_types = list(collection.get_trainable_types())
    vectors = get_or_compute_embeddings(
        [(doc_type.name, doc_type.description) for doc_type in doc_types]
    )
    return {
        str(doc_type.uuid): LabelEmbedding(doc_type.name, vector)
        for doc_type, vector in zip(doc_types, vectors, strict=True)
    }


def get_or_compute_embeddings(labels: Sequence[tuple[str, str]]) -> list[FloatArray]:
    """Return a float32 vector for each (name, description) pair, from the encoder in use.

    The encoder is loaded only on a cache miss.
    """
    keys = [_compute_cache_key(DEFAULT_ENCODER_ID, label) for label in labels]
    vector_bytes = {
        key: bytes(embedding.vector)
        for key, embedding in TypeEmbedding.objects.in_bulk(keys).items()
    }
    misses = {
        key: label for key, label in zip(keys, labels, strict=True) if key not in vector_bytes
    }
    if misses:
        vectors = label_embedding.embed_labels(list(misses.values())).astype(np.float32)
        for key, vector in zip(misses, vectors, strict=True):
            vector_bytes[key] = vector.tobytes()
        # Another worker may insert the same keys concurrently.
        TypeEmbedding.objects.bulk_create(
            [TypeEmbedding(cache_key=key, vector=vector_bytes[key]) for key in misses],
            ignore_conflicts=True,
        )
    return [np.frombuffer(vector_bytes[key], np.float32) for key in keys]


def _get_waiting_training_jobs(collection: Collection) -> QuerySet[Job]:
    versions = collection.versions.filter(jobs__isnull=False, file="").only("recipe")
    waiting = [version for version in versions if find_recipe(version.recipe).uses_label_embeddings]
    return collection.jobs.filter(version__in=waiting, claimed=None)


def _list_missing_labels(collection: Collection) -> list[tuple[str, str]]:
    """Return the (name, description) pairs of the trainable types that are not cached."""
    labels = [
        (doc_type.name, doc_type.description) for doc_type in collection.get_trainable_types()
    ]
    labels_by_key = {_compute_cache_key(DEFAULT_ENCODER_ID, label): label for label in labels}
    cached_keys = TypeEmbedding.objects.only("pk").in_bulk(labels_by_key)
    return [label for key, label in labels_by_key.items() if key not in cached_keys]


def _compute_cache_key(encoder_id: str, label: tuple[str, str]) -> str:
    namespace = LEGACY_CACHE_NAMESPACES.get(encoder_id, encoder_id)
    return hashlib.sha256(repr((namespace, label)).encode()).hexdigest()
