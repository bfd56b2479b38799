"""Creates the schema of migration 0021 at once, for a new database or backup."""

import uuid
from importlib import import_module
from typing import Any

import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def create_fulltext_index(apps: Any, editor: Any) -> None:
    for statement in import_module("archive.migrations.0003_search").INDEX[
        editor.connection.vendor
    ]:
        editor.execute(statement, None)
    import_module("archive.migrations.0008_costly_terms").forwards(apps, editor)


class Migration(migrations.Migration):
    replaces = [
        ("archive", "0001_initial"),
        ("archive", "0002_describing_and_exports"),
        ("archive", "0003_search"),
        ("archive", "0004_members_and_bin"),
        ("archive", "0005_first_members"),
        ("archive", "0006_listings"),
        ("archive", "0007_listing_triggers"),
        ("archive", "0008_costly_terms"),
        ("archive", "0009_decision_collection"),
        ("archive", "0010_restricted_access"),
        ("archive", "0011_page_restrictions"),
        ("archive", "0012_export_items"),
        ("archive", "0013_exported_rows"),
        ("archive", "0014_aliases_and_password_links"),
        ("archive", "0015_audit_answers"),
        ("archive", "0016_archivesspace_version"),
        ("archive", "0017_superseded_scans"),
        ("archive", "0018_delete_exported_suggestion"),
        ("archive", "0019_standard_names"),
        ("archive", "0020_error_codes"),
        ("archive", "0021_field_descriptions"),
    ]

    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("first_page", models.PositiveIntegerField()),
                ("reference", models.TextField(blank=True)),
                ("title", models.TextField(blank=True)),
                (
                    "date",
                    models.CharField(
                        blank=True, help_text="See `dates.parse_date`.", max_length=30
                    ),
                ),
                ("replaced_at", models.DateTimeField(null=True)),
                (
                    "rejection_action",
                    models.UUIDField(db_index=True, help_text="The sheet's action.", null=True),
                ),
                ("restricted", models.BooleanField(default=False)),
                ("note", models.TextField(blank=True, help_text="Why it is flagged.")),
                (
                    "is_processed",
                    models.BooleanField(default=False, help_text="All its pages are finished."),
                ),
                (
                    "has_embedding",
                    models.BooleanField(
                        default=False, help_text="Its first page has been embedded."
                    ),
                ),
                ("blank", models.BooleanField(default=False)),
                ("page_count", models.PositiveIntegerField(default=1)),
                ("legible_pages", models.PositiveIntegerField(default=0)),
                (
                    "fingerprint",
                    models.BinaryField(default=b"", help_text="Of its first non-blank page."),
                ),
                (
                    "text_hash",
                    models.BigIntegerField(
                        help_text="See `duplicates.compute_text_hash`.", null=True
                    ),
                ),
                (
                    "superseded_page_ids",
                    models.JSONField(
                        help_text="Once it is split or joined: the pages that its decisions were about.",
                        null=True,
                    ),
                ),
                (
                    "has_manual_boundaries",
                    models.BooleanField(default=False, help_text="A person split or joined it."),
                ),
                (
                    "cluster",
                    models.PositiveIntegerField(help_text="The number of its cluster.", null=True),
                ),
                ("cluster_rank", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="DocumentType",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=200)),
                ("normalized_name", models.TextField(help_text="See `names.normalize_name`.")),
                ("description", models.TextField(blank=True)),
                (
                    "retired",
                    models.BooleanField(default=False, help_text="Also set when it is merged."),
                ),
            ],
            options={
                "ordering": ("normalized_name",),
            },
        ),
        migrations.CreateModel(
            name="LoginAttempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("username", models.CharField(max_length=150)),
                ("address", models.CharField(max_length=50)),
                ("created", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("number", models.PositiveIntegerField()),
                ("finished", models.DateTimeField(db_index=True, null=True)),
                (
                    "error_code",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("unreadable", "The page could not be read"),
                            ("partly_read", "The page was read in part"),
                        ],
                        max_length=20,
                    ),
                ),
                ("error_message", models.TextField(blank=True)),
                (
                    "rotation",
                    models.PositiveSmallIntegerField(
                        help_text="Degrees clockwise, set by a person.", null=True
                    ),
                ),
                (
                    "starts_document",
                    models.BooleanField(
                        help_text="A person said whether a document starts here.", null=True
                    ),
                ),
                ("superseded_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ("scan__order_key", "scan_id", "number"),
            },
        ),
        migrations.CreateModel(
            name="TypeEmbedding",
            fields=[
                ("cache_key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("vector", models.BinaryField(help_text="float32")),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("pages", "Pages"),
                            ("training", "Training"),
                            ("networks", "Networks"),
                        ],
                        max_length=10,
                    ),
                ),
                ("host", models.TextField(blank=True)),
                (
                    "first",
                    models.BooleanField(
                        default=False, help_text="Other workers of its queue claim no jobs."
                    ),
                ),
                ("heartbeat", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                (
                    "first_name",
                    models.CharField(blank=True, max_length=150, verbose_name="first name"),
                ),
                (
                    "last_name",
                    models.CharField(blank=True, max_length=150, verbose_name="last name"),
                ),
                (
                    "email",
                    models.EmailField(blank=True, max_length=254, verbose_name="email address"),
                ),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="date joined"
                    ),
                ),
                (
                    "password_link_nonce",
                    models.UUIDField(
                        editable=False,
                        help_text="Replacing it invalidates every password link.",
                        null=True,
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=200)),
                ("normalized_name", models.TextField(help_text="See `names.normalize_name`.")),
                (
                    "split",
                    models.CharField(
                        choices=[
                            ("files", "Each file is one document"),
                            ("pages", "Each page is one document"),
                            ("auto", "Pigeonhole proposes where each document starts"),
                        ],
                        default="files",
                        max_length=10,
                    ),
                ),
                (
                    "auto_accept_enabled",
                    models.BooleanField(
                        default=True, help_text="Auto-accepting stops if an audit fails."
                    ),
                ),
                ("deleted_at", models.DateTimeField(null=True)),
                (
                    "is_purging",
                    models.BooleanField(default=False, help_text="It is being removed for good."),
                ),
                (
                    "source_batch",
                    models.ForeignKey(
                        help_text="For some files in the bin.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="archive.batch",
                    ),
                ),
            ],
            options={
                "ordering": ("pk",),
            },
        ),
        migrations.CreateModel(
            name="Audit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("met", "Met"),
                            ("not shown", "Not Shown"),
                            ("failed", "Failed"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("tolerance", models.PositiveSmallIntegerField(help_text="In percent.")),
                ("round_number", models.PositiveSmallIntegerField()),
                ("population", models.PositiveIntegerField()),
                ("sample_size", models.PositiveIntegerField()),
                ("error_count", models.PositiveIntegerField(null=True)),
                ("error_upper_bound", models.FloatField(null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audits",
                        to="archive.batch",
                    ),
                ),
            ],
            options={
                "ordering": ("-pk",),
            },
        ),
        migrations.CreateModel(
            name="BatchAlias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("normalized_name", models.TextField(help_text="See `names.normalize_name`.")),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="archive.batch",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=200)),
                ("normalized_name", models.TextField(help_text="See `names.normalize_name`.")),
                ("recipe", models.CharField(default="standard", max_length=500)),
                (
                    "ocr",
                    models.CharField(
                        choices=[
                            ("standard", "Standard: scaled to suit the page"),
                            ("paper", "As in Dauphinee et al.: 3,300 pixels, and slower"),
                        ],
                        default="standard",
                        max_length=10,
                    ),
                ),
                ("languages", models.TextField(default="eng", help_text="Such as `eng+deu`.")),
                (
                    "tolerance",
                    models.PositiveSmallIntegerField(
                        default=5, help_text="Tolerated error, in percent."
                    ),
                ),
                (
                    "is_sample",
                    models.BooleanField(default=False, help_text="Its scans are made up."),
                ),
                ("auto_retrain", models.BooleanField(default=True)),
                ("deleted_at", models.DateTimeField(null=True)),
                (
                    "is_purging",
                    models.BooleanField(default=False, help_text="It is being removed for good."),
                ),
                (
                    "trash_for",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="archive.collection",
                    ),
                ),
            ],
            options={
                "ordering": ("normalized_name",),
            },
        ),
        migrations.CreateModel(
            name="ClassificationRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("file", models.FileField(max_length=200, upload_to="")),
                ("result", models.JSONField(null=True)),
                ("error_message", models.TextField(blank=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="archive.collection",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="batch",
            name="collection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="batches",
                to="archive.collection",
            ),
        ),
        migrations.CreateModel(
            name="CollectionAlias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("normalized_name", models.TextField(help_text="See `names.normalize_name`.")),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="archive.collection",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "route",
                    models.CharField(
                        choices=[
                            ("queue", "Queue"),
                            ("import", "Import"),
                            ("bulk", "Bulk"),
                            ("audit", "Audit"),
                            ("check", "Check"),
                            ("undo", "Undo"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "action",
                    models.UUIDField(
                        db_index=True, help_text="Shared within a bulk change.", null=True
                    ),
                ),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        help_text="Its document's, so that a list need not go through the documents.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="archive.collection",
                    ),
                ),
                (
                    "replaces",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="archive.decision",
                    ),
                ),
            ],
            options={
                "ordering": ("pk",),
            },
        ),
        migrations.CreateModel(
            name="DocumentLease",
            fields=[
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="archive.document",
                    ),
                ),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="DocumentSummary",
            fields=[
                (
                    "stage",
                    models.SmallIntegerField(
                        choices=[(0, "Pending"), (1, "Embedded"), (2, "Processed")]
                    ),
                ),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("confirmed", "Confirmed"),
                            ("auto-accepted", "Auto-accepted"),
                            ("suggested", "Suggested"),
                            ("unsorted", "Unsorted"),
                        ]
                    ),
                ),
                ("flagged", models.BooleanField()),
                ("queued", models.BooleanField(help_text="It waits for review.")),
                (
                    "on_sheet",
                    models.BooleanField(
                        help_text="It waits, with a suggestion that nobody ruled out."
                    ),
                ),
                ("confidence", models.FloatField(null=True)),
                ("documents", models.IntegerField()),
                ("pages", models.IntegerField()),
                ("legible_pages", models.IntegerField()),
                (
                    "document",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="summary",
                        serialize=False,
                        to="archive.document",
                    ),
                ),
                ("order_key", models.BinaryField()),
                ("first_page", models.IntegerField()),
                (
                    "rank",
                    models.FloatField(
                        help_text="The review queue's sort key; random without a prediction."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="archive.document",
                    ),
                ),
                ("confidence", models.FloatField()),
                ("margin", models.FloatField(help_text="The lead over the second type.")),
                (
                    "rank",
                    models.FloatField(default=0, help_text="The sort key of the review queue."),
                ),
                (
                    "is_outlier",
                    models.BooleanField(
                        default=False, help_text="Unlike the type's known documents."
                    ),
                ),
                ("accepted", models.BooleanField(default=False)),
                ("threshold", models.FloatField(null=True)),
                (
                    "stale",
                    models.BooleanField(
                        default=False, help_text="Its text, types or tolerance changed."
                    ),
                ),
                ("scores", models.JSONField(help_text="A type's UUID to its probability.")),
            ],
        ),
        migrations.AddField(
            model_name="document",
            name="batch",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="documents",
                to="archive.batch",
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="collection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="documents",
                to="archive.collection",
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="decision",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="archive.decision",
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="flagged_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="document",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="decisions",
                to="archive.document",
            ),
        ),
        migrations.CreateModel(
            name="TypeTombstone",
            fields=[
                (
                    "doc_type",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="tombstone",
                        serialize=False,
                        to="archive.documenttype",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="documenttype",
            name="collection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="types",
                to="archive.collection",
            ),
        ),
        migrations.AddField(
            model_name="documenttype",
            name="merged_into",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="archive.documenttype",
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="confirmed_type",
            field=models.ForeignKey(
                help_text="The type of the decision in force.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="confirmed_documents",
                to="archive.documenttype",
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="rejected_type",
            field=models.ForeignKey(
                help_text="A person rejected this type on its contact sheet.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="archive.documenttype",
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="doc_type",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="archive.documenttype",
            ),
        ),
        migrations.AddField(
            model_name="collection",
            name="blank_type",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="archive.documenttype",
            ),
        ),
        migrations.CreateModel(
            name="AuditItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sample_index",
                    models.PositiveIntegerField(help_text="In a random order, drawn once."),
                ),
                (
                    "is_error",
                    models.BooleanField(
                        help_text="Stored with the audit's result, and never changed afterwards.",
                        null=True,
                    ),
                ),
                (
                    "audit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="archive.audit",
                    ),
                ),
                (
                    "answer",
                    models.ForeignKey(
                        help_text="The latest decision made blind in this audit, whether or not it is in force.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="archive.decision",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="audit_items",
                        to="archive.document",
                    ),
                ),
                (
                    "accepted_type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="archive.documenttype",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Export",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("format", models.CharField(max_length=20)),
                ("filters", models.JSONField(default=dict)),
                ("base_url", models.TextField(blank=True)),
                ("ead_id", models.TextField(blank=True)),
                (
                    "archivesspace_version",
                    models.CharField(
                        choices=[("4", "3.5 or 4"), ("5", "5")],
                        default="4",
                        help_text="Selects the columns of the links under `base_url`.",
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("total", models.PositiveIntegerField(default=0)),
                ("done", models.PositiveIntegerField(default=0)),
                ("seconds_left", models.FloatField(null=True)),
                (
                    "error_message",
                    models.TextField(blank=True, help_text="Why it failed, or what it left out."),
                ),
                ("file", models.FileField(blank=True, max_length=200, upload_to="")),
                ("size", models.BigIntegerField(default=0)),
                (
                    "has_items",
                    models.BooleanField(
                        default=False, help_text="If false, a finished export may contain any scan."
                    ),
                ),
                ("withdrawn_at", models.DateTimeField(null=True)),
                (
                    "withdrawal_reason",
                    models.CharField(
                        blank=True,
                        choices=[("binned", "Binned"), ("restricted", "Restricted")],
                        max_length=10,
                    ),
                ),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exports",
                        to="archive.collection",
                    ),
                ),
            ],
            options={
                "ordering": ("-pk",),
            },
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
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flag_changes",
                        to="archive.document",
                    ),
                ),
                (
                    "previous_flagged_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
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
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (1, "Read-only member"),
                            (2, "Reviewer"),
                            (3, "Archivist"),
                            (4, "Administrator"),
                        ]
                    ),
                ),
                (
                    "may_see_restricted",
                    models.BooleanField(
                        default=False,
                        help_text="For a read-only member. Every higher role sees them.",
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="archive.collection",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ("user__username",),
            },
        ),
        migrations.CreateModel(
            name="MetadataChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("field", models.CharField(max_length=20)),
                ("value", models.JSONField()),
                (
                    "action",
                    models.UUIDField(
                        db_index=True, help_text="Shared within a bulk change.", null=True
                    ),
                ),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="archive.document",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("number", models.PositiveIntegerField()),
                ("recipe", models.CharField(max_length=500)),
                ("imported", models.BooleanField(default=False)),
                ("automatic", models.BooleanField(default=False)),
                (
                    "training_snapshot",
                    models.JSONField(
                        default=dict, help_text="See `versions.take_training_snapshot`."
                    ),
                ),
                ("options", models.JSONField(default=dict)),
                (
                    "requires_confirmation",
                    models.BooleanField(
                        default=False, help_text="Ask before a long training starts."
                    ),
                ),
                (
                    "force_activation",
                    models.BooleanField(
                        default=False, help_text="Activate it even if it is clearly worse."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("asking", "Asking"),
                            ("training", "Training"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("expired", "Expired"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("step", models.TextField(blank=True, help_text="What the worker is doing.")),
                ("error_message", models.TextField(blank=True)),
                (
                    "report",
                    models.JSONField(
                        default=dict, help_text="A `classifier.evaluation.metrics.Report`."
                    ),
                ),
                ("file", models.FileField(blank=True, max_length=200, upload_to="")),
                (
                    "estimate",
                    models.FloatField(help_text="In seconds, from before it started.", null=True),
                ),
                ("seconds_left", models.FloatField(null=True)),
                (
                    "curves",
                    models.JSONField(
                        default=dict, help_text="Each network's loss and accuracy by epoch."
                    ),
                ),
                (
                    "types",
                    models.JSONField(default=list, help_text="UUIDs, in the order of the report."),
                ),
                (
                    "validation_predictions",
                    models.JSONField(
                        default=dict,
                        help_text="A document's id to the index in `types` of its out-of-fold prediction.",
                    ),
                ),
                (
                    "thresholds",
                    models.JSONField(default=list, help_text="By tolerated percentage."),
                ),
                (
                    "label_errors",
                    models.JSONField(
                        default=list,
                        help_text="Rows of decision id, predicted type and probability.",
                    ),
                ),
                (
                    "comparison",
                    models.JSONField(
                        default=dict, help_text="With the version in use at the time."
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="archive.collection",
                    ),
                ),
                (
                    "training_decisions",
                    models.ManyToManyField(related_name="+", to="archive.decision"),
                ),
            ],
            options={
                "ordering": ("-number",),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="DocumentCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "stage",
                    models.SmallIntegerField(
                        choices=[(0, "Pending"), (1, "Embedded"), (2, "Processed")]
                    ),
                ),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("confirmed", "Confirmed"),
                            ("auto-accepted", "Auto-accepted"),
                            ("suggested", "Suggested"),
                            ("unsorted", "Unsorted"),
                        ]
                    ),
                ),
                ("flagged", models.BooleanField()),
                ("queued", models.BooleanField(help_text="It waits for review.")),
                (
                    "on_sheet",
                    models.BooleanField(
                        help_text="It waits, with a suggestion that nobody ruled out."
                    ),
                ),
                ("confidence", models.FloatField(null=True)),
                ("documents", models.IntegerField()),
                ("pages", models.IntegerField()),
                ("legible_pages", models.IntegerField()),
                (
                    "age",
                    models.SmallIntegerField(
                        choices=[(0, "New"), (1, "Folding"), (2, "Folded")],
                        db_default=0,
                        db_index=True,
                    ),
                ),
                (
                    "audit",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="archive.audit",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="archive.batch",
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="archive.collection",
                    ),
                ),
                (
                    "doc_type",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="archive.documenttype",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="archive.modelversion",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="collection",
            name="active_version",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="archive.modelversion",
            ),
        ),
        migrations.CreateModel(
            name="PageContent",
            fields=[
                (
                    "page",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="content",
                        serialize=False,
                        to="archive.page",
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("words", models.JSONField(help_text="Rows in the order of `Word`'s fields.")),
                (
                    "rotation",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="Degrees clockwise. The words and images are of the turned page.",
                    ),
                ),
                (
                    "legible",
                    models.BooleanField(default=True, help_text="It is blank, or was read well."),
                ),
                ("embedding", models.BinaryField(help_text="float16")),
                ("fingerprint", models.BinaryField()),
                ("blank", models.BooleanField(default=False)),
                ("preview", models.FileField(max_length=200, upload_to="")),
                ("thumbnail", models.FileField(max_length=200, upload_to="")),
                (
                    "full_image",
                    models.FileField(
                        blank=True,
                        help_text="Made when someone zooms in.",
                        max_length=200,
                        upload_to="",
                    ),
                ),
                ("provenance", models.JSONField()),
                (
                    "is_ocr_pending",
                    models.BooleanField(default=False, help_text="The text is still to be read."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SearchEntry",
            fields=[
                (
                    "page",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="archive.page",
                    ),
                ),
                ("terms", models.TextField(help_text="See `fulltext.build_search_terms`.")),
                ("sketch", models.BinaryField(help_text="See `similarity.compute_sketch`.")),
            ],
        ),
        migrations.AddField(
            model_name="page",
            name="document",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="pages",
                to="archive.document",
            ),
        ),
        migrations.CreateModel(
            name="Explanation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("done", models.BooleanField(default=False)),
                (
                    "overlay",
                    models.BinaryField(default=b"", help_text="A PNG to stretch over the page."),
                ),
                (
                    "words",
                    models.JSONField(default=list, help_text="`Word`'s fields, and a `weight`."),
                ),
                ("error_message", models.TextField(blank=True)),
                (
                    "doc_type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="archive.documenttype",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="archive.modelversion",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="archive.page",
                    ),
                ),
            ],
        ),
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
                ("previous_starts_document", models.BooleanField(null=True)),
                (
                    "replaced_documents",
                    models.ManyToManyField(related_name="+", to="archive.document"),
                ),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="boundary_changes",
                        to="archive.page",
                    ),
                ),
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
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="restrictions",
                        to="archive.collection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("path", models.TextField()),
                ("order_key", models.BinaryField()),
                ("sha256", models.CharField(db_index=True, max_length=64)),
                ("size", models.BigIntegerField()),
                ("original", models.FileField(max_length=200, upload_to="")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("read", "Read"),
                            ("unpacked", "Unpacked"),
                            ("skipped", "Skipped"),
                            ("refused", "Refused"),
                            ("superseded", "Superseded"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                (
                    "error_code",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("unreadable", "The file could not be read"),
                            ("page_failed", "A page could not be read"),
                            ("zip_member_failed", "A file in the ZIP file could not be unpacked"),
                            ("invalid_bag", "Its bag is incomplete or invalid"),
                            ("replaced_in_bag", "Its bag lists another file under its path"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "error_message",
                    models.TextField(
                        blank=True, help_text="Continues a sentence that `path` starts."
                    ),
                ),
                ("verified", models.DateTimeField(null=True)),
                (
                    "fixity_error",
                    models.CharField(
                        blank=True,
                        choices=[("missing", "Missing"), ("changed", "Changed")],
                        max_length=10,
                    ),
                ),
                (
                    "uses_directory_labels",
                    models.BooleanField(
                        default=False, help_text="Folders' names were to be labels."
                    ),
                ),
                (
                    "modified",
                    models.BigIntegerField(
                        help_text="On the sender's disk, in milliseconds.", null=True
                    ),
                ),
                ("superseded_at", models.DateTimeField(null=True)),
                (
                    "restored_at",
                    models.DateTimeField(
                        help_text="When a person chose it over the other scans under its path.",
                        null=True,
                    ),
                ),
                (
                    "received_path",
                    models.TextField(
                        help_text="The path under which it arrived, if `path` has changed since.",
                        null=True,
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scans",
                        to="archive.batch",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        help_text="The type that came with the file, to confirm once it has documents.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="archive.documenttype",
                    ),
                ),
                (
                    "received_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ("batch_id", "order_key", "pk"),
            },
        ),
        migrations.AddField(
            model_name="page",
            name="scan",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="pages", to="archive.scan"
            ),
        ),
        migrations.CreateModel(
            name="ExportItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_marked_restricted", models.BooleanField(default=False)),
                (
                    "export",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="archive.export",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="archive.page",
                    ),
                ),
                (
                    "scan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="archive.scan",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="export",
            name="withdrawal_scan",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="archive.scan",
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="scan",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="documents",
                to="archive.scan",
            ),
        ),
        migrations.CreateModel(
            name="ScanCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "age",
                    models.SmallIntegerField(
                        choices=[(0, "New"), (1, "Folding"), (2, "Folded")],
                        db_default=0,
                        db_index=True,
                    ),
                ),
                ("state", models.TextField()),
                ("has_error", models.BooleanField()),
                ("files", models.IntegerField()),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="archive.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("pages", "Pages"),
                            ("training", "Training"),
                            ("networks", "Networks"),
                        ],
                        default="pages",
                        max_length=10,
                    ),
                ),
                (
                    "kind",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "Explain"),
                            (2, "Turn"),
                            (4, "Enlarge"),
                            (6, "Classify"),
                            (10, "Train"),
                            (15, "Purge"),
                            (20, "Score"),
                            (23, "Export"),
                            (26, "Verify"),
                            (28, "Glance"),
                            (30, "Open"),
                            (40, "Read"),
                            (50, "Split"),
                            (60, "Group"),
                            (70, "Check"),
                        ]
                    ),
                ),
                (
                    "due",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        help_text="Until then, other jobs go first.",
                    ),
                ),
                ("claimed", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "kills",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="By a person, or for memory."
                    ),
                ),
                ("error", models.TextField(blank=True, help_text="Why the last attempt failed.")),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="archive.batch",
                    ),
                ),
                (
                    "classification_request",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="archive.classificationrequest",
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="archive.collection",
                    ),
                ),
                (
                    "explanation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="archive.explanation",
                    ),
                ),
                (
                    "export",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="archive.export",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="archive.modelversion",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="archive.page",
                    ),
                ),
                (
                    "scan",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="archive.scan",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="jobs",
                        to="archive.worker",
                    ),
                ),
            ],
            options={
                "ordering": ("kind", "pk"),
            },
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.UniqueConstraint(
                fields=("collection", "normalized_name"), name="one_batch_per_name"
            ),
        ),
        migrations.AddField(
            model_name="documentlease",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="documentsummary",
            name="audit",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="archive.audit",
            ),
        ),
        migrations.AddField(
            model_name="documentsummary",
            name="batch",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="archive.batch",
            ),
        ),
        migrations.AddField(
            model_name="documentsummary",
            name="collection",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="archive.collection",
            ),
        ),
        migrations.AddField(
            model_name="documentsummary",
            name="doc_type",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="archive.documenttype",
            ),
        ),
        migrations.AddField(
            model_name="documentsummary",
            name="scan",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="archive.scan",
            ),
        ),
        migrations.AddField(
            model_name="documentsummary",
            name="version",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="archive.modelversion",
            ),
        ),
        migrations.AddField(
            model_name="prediction",
            name="audit",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="predictions",
                to="archive.audit",
            ),
        ),
        migrations.AddField(
            model_name="prediction",
            name="doc_type",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="archive.documenttype",
            ),
        ),
        migrations.AddField(
            model_name="prediction",
            name="version",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="archive.modelversion",
            ),
        ),
        migrations.AddConstraint(
            model_name="documenttype",
            constraint=models.UniqueConstraint(
                fields=("collection", "normalized_name"), name="one_type_per_name"
            ),
        ),
        migrations.AddIndex(
            model_name="audititem",
            index=models.Index(
                fields=["audit", "sample_index"], name="archive_aud_audit_i_de524e_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="exportedrow",
            constraint=models.UniqueConstraint(
                fields=(
                    "document",
                    "is_confirmed",
                    "type_name",
                    "decided_by",
                    "model_version",
                    "is_inferred",
                ),
                name="one_row_per_exported_state",
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("collection", "user"), name="one_role"),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                fields=("collection", "number"), name="one_version_per_number"
            ),
        ),
        migrations.AddIndex(
            model_name="documentcount",
            index=models.Index(fields=["collection"], name="archive_doc_collect_893cc0_idx"),
        ),
        migrations.AddIndex(
            model_name="documentcount",
            index=models.Index(fields=["batch"], name="archive_doc_batch_i_317526_idx"),
        ),
        migrations.AddConstraint(
            model_name="collection",
            constraint=models.UniqueConstraint(
                fields=("normalized_name",), name="one_collection_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="explanation",
            constraint=models.UniqueConstraint(
                fields=("page", "version", "doc_type"), name="explained_once"
            ),
        ),
        migrations.AddIndex(
            model_name="pagerestriction",
            index=models.Index(
                fields=["sha256", "page_number"], name="archive_pag_sha256_2dde62_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(
                fields=["batch", "order_key"], name="archive_sca_batch_i_02942f_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(fields=["batch", "state"], name="archive_sca_batch_i_1659a8_idx"),
        ),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(
                condition=models.Q(("fixity_error", ""), _negated=True),
                fields=["batch"],
                name="corrupt_scans",
            ),
        ),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(
                condition=models.Q(("error_code", ""), _negated=True),
                fields=["batch"],
                name="failed_scans",
            ),
        ),
        migrations.AddConstraint(
            model_name="scan",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("error_code", ""), ("error_message", "")),
                    models.Q(
                        models.Q(("error_code", ""), _negated=True),
                        models.Q(("error_message", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="scan_error_has_code",
            ),
        ),
        migrations.AddConstraint(
            model_name="page",
            constraint=models.UniqueConstraint(
                fields=("scan", "number"), name="one_page_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="page",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("error_code", ""), ("error_message", "")),
                    models.Q(
                        models.Q(("error_code", ""), _negated=True),
                        models.Q(("error_message", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="page_error_has_code",
            ),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(
                condition=models.Q(("cluster__isnull", False)),
                fields=["collection", "cluster", "cluster_rank"],
                name="clustered_documents",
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
        migrations.AddIndex(
            model_name="scancount",
            index=models.Index(fields=["batch"], name="archive_sca_batch_i_5e9f68_idx"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                fields=["queue", "worker", "kind", "id"], name="archive_job_queue_0fecfb_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                fields=["batch", "kind", "id"], name="archive_job_batch_i_c07b9e_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                fields=["collection", "kind", "id"], name="archive_job_collect_938535_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="documentsummary",
            index=models.Index(
                fields=["collection", "batch", "order_key", "scan", "first_page", "document"],
                name="in_original_order",
            ),
        ),
        migrations.AddIndex(
            model_name="documentsummary",
            index=models.Index(fields=["collection", "status", "doc_type"], name="by_status"),
        ),
        migrations.AddIndex(
            model_name="documentsummary",
            index=models.Index(
                condition=models.Q(("queued", True)),
                fields=["collection", "rank", "document"],
                name="review_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="documentsummary",
            index=models.Index(
                condition=models.Q(("on_sheet", True)),
                fields=["collection", "doc_type", "-confidence", "document"],
                name="contact_sheets",
            ),
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(
                condition=models.Q(("stale", True)), fields=["document"], name="stale"
            ),
        ),
        migrations.RunPython(create_fulltext_index),
    ]
