"""The migration that backfills `ExportedRow` from earlier suggestions and decisions."""

from django.db import connections
from django.db.migrations.executor import MigrationExecutor

from archive.maintenance.database_copy import open_database


def apply_migrations(alias, suffix):
    executor = MigrationExecutor(connections[alias])
    [node] = [node for node in executor.loader.disk_migrations if node[1].endswith(suffix)]
    return executor.migrate([node]).apps


def test_migration_backfills_suggestions_and_decisions(django_db_blocker, tmp_path):
    with django_db_blocker.unblock(), open_database(tmp_path / "released.sqlite3") as alias:
        apps = apply_migrations(alias, "_decision_collection")

        def create_row(model_name, **fields):
            return apps.get_model("archive", model_name).objects.using(alias).create(**fields)

        collection = create_row("Collection", name="Town", key="town")
        owner = {"collection": collection}
        batch = create_row("Batch", **owner, name="box", key="box")
        scan = create_row("Scan", batch=batch, path="a.tif", order_key=b"a", size=1)
        document = create_row("Document", **owner, batch=batch, scan=scan, first_page=1)
        letter = create_row("DocumentType", **owner, name="Letter", key="letter")
        note = create_row("DocumentType", **owner, name="Note", key="note", merged_into=letter)
        for doc_type, route in ((note, "queue"), (None, "undo"), (note, "import")):
            create_row("Decision", **owner, document=document, doc_type=doc_type, route=route)
        version = create_row("ModelVersion", **owner, number=3)
        create_row("ExportedSuggestion", document=document, version=version, type_name="Letter")

        rows = apply_migrations(alias, "_exported_rows").get_model("archive", "ExportedRow").objects
        columns = ("type_name", "type_uuid", "is_confirmed", "decided_by", "model_version")
        assert sorted(rows.using(alias).values_list(*columns)) == [
            ("Letter", letter.uuid, False, "model", "3"),
            ("Letter", letter.uuid, True, "command line", ""),
            ("Note", note.uuid, True, "command line", ""),
        ]
