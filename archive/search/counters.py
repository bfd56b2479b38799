"""Periodic maintenance of the counter tables, and of SQLite's query planner statistics."""

from typing import Any

from django.db import connection, transaction
from django.db.models import Sum

from archive.models import DocumentCount, ScanCount
from archive.models.summaries import CounterDelta
from archive.search.document_sets import SUMMED_FIELDS

COMPACTION_THRESHOLD = 200
Age = CounterDelta.Age


def compact_counters() -> None:
    """Compact each counter table that has at least `COMPACTION_THRESHOLD` new delta rows."""
    _compact_table(DocumentCount, SUMMED_FIELDS)
    _compact_table(ScanCount, ("files",))


def _compact_table(model: Any, summed_fields: tuple[str, ...]) -> None:
    """Replace the delta rows that have the same key by their sum, omitting sums of zero."""
    new_deltas = model.objects.filter(age=Age.NEW)
    if new_deltas[:COMPACTION_THRESHOLD].count() < COMPACTION_THRESHOLD:
        return
    key_fields = [
        field.attname
        for field in model._meta.fields
        if field.name not in ("id", "age", *summed_fields)
    ]
    with transaction.atomic():
        # Marking the rows first excludes those that a concurrent transaction adds meanwhile.
        model.objects.filter(batch__in=new_deltas.values("batch")).update(age=Age.FOLDING)
        marked_deltas = model.objects.filter(age=Age.FOLDING)
        rows = list(
            marked_deltas.values_list(*key_fields).annotate(*(Sum(name) for name in summed_fields))
        )
        marked_deltas.delete()
        totals = (dict(zip((*key_fields, *summed_fields), row, strict=True)) for row in rows)
        model.objects.bulk_create(
            model(age=Age.FOLDED, **total)
            for total in totals
            if any(round(total[name] or 0, 3) for name in summed_fields)
        )


def refresh_statistics() -> None:
    """Run `ANALYZE` on each SQLite table whose row count has halved or doubled since the last run.

    Without statistics the query planner may choose the wrong index. With sampled statistics it
    underestimates every collection, and scans one to find a few rows. A full `ANALYZE` blocks
    writers, so it is repeated only after a large change. PostgreSQL maintains its own statistics.
    """
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        # This creates `sqlite_stat1`, where a row's `stat` begins with the analyzed row count.
        cursor.execute("ANALYZE sqlite_schema")
        cursor.execute("SELECT tbl, max(CAST(stat AS INTEGER)) FROM sqlite_stat1 GROUP BY tbl")
        analyzed_counts = dict(cursor.fetchall())
        for table in connection.introspection.django_table_names(only_existing=True):
            [row_count] = cursor.execute(f"SELECT count(*) FROM {table}").fetchone()  # noqa: S608
            if not row_count / 2 <= analyzed_counts.get(table, 0) <= row_count * 2:
                cursor.execute(f"ANALYZE {table}")
