"""Loads the inputs of a training run: the training set, and fitted components to reuse."""

from itertools import batched

from django.db.models import Q

from archive.classification import versions
from archive.classification.tasks import predict, type_embeddings
from archive.documents.loader import load_documents
from archive.models import Collection, Job, ModelVersion
from classifier.dataset import TrainingSet
from classifier.errors import ClassifierError
from classifier.recipes import find_recipe
lazy from classifier.components.fitted import FittedComponent
lazy from classifier.training import warm_feature_caches

# Enough to estimate the distribution of a collection of any size.
UNLABELED_SAMPLE_SIZE = 2000
MAX_REUSE_CANDIDATES = 20
MAX_PRECOMPUTED_LABELS = 2500
PRECOMPUTE_CHUNK_SIZE = 250

_warmed_collection_id: int | None = None


def load_training_set(version: ModelVersion) -> tuple[list[int], TrainingSet]:
    """Return the training set of `version`, preceded by the document id of each labeled row.

    The first call records the decisions on `version`. A retry after a crash loads the same ones,
    so that the checkpoints stay valid.
    """
    collection = version.collection
    trainable_types = collection.get_trainable_types()
    if not version.training_decisions.exists():
        ModelVersion.objects.filter(pk=version.pk).update(
            training_snapshot=versions.take_training_snapshot(collection)
        )
        labeled = collection.documents.trainable().filter(confirmed_type__in=trainable_types)
        version.training_decisions.set(labeled.values_list("decision", flat=True))

    trainable_uuids = {str(doc_type.uuid) for doc_type in trainable_types}
    current_types = collection.get_current_types()
    decisions = version.training_decisions.order_by("document")
    labels = {}
    for document_id, type_uuid in decisions.values_list("document", "doc_type__uuid"):
        current_uuid = current_types[str(type_uuid)].uuid_text
        if current_uuid in trainable_uuids:
            labels[document_id] = current_uuid

    label_embeddings = None
    if find_recipe(version.recipe).uses_label_embeddings:
        label_embeddings = type_embeddings.load_type_embeddings(collection)
    training_set = TrainingSet.from_labels(
        load_documents(labels),
        list(labels.values()),
        load_documents(_sample_unlabeled_ids(collection)),
        label_embeddings=label_embeddings,
    )
    return list(labels), training_set


def find_reusable_components(version: ModelVersion) -> list[FittedComponent]:
    """Return fitted components of versions that were trained on exactly the same decisions.

    These are candidates: `TrainingPipeline` reuses only those whose cache key matches. An
    automatic version reuses none.
    """
    if version.automatic:
        return []
    decision_ids = _get_decision_ids(version)
    missing_names = set(find_recipe(version.recipe).components)
    candidates = version.collection.versions.filter(
        state=ModelVersion.State.DONE, report__labels=len(decision_ids)
    )
    components: list[FittedComponent] = []
    for candidate in candidates[:MAX_REUSE_CANDIDATES]:
        shared_names = missing_names & set(candidate.report["components"])
        if not shared_names or _get_decision_ids(candidate) != decision_ids:
            continue
        try:
            components += predict.load_model(candidate.file.name).components
        except ClassifierError:
            continue
        # With different options the cache keys may not match, so the search goes on.
        if candidate.options == version.options:
            missing_names -= shared_names
    return components


def precompute_text_features(collection_id: int) -> None:
    """Fill this process's feature caches for a collection, unless it was the last to be warmed.

    This stops as soon as a user is waiting for scans to be read, or for a training run.
    """
    global _warmed_collection_id
    collection = Collection.objects.filter(pk=collection_id).first()
    if not collection or collection_id == _warmed_collection_id:
        return
    labeled_ids = collection.documents.trainable().confirmed().values_list("pk", flat=True)
    document_ids = [*labeled_ids[:MAX_PRECOMPUTED_LABELS], *_sample_unlabeled_ids(collection)]
    # Resolve the lazy import, which loads the libraries, even if the loop ends at once.
    warm_feature_caches([])
    for chunk in batched(document_ids, PRECOMPUTE_CHUNK_SIZE, strict=False):
        if Job.objects.filter(Q(scan__isnull=False) | Q(kind=Job.Kind.TRAIN)).runnable().exists():
            return
        warm_feature_caches(load_documents(chunk, embeddings=False))
    _warmed_collection_id = collection_id


def _get_decision_ids(version: ModelVersion) -> set[int]:
    return set(version.training_decisions.values_list("pk", flat=True))


def _sample_unlabeled_ids(collection: Collection) -> list[int]:
    """Return a reproducible random sample of the unconfirmed documents, ordered by UUID."""
    unlabeled = collection.documents.trainable().unconfirmed().order_by("uuid")
    return list(unlabeled.values_list("pk", flat=True)[:UNLABELED_SAMPLE_SIZE])
