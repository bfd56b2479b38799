"""Compaction of the counter tables, and the query planner's statistics."""

import pytest
from django.db import connection

from archive.models import DocumentCount, DocumentSummary
from archive.search import counters


def test_compact_counters_leaves_one_row_per_key(trained_collection, monkeypatch):
    monkeypatch.setattr(counters, "COMPACTION_THRESHOLD", 1)
    counters.compact_counters()
    assert sorted(DocumentCount.objects.values_list("documents", flat=True)) == [1, 1, 1, 3, 3, 3]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps its own statistics")
def test_refresh_statistics_makes_planner_use_primary_key(trained_collection):
    row = DocumentSummary.objects.values()[0]
    DocumentSummary.objects.bulk_create(
        DocumentSummary(**row | {"document_id": -index}) for index in range(20_000)
    )
    counters.refresh_statistics()
    summaries = DocumentSummary.objects.filter(collection=trained_collection, pk__in=range(900))
    assert "(document_id=?)" in summaries.explain()
