"""The database triggers that maintain `DocumentSummary`, `DocumentCount` and `ScanCount`.

They are the one definition of a document's status. `migrate` drops them before it changes the
schema and installs them afterwards, rebuilding the three tables, so no migration names them.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

from archive.models.documents import Status
from archive.models.summaries import Stage

# In these expressions, d is the document, s its scan and p its prediction.
IS_QUEUED = (
    "d.confirmed_type_id IS NULL AND d.is_processed AND d.flagged_by_id IS NULL "
    "AND p.accepted IS NOT TRUE"
)
STATE_COLUMNS = {
    "collection_id": "d.collection_id",
    "batch_id": "d.batch_id",
    "stage": f"""CASE
        WHEN d.is_processed THEN {Stage.PROCESSED}
        WHEN d.has_embedding THEN {Stage.EMBEDDED}
        ELSE {Stage.PENDING} END""",
    "status": f"""CASE
        WHEN d.confirmed_type_id IS NOT NULL THEN '{Status.CONFIRMED}'
        WHEN p.accepted THEN '{Status.ACCEPTED}'
        WHEN NOT p.accepted THEN '{Status.SUGGESTED}'
        ELSE '{Status.UNSORTED}' END""",
    "doc_type_id": "COALESCE(d.confirmed_type_id, p.doc_type_id)",
    "version_id": "p.version_id",
    "audit_id": "p.audit_id",
    "flagged": "d.flagged_by_id IS NOT NULL",
    "queued": IS_QUEUED,
    "on_sheet": f"""{IS_QUEUED}
        AND COALESCE(p.doc_type_id <> COALESCE(d.rejected_type_id, 0), FALSE)""",
}
SUMMED_COLUMNS = {
    "confidence": "CASE WHEN d.confirmed_type_id IS NULL THEN p.confidence ELSE 1 END",
    "documents": "1",
    "pages": "d.page_count",
    "legible_pages": "d.legible_pages",
}
SUMMARY_COLUMNS = {
    **STATE_COLUMNS,
    **SUMMED_COLUMNS,
    "document_id": "d.id",
    "order_key": "s.order_key",
    "scan_id": "d.scan_id",
    "first_page": "d.first_page",
    # Without a prediction: after every predicted rank, shuffled by Fibonacci hashing.
    "rank": "COALESCE(p.rank, 3 + (d.id * 618034 % 1000003) / 1000003.0)",
}
INSERT_SUMMARIES = f"""
    INSERT INTO archive_documentsummary ({", ".join(SUMMARY_COLUMNS)})
    SELECT {", ".join(SUMMARY_COLUMNS.values())}
    FROM archive_document d JOIN archive_scan s ON s.id = d.scan_id
    LEFT JOIN archive_prediction p ON p.document_id = d.id AND d.confirmed_type_id IS NULL
    WHERE d.superseded_page_ids IS NULL
"""


class SummarySource(NamedTuple):
    """A table that summaries derive from."""

    document_column: str
    watched_columns: str


class Counter(NamedTuple):
    """A table of counter deltas. In its expressions, `{row}` stands for the counted row."""

    table: str
    keys: dict[str, str]
    sums: dict[str, str]


SUMMARY_SOURCES = {
    "document": SummarySource(
        "id",
        "collection_id, batch_id, is_processed, has_embedding, confirmed_type_id, flagged_by_id, "
        "rejected_type_id, page_count, legible_pages, superseded_page_ids",
    ),
    "prediction": SummarySource(
        "document_id", "doc_type_id, version_id, audit_id, accepted, confidence, rank"
    ),
}
COUNTERS = {
    "documentsummary": Counter(
        "documentcount",
        {name: f"{{row}}.{name}" for name in STATE_COLUMNS},
        {name: f"{{row}}.{name}" for name in SUMMED_COLUMNS},
    ),
    "scan": Counter(
        "scancount",
        {
            "batch_id": "{row}.batch_id",
            "state": "{row}.state",
            "has_error": "{row}.error_code <> ''",
        },
        {"files": "1"},
    ),
}
WATCHED_COLUMNS = {
    **{table: source.watched_columns for table, source in SUMMARY_SOURCES.items()},
    "scan": "batch_id, state, error_code",
}
ROWS_BY_EVENT = {"insert": ["new"], "delete": ["old"], "update": ["old", "new"]}
SIGNS = {"old": "-", "new": "+"}
TRIGGER_NAMES = [
    f"maintain_{table}_{event}"
    for table in (*SUMMARY_SOURCES, *COUNTERS)
    for event in ROWS_BY_EVENT
]


def drop_before_migration(*, using: str, plan: list[Any], **signal_kwargs: Any) -> None:
    """Drop the triggers if `plan` has steps. SQLite cannot rebuild a table that they name."""
    if not plan:
        return
    connection = connections[using]
    if connection.vendor == "sqlite":
        template = "DROP TRIGGER IF EXISTS {}"
    else:
        template = "DROP FUNCTION IF EXISTS {} CASCADE"
    _execute_atomically(connection, [template.format(name) for name in TRIGGER_NAMES])


def install_after_migration(*, using: str, **signal_kwargs: Any) -> None:
    """Install the triggers if the schema is the latest."""
    executor = MigrationExecutor(connections[using])
    if not executor.migration_plan(executor.loader.graph.leaf_nodes("archive")):
        install_if_missing(connections[using])


def install_if_missing(connection: BaseDatabaseWrapper) -> None:
    """Rebuild the derived tables and create the triggers, unless they exist."""
    if connection.vendor == "sqlite":
        query = "SELECT 1 FROM sqlite_master WHERE name = %s"
        create_triggers = _build_sqlite_triggers
    else:
        query = "SELECT 1 FROM pg_trigger WHERE tgname = %s"
        create_triggers = _build_postgresql_triggers
    with connection.cursor() as cursor:
        cursor.execute(query, [TRIGGER_NAMES[0]])
        if cursor.fetchone():
            return
    derived_tables = ["documentsummary", *(counter.table for counter in COUNTERS.values())]
    _execute_atomically(
        connection,
        [
            *(f"DELETE FROM archive_{table}" for table in derived_tables),
            INSERT_SUMMARIES,
            *(_build_bulk_delta(table, "+", f"archive_{table}") for table in COUNTERS),
            *create_triggers(),
        ],
    )


def _execute_atomically(connection: BaseDatabaseWrapper, statements: list[str]) -> None:
    with transaction.atomic(connection.alias), connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def _build_summary_refresh(id_condition: str) -> str:
    return (
        f"DELETE FROM archive_documentsummary WHERE document_id {id_condition}; "
        f"{INSERT_SUMMARIES} AND d.id {id_condition};"
    )


def _build_delta_insert(counter: Counter, source: str, row: str) -> str:
    columns = ", ".join(counter.keys | counter.sums)
    return f"INSERT INTO archive_{counter.table} ({columns}) {source};".format(row=row)


def _build_bulk_delta(table: str, sign: str, relation: str) -> str:
    """Return SQL that adds (`sign` is +) or subtracts the rows of `relation`, grouped by key."""
    counter = COUNTERS[table]
    keys = ", ".join(counter.keys.values())
    sums = ", ".join(f"{sign}SUM({expression})" for expression in counter.sums.values())
    return _build_delta_insert(
        counter, f"SELECT {keys}, {sums} FROM {relation} r GROUP BY {keys}", "r"
    )


def _build_row_delta(table: str, row: str) -> str:
    """Return SQL that adds the trigger's `new` row, or subtracts its `old` one."""
    counter = COUNTERS[table]
    sums = (SIGNS[row] + expression for expression in counter.sums.values())
    return _build_delta_insert(
        counter, f"VALUES ({', '.join([*counter.keys.values(), *sums])})", row
    )


def _build_sqlite_triggers() -> Iterator[str]:
    """Yield row-level triggers."""
    for event, rows in ROWS_BY_EVENT.items():
        bodies = {
            table: _build_summary_refresh(f"= {rows[0]}.{source.document_column}")
            for table, source in SUMMARY_SOURCES.items()
        }
        for table in COUNTERS:
            bodies[table] = " ".join(_build_row_delta(table, row) for row in rows)
        for table, body in bodies.items():
            is_filtered = event == "update" and table in WATCHED_COLUMNS
            columns = f"OF {WATCHED_COLUMNS[table]}" if is_filtered else ""
            yield (
                f"CREATE TRIGGER maintain_{table}_{event} AFTER {event} {columns} "
                f"ON archive_{table} BEGIN {body} END"
            )


def _build_postgresql_triggers() -> Iterator[str]:
    """Yield statement-level triggers. The row lock serializes two changes to one document."""
    for event, rows in ROWS_BY_EVENT.items():
        bodies = {
            table: " ".join(_build_bulk_delta(table, SIGNS[row], f"{row}_rows") for row in rows)
            for table in COUNTERS
        }
        for table, (key, columns) in SUMMARY_SOURCES.items():
            changed = " EXCEPT ".join(f"SELECT {key}, {columns} FROM {row}_rows" for row in rows)
            bodies[table] = f"""
                ids := ARRAY(SELECT {key} FROM ({changed}) changed);
                PERFORM FROM archive_document WHERE id = ANY(ids) ORDER BY id FOR NO KEY UPDATE;
                {_build_summary_refresh("= ANY(ids)")}
            """
        transition_tables = " ".join(f"{row} TABLE AS {row}_rows" for row in rows)
        for table, body in bodies.items():
            name = f"maintain_{table}_{event}"
            yield (
                f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ "
                f"DECLARE ids bigint[]; BEGIN {body} RETURN NULL; END $$"
            )
            yield (
                f"CREATE TRIGGER {name} AFTER {event} ON archive_{table} "
                f"REFERENCING {transition_tables} EXECUTE FUNCTION {name}()"
            )
