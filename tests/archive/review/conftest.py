"""Fixtures for the tests of `archive.review`."""

import pytest

from tests.support.audits import start_audit


@pytest.fixture
def audit(trained_collection, add_document):
    """An open audit with a sample of 13 out of 20. Two errors give the outcome `not shown`."""
    return start_audit(trained_collection, add_document, population=20)
