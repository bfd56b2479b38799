"""The shortcut keys of document types."""

from archive.models import DocumentType
from frontend.presenters.shortcuts import assign_keys


def test_assign_keys_is_unique_and_stable():
    names = ["memo", "map", "meeting minutes", "счёт", *(f"type {number}" for number in range(29))]
    types = [DocumentType(pk=pk, normalized_name=name) for pk, name in enumerate(names)]
    keys = assign_keys(types)
    assert [keys[pk] for pk in range(4)] == ["m", "a", "e", "b"]
    assert len(set(keys.values())) == len(keys) == 33
    assert assign_keys([*types, DocumentType(pk=99, normalized_name="one too many")]) == {}
    assert assign_keys(types[:3]).items() <= keys.items()
