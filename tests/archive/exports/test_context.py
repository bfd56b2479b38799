"""The documents and options of an export."""

import pytest

from archive.documents import boundaries
from archive.errors import InvalidRequestError
from archive.exports.context import ExportContext, validate_export_options
from archive.exports.registry import FORMATS
from archive.review import types
from archive.search.filters import DocumentQuery


def test_context_yields_document_joined_during_export(collection, add_document, monkeypatch):
    monkeypatch.setattr("archive.exports.context.ROW_CHUNK_SIZE", 1)
    *_, last_document = (add_document(f"{number}.png") for number in range(3))
    documents = iter(ExportContext(DocumentQuery(collection, {}), FORMATS["csv"]))
    next(documents)
    joined_document = boundaries.join_to_previous(document=last_document)
    assert list(documents) == [joined_document]


def test_type_filter_follows_merge(collection, add_document, export_collection):
    add_document("letter.png", "letter", confirmed=True)
    add_document("unsorted.png")
    source = collection.types.get(normalized_name="letter")
    types.merge_type(doc_type=source, into=collection.types.get(normalized_name="minutes"))
    content = export_collection("csv", type=source.uuid)
    assert b"letter.png" in content
    assert b"unsorted.png" not in content


def test_options_require_http_base_url_only_if_format_does():
    assert validate_export_options("atom", "/srv/pdf/", "")["base_url"] == "/srv/pdf"
    with pytest.raises(InvalidRequestError, match=r"IIIF needs .* https://archive\.example/iiif"):
        validate_export_options("iiif", "/srv/pdf/", "")
