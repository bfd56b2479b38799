"""The cache of type embeddings."""

from unittest.mock import Mock

import numpy as np
import pytest

from archive.classification.tasks import type_embeddings
from archive.classification.tasks.type_embeddings import get_or_compute_embeddings
from archive.models import TypeEmbedding
from classifier.errors import ClassifierError
from tests.support.scans import embed_fake_labels

LETTER = ("letter", "")
INVOICE = ("invoice", "")
# The key of `LETTER` in existing databases.
STORED_LETTER_KEY = "136701b2c04ac2059ce3415421945e8b54884cb7a2ebe4ae21a7f5a6a40bd4ae"


@pytest.fixture
def encoded_labels(db, monkeypatch):
    """The labels that reach the encoder. A stub encodes the n-th of them as the vector `[n]`."""
    calls = []

    def embed_labels(labels):
        start = len(calls)
        calls.extend(labels)
        return np.arange(start, len(calls)).reshape(-1, 1)

    monkeypatch.setattr("classifier.encoders.label_embedding.embed_labels", embed_labels)
    return calls


def test_cache_encodes_each_label_once(encoded_labels):
    get_or_compute_embeddings([LETTER])
    np.testing.assert_equal(get_or_compute_embeddings([INVOICE, LETTER]), [[1], [0]])
    assert encoded_labels == [LETTER, INVOICE]


def test_cache_reads_keys_of_existing_databases(encoded_labels):
    TypeEmbedding.objects.create(cache_key=STORED_LETTER_KEY, vector=np.float32(7).tobytes())
    np.testing.assert_equal(get_or_compute_embeddings([LETTER]), [[7]])
    assert encoded_labels == []


def test_cache_is_separate_for_each_encoder(encoded_labels, monkeypatch):
    default_id = type_embeddings.DEFAULT_ENCODER_ID
    vectors = []
    for encoder_id in (default_id, "other/encoder@1", "other/encoder@2", default_id):
        monkeypatch.setattr(type_embeddings, "DEFAULT_ENCODER_ID", encoder_id)
        vectors += get_or_compute_embeddings([LETTER])
    np.testing.assert_equal(vectors, [[0], [1], [2], [0]])


def test_type_names_are_embedded_in_chunks_before_training(add_document, train_model, monkeypatch):
    add_document("a.png")
    chunk_sizes = []

    def embed_labels(labels):
        chunk_sizes.append(len(labels))
        return embed_fake_labels(labels)

    monkeypatch.setattr("classifier.encoders.label_embedding.embed_labels", embed_labels)
    monkeypatch.setattr(type_embeddings, "NAMES_PER_JOB", 2)
    assert train_model().state == "done"
    assert chunk_sizes == [2, 1]


def test_training_fails_if_type_names_cannot_be_embedded(add_document, train_model, monkeypatch):
    add_document("a.png")
    embed_labels = Mock(side_effect=ClassifierError("failed."))
    monkeypatch.setattr("classifier.encoders.label_embedding.embed_labels", embed_labels)
    version = train_model()
    assert (version.state, version.jobs.count()) == ("failed", 0)
    assert "type names" in version.error_message
