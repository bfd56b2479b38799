"""Tests of zero-shot classification and self-training."""

import pytest

from classifier.training import embed_type_names, train
from tests.support.scans import WORDS, make_documents


@pytest.mark.parametrize("label_count", [0, 15, 30])
def test_self_training_predicts_types_without_labels(label_count):
    documents, labels = make_documents([20, 20, 20])
    unlabeled = documents[label_count:]
    names = embed_type_names(WORDS)
    model = train(
        documents[:label_count],
        labels[:label_count],
        unlabeled_documents=unlabeled,
        label_embeddings=names,
    )
    assert [result.type for result in model.predict(unlabeled)] == labels[label_count:]


def test_self_training_prefers_labels_to_misleading_names():
    unlabeled, expected = make_documents([20, 20, 20], start=99)
    embeddings = embed_type_names(WORDS)
    *others, last = embeddings.values()
    rotated = dict(zip(embeddings, [last, *others], strict=True))
    model = train(
        *make_documents([4, 4, 4]), unlabeled_documents=unlabeled, label_embeddings=rotated
    )
    assert [result.type for result in model.predict(unlabeled)] == expected
