from collections.abc import Iterator
from itertools import batched
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

BATCH_SIZE = 2000


def backfill_exported_rows(apps: Any, schema_editor: Any) -> None:
    """Copy the exported suggestions, and assume that every decision may have been exported."""
    alias = schema_editor.connection.alias
    row_model = apps.get_model("archive", "ExportedRow")

    def get_rows(model_name: str) -> Any:
        return apps.get_model("archive", model_name)._base_manager.using(alias)

    types = get_rows("DocumentType").in_bulk()
    uuids_by_name = {(item.collection_id, item.name): item.uuid for item in types.values()}

    def build_rows() -> Iterator[Any]:
        suggestions = get_rows("ExportedSuggestion").values_list(
            "document", "version__collection", "version__number", "type_name"
        )
        for document_id, collection_id, number, type_name in suggestions.iterator():
            yield row_model(
                document_id=document_id,
                is_confirmed=False,
                type_name=type_name,
                type_uuid=uuids_by_name.get((collection_id, type_name)),
                decided_by="model",
                model_version=str(number),
            )
        decisions = get_rows("Decision").exclude(route="undo")
        for document_id, type_id, username in decisions.values_list(
            "document", "doc_type", "by__username"
        ).iterator():
            # After a merge, a decision was exported under the name of the remaining type.
            while doc_type := types.get(type_id):
                yield row_model(
                    document_id=document_id,
                    is_confirmed=True,
                    type_name=doc_type.name,
                    type_uuid=doc_type.uuid,
                    decided_by=username or "command line",
                    is_inferred=True,
                )
                type_id = doc_type.merged_into_id

    for rows in batched(build_rows(), BATCH_SIZE, strict=False):
        get_rows("ExportedRow").bulk_create(rows, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0012_export_items"),
    ]

    operations = [
        migrations.CreateModel(
            name="ImportedType",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "action",
                    models.UUIDField(help_text="That of the import's decisions.", null=True),
                ),
                (
                    "is_undone",
                    models.BooleanField(default=False, help_text="Undoing the import retired it."),
                ),
                (
                    "doc_type",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="archive.documenttype",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ExportedRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_confirmed", models.BooleanField()),
                ("type_name", models.TextField(blank=True, help_text="At the time of the export.")),
                (
                    "type_uuid",
                    models.UUIDField(help_text="The type may have been deleted since.", null=True),
                ),
                ("decided_by", models.TextField(blank=True)),
                ("model_version", models.CharField(blank=True, max_length=10)),
                (
                    "is_inferred",
                    models.BooleanField(
                        default=False, help_text="Derived from a decision that predates this table."
                    ),
                ),
                ("has_imported_edit", models.BooleanField(default=False)),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="archive.document",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=(
                            "document",
                            "is_confirmed",
                            "type_name",
                            "decided_by",
                            "model_version",
                            "is_inferred",
                        ),
                        name="one_row_per_exported_state",
                    )
                ],
            },
        ),
        migrations.RunPython(backfill_exported_rows, migrations.RunPython.noop),
    ]
