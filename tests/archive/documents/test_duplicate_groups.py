"""The order of a collection's groups of duplicates."""

from dataclasses import astuple

from archive.documents.duplicates import find_duplicates
from archive.documents.loader import refresh_page_statistics
from archive.models import PageContent


def test_find_duplicates_lists_conflicting_types_first(collection, add_document, api_client):
    type_names = ["letter", "letter", "letter", "invoice", "minutes"]
    document_ids = [
        add_document(f"{index}.png", type_name, confirmed=True).pk
        for index, type_name in enumerate(type_names)
    ]
    consistent_ids = document_ids[:2]
    conflicting_ids = document_ids[2:4]
    for pair, text in ((consistent_ids, "one " * 20), (conflicting_ids, "two " * 20)):
        PageContent.objects.filter(page__document__in=pair).update(text=text)
        for pk in pair:
            refresh_page_statistics(pk, is_processed=True)

    groups = [astuple(group) for group in find_duplicates(collection)]
    assert groups == [(conflicting_ids, True), (consistent_ids, False)]
    response = api_client.get(f"/api/collections/{collection.uuid}/documents/duplicates/")
    first_group, _ = response.json()["results"]
    assert [document["type"] for document in first_group["documents"]] == ["letter", "invoice"]
