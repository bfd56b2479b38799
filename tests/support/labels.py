"""Imports label sheets, and reads and sets the confirmed types that they change."""

import io

from archive.documents import collections
from archive.review import decisions
from archive.review.label_import.importer import import_labels


def import_sheet(collection, content, **options):
    """Import `content`, text or bytes, as the command line does."""
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return import_labels(collection=collection, file=file, by=None, **options)


def confirm_type(document, name, by=None):
    """Confirm `document` as the type `name`, creating the type if needed."""
    doc_type = collections.ensure_type(collection=document.collection, name=name)
    return decisions.confirm_type(document=document, doc_type=doc_type, by=by)


def get_labels(collection):
    """Return the confirmed type names by scan path."""
    return dict(collection.documents.confirmed().values_list("scan__path", "confirmed_type__name"))
