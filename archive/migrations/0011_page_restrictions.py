from typing import Any
from uuid import uuid4

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models
from django.db.models import Exists, OuterRef
from django.db.models.functions import Coalesce


def restrict_pages(apps: Any, editor: Any) -> None:
    """Record each restricted document's pages, and restrict the copies of those pages."""
    documents, pages, restrictions = (
        apps.get_model("archive", name)._base_manager.using(editor.connection.alias)
        for name in ("Document", "Page", "PageRestriction")
    )
    pages = pages.annotate(
        owner=Coalesce("document__collection__bin_of", "document__collection")
    ).order_by()
    keys = pages.filter(document__restricted=True).values_list("owner", "scan__sha256", "number")
    action = uuid4()
    restrictions.bulk_create(
        (
            restrictions.model(
                collection_id=owner, sha256=sha256, page_number=number, imposing_action=action
            )
            for owner, sha256, number in set(keys)
        ),
        500,
    )
    same_page = restrictions.filter(
        collection=OuterRef("owner"),
        sha256=OuterRef("scan__sha256"),
        page_number=OuterRef("number"),
    )
    copies = pages.filter(Exists(same_page)).values("document")
    documents.filter(restricted=False, pk__in=copies).update(restricted=True)
    # PostgreSQL creates the deferred indexes only once no constraint check is pending.
    editor.connection.check_constraints([restrictions.model._meta.db_table])


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0010_restricted_access"),
    ]

    operations = [
        migrations.CreateModel(
            name="BoundaryChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("previous_starts", models.BooleanField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="FlagChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("action", models.UUIDField(db_index=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("previous_note", models.TextField(blank=True)),
                ("is_undone", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="PageRestriction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("page_number", models.PositiveIntegerField()),
                ("imposing_action", models.UUIDField(db_index=True)),
                ("lifting_action", models.UUIDField(db_index=True, null=True)),
            ],
        ),
        migrations.AddField(
            model_name="change",
            name="action",
            field=models.UUIDField(
                db_index=True, help_text="Shared within a bulk change.", null=True
            ),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(
                condition=models.Q(("restricted", True)),
                fields=["collection"],
                name="restricted_documents",
            ),
        ),
        migrations.AddField(
            model_name="boundarychange",
            name="page",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="boundary_changes",
                to="archive.page",
            ),
        ),
        migrations.AddField(
            model_name="boundarychange",
            name="replaced_documents",
            field=models.ManyToManyField(related_name="+", to="archive.document"),
        ),
        migrations.AddField(
            model_name="flagchange",
            name="document",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="flag_changes",
                to="archive.document",
            ),
        ),
        migrations.AddField(
            model_name="flagchange",
            name="previous_flagged_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="pagerestriction",
            name="collection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="restrictions",
                to="archive.collection",
            ),
        ),
        migrations.AddIndex(
            model_name="pagerestriction",
            index=models.Index(
                fields=["sha256", "page_number"], name="archive_pag_sha256_2dde62_idx"
            ),
        ),
        migrations.RunPython(restrict_pages, migrations.RunPython.noop),
    ]
