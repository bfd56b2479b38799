"""Reuse of fitted components, and precomputation of text features."""

from collections import OrderedDict

import pytest

from archive.classification.tasks import training_data
from archive.models import Collection, Job, PageContent
from classifier.components.networks.base import NetworkComponent
from classifier.components.ridge import ngrams
from tests.support.scans import draw_page, encode_pages


@pytest.fixture
def text_cache(trained_collection, monkeypatch):
    """The process's n-gram cache, emptied after the collection's first training."""
    cache = OrderedDict()
    monkeypatch.setattr(ngrams, "_text_cache", cache)
    monkeypatch.setattr(training_data, "_warmed_collection_id", None)
    return cache


def test_training_reuses_fitted_components(collection, add_documents, train_model, monkeypatch):
    add_documents(9, confirmed=True)
    train_model(recipe="bow-1k", options={"epochs": 1})
    monkeypatch.setattr(NetworkComponent, "fit", None)
    version = train_model(recipe="bow-1k+standard", options={"epochs": 1})
    assert set(version.report["components"]) == {"bow-1k", "image", "text", "neighbours"}


def test_precomputation_covers_next_training(text_cache, add_document, train_model, monkeypatch):
    add_document("additional.png", confirmed=True)
    training_data.precompute_text_features(Collection.objects.get().pk)
    monkeypatch.delattr(ngrams.NgramCounter, "count_ngrams")
    assert train_model().report["labels"] == 10


def test_precomputation_is_skipped_only_during_ingest(text_cache, receive_scan):
    receive_scan("new.png", encode_pages(draw_page("letter")))
    training_data.precompute_text_features(Collection.objects.get().pk)
    assert not text_cache

    Job.objects.for_scans().delete()
    training_data.precompute_text_features(Collection.objects.get().pk)
    assert set(text_cache) == set(PageContent.objects.values_list("text", flat=True)) != set()


def test_precomputation_stops_when_ingest_starts(text_cache, receive_scan, monkeypatch):
    warm_feature_caches = training_data.warm_feature_caches

    def warm_caches_and_start_ingest(documents):
        warm_feature_caches(documents)
        if documents:
            receive_scan("new.png", encode_pages(draw_page("letter")))

    monkeypatch.setattr(training_data, "PRECOMPUTE_CHUNK_SIZE", 2)
    monkeypatch.setattr(training_data, "warm_feature_caches", warm_caches_and_start_ingest)
    training_data.precompute_text_features(Collection.objects.get().pk)
    assert len(text_cache) == 2
