"""Adds `error_code` to scans and pages, and derives it from the stored messages."""

from typing import Any

from django.db import migrations, models
from django.db.models import Case, Exists, OuterRef, Q, Value, When

HAS_CONSISTENT_ERROR = Q(error_code="", error_message="") | (
    ~Q(error_code="") & ~Q(error_message="")
)
SCAN_CODES_BY_PREFIX = {
    "is in a bag that ": "invalid_bag",
    "is not the file that its bag lists.": "replaced_in_bag",
    "has files that could not be unpacked": "zip_member_failed",
}


def derive_error_codes(apps: Any, schema_editor: Any) -> None:
    """Set the code of each scan and page that has a message, including superseded ones."""
    alias = schema_editor.connection.alias
    scans = apps.get_model("archive", "Scan")._base_manager.using(alias)
    pages = apps.get_model("archive", "Page")._base_manager.using(alias)
    contents = apps.get_model("archive", "PageContent")._base_manager.using(alias)
    # One UPDATE per table: after a second update of a row, PostgreSQL has pending foreign key
    # triggers, and refuses to alter the table in the same transaction.
    scans.exclude(error_message="").update(
        error_code=Case(
            *(
                When(error_message__startswith=prefix, then=Value(code))
                for prefix, code in SCAN_CODES_BY_PREFIX.items()
            ),
            When(Exists(pages.filter(scan=OuterRef("pk"))), then=Value("page_failed")),
            default=Value("unreadable"),
        )
    )
    pages.exclude(error_message="").update(
        error_code=Case(
            When(error_message__startswith="failed again and again", then=Value("unreadable")),
            When(Exists(contents.filter(page=OuterRef("pk"))), then=Value("partly_read")),
            default=Value("unreadable"),
        )
    )


class Migration(migrations.Migration):
    dependencies = [("archive", "0019_standard_names")]

    operations = [
        migrations.RemoveIndex(model_name="scan", name="failed_scans"),
        migrations.AddField(
            model_name="scan",
            name="error_code",
            field=models.CharField(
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
        migrations.AddField(
            model_name="page",
            name="error_code",
            field=models.CharField(
                blank=True,
                choices=[
                    ("unreadable", "The page could not be read"),
                    ("partly_read", "The page was read in part"),
                ],
                max_length=20,
            ),
        ),
        migrations.RunPython(derive_error_codes, migrations.RunPython.noop),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(condition=~Q(error_code=""), fields=["batch"], name="failed_scans"),
        ),
        migrations.AddConstraint(
            model_name="scan",
            constraint=models.CheckConstraint(
                condition=HAS_CONSISTENT_ERROR, name="scan_error_has_code"
            ),
        ),
        migrations.AddConstraint(
            model_name="page",
            constraint=models.CheckConstraint(
                condition=HAS_CONSISTENT_ERROR, name="page_error_has_code"
            ),
        ),
    ]
