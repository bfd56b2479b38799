"""Fixtures for the tests of `archive.search`."""

import pytest

from archive.search.filters import DocumentQuery


@pytest.fixture
def find_paths(collection):
    """Return a function that lists the scan paths of the documents that match its filters."""

    def find_paths(**filters):
        return [document.scan.path for document in DocumentQuery(collection, filters).document_set]

    return find_paths
