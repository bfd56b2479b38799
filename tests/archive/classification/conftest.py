"""Fixtures that add and confirm documents of all three types."""

from itertools import cycle, islice
from pathlib import PurePath

import pytest

from archive.review import decisions
from tests.support.scans import WORDS


@pytest.fixture
def add_documents(add_document):
    """Return a function that adds `count` documents named `<type>-<index>.png`, cycling types."""

    def add_documents(count, **options):
        return [
            add_document(f"{type_name}-{index}.png", type_name, **options)
            for index, type_name in enumerate(islice(cycle(WORDS), count))
        ]

    return add_documents


@pytest.fixture
def confirm_documents(user):
    """Return a function that confirms documents from `add_documents` as their true type."""

    def confirm_documents(documents):
        for document in documents:
            type_name, _ = PurePath(document.scan.path).stem.split("-")
            doc_type = document.collection.types.get(normalized_name=type_name)
            decisions.confirm_type(document=document, doc_type=doc_type, by=user)

    return confirm_documents
