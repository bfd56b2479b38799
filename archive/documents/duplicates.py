"""Finds the duplicate documents of a collection."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from archive.documents.loader import load_documents
from archive.models import Collection
from classifier.duplicates import find_duplicate_candidates, find_duplicate_groups


@dataclass(frozen=True)
class DuplicateGroup:
    """The ids of two or more documents that are duplicates of each other."""

    documents: list[int]
    disagree: bool
    """Whether they are confirmed as different types."""


def find_duplicates(collection: Collection) -> list[DuplicateGroup]:
    """Group the visible, processed duplicates. Groups with conflicting types come first."""
    documents = collection.visible_documents.filter(is_processed=True).in_original_order()
    rows: list[Any] = list(
        documents.values_list("pk", "fingerprint", "text_hash", "confirmed_type", named=True)
    )
    # The stored hashes select the candidates, so that only their text has to be loaded.
    candidate_indices = find_duplicate_candidates(
        [bytes(row.fingerprint) for row in rows], [row.text_hash for row in rows]
    )
    confirmed_types = {rows[index].pk: rows[index].confirmed_type for index in candidate_indices}
    group_labels = find_duplicate_groups(load_documents(confirmed_types, embeddings=False))
    ids_by_label = defaultdict(list)
    for document_id, label in zip(confirmed_types, group_labels, strict=True):
        ids_by_label[label].append(document_id)
    groups = [
        DuplicateGroup(ids, disagree=len({confirmed_types[pk] for pk in ids} - {None}) > 1)
        for ids in ids_by_label.values()
        if len(ids) > 1
    ]
    return sorted(groups, key=lambda group: not group.disagree)
