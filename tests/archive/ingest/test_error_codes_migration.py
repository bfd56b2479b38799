"""The migration that derives error codes from stored messages."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from archive.models import Page, PageContent

# Each case is a scan's message, its page if it has one, and the expected scan and page codes.
CASES = [
    ("", "with content", "", ""),
    ("is empty (0 bytes).", None, "unreadable", None),
    ("is in a bag that lacks data/a.png.", None, "invalid_bag", None),
    ("is not the file that its bag lists. The right one", None, "replaced_in_bag", None),
    ("has files that could not be unpacked, 1 in all.", None, "zip_member_failed", None),
    ("is damaged.", "without content", "page_failed", "unreadable"),
    ("has text that could not be read.", "with content", "page_failed", "partly_read"),
    ("failed again and again (timeout).", "with content", "page_failed", "unreadable"),
]


def test_migration_derives_codes_and_keeps_messages(batch):
    for message, page_kind, _, _ in CASES:
        # The current schema requires some code with each message.
        error = {"error_code": "placeholder" if message else "", "error_message": message}
        scan = batch.scans.create(size=1, **error)
        if page_kind:
            document = batch.documents.create(collection=batch.collection, scan=scan, first_page=1)
            page = Page.objects.create(scan=scan, number=1, document=document, **error)
            if page_kind == "with content":
                PageContent.objects.create(page=page, words=[], provenance={})

    migration = import_module("archive.migrations.0020_error_codes")
    migration.derive_error_codes(apps, SimpleNamespace(connection=connection))

    scans = batch.scans.order_by("pk")
    assert list(scans.values_list("error_message", "error_code", "pages__error_code")) == [
        (message, scan_code, page_code) for message, _, scan_code, page_code in CASES
    ]
