"""Compares the rows of an imported sheet with the records of earlier exports."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.models import Decision, Document, DocumentType, ExportedRow, User
from archive.models.documents import Status
from archive.names import normalize_name
from archive.review.label_import.parser import SheetRow

MODEL_STATUSES = (Status.SUGGESTED, Status.ACCEPTED)


def load_exported_rows(document_ids: Iterable[int]) -> dict[int, list[ExportedRow]]:
    """Return the records of each document, by its primary key."""
    records = defaultdict(list)
    for record in ExportedRow.objects.filter(document__in=document_ids):
        records[record.document_id].append(record)
    return records


@dataclass
class RowComparison:
    """Compares one row with the recorded exports of its document.

    A row does not name its export, so `decided_by` and `model_version` narrow down the records.
    """

    row: SheetRow
    document: Document
    records: list[ExportedRow]
    current_types: Mapping[str, DocumentType]
    """By type UUID, with merged types resolved to their targets."""

    def find_origins(self) -> list[ExportedRow]:
        """Return the records that agree with the row in the cells that users do not edit."""
        return [
            record
            for record in self.records
            if self.row.decided_by in (None, record.decided_by)
            and self.row.model_version in (None, record.model_version)
        ]

    def is_unedited(self) -> bool:
        """Return whether the row is as exported. Raise `InvalidRequestError` if undecidable."""
        if not self.records and self.row.status in MODEL_STATUSES:
            raise InvalidRequestError(
                _(
                    "is a suggestion from another collection's export. To take it, change its "
                    "status to “confirmed”."
                )
            )
        origins = self.find_origins()
        match = next(filter(self._has_same_label, origins or self.records), None)
        if not match:
            return False
        if self._is_ambiguous(match, origins):
            raise InvalidRequestError(
                _(
                    "says “{type}”, as an earlier export may have, so it cannot be told whether "
                    "it was edited. Nothing was changed. To apply it, empty its “status” cell."
                ).format(type=self.row.type)
            )
        return True

    def check_conflict(self, by: User | None) -> None:
        """Raise `InvalidRequestError` if a later decision, other than `by`'s import, exists."""
        decision = self.document.decision
        confirmed_type = self.document.confirmed_type
        if not self.records or not decision or not confirmed_type:
            return
        is_own_import = decision.route == Decision.Route.IMPORT and decision.by == by
        exported_types = map(self._get_confirmed_type, self.find_origins() or self.records)
        if not is_own_import and confirmed_type not in exported_types:
            raise InvalidRequestError(
                _(
                    "was confirmed as “{type}” by {decided_by} after the export. To replace that "
                    "decision, empty the row's “status” cell."
                ).format(type=confirmed_type, decided_by=self.document.decided_by)
            )

    def _has_same_label(self, record: ExportedRow) -> bool:
        statuses = (Status.CONFIRMED,) if record.is_confirmed else MODEL_STATUSES
        return self.row.status in statuses and normalize_name(record.type_name) == normalize_name(
            self.row.type
        )

    def _is_ambiguous(self, match: ExportedRow, origins: list[ExportedRow]) -> bool:
        """Return whether an edit could have produced the row too, and would change something."""
        doc_type = self._get_type(match)
        if doc_type and doc_type == self.document.confirmed_type:
            return False
        if not origins:
            return match.is_confirmed
        decision = self.document.decision
        if match.has_imported_edit and decision and decision.route == Decision.Route.IMPORT:
            return True
        return any(
            (record.is_confirmed, self._get_type(record)) != (match.is_confirmed, doc_type)
            for record in origins
            if record.type_name
        )

    def _get_type(self, record: ExportedRow) -> DocumentType | None:
        return self.current_types.get(str(record.type_uuid))

    def _get_confirmed_type(self, record: ExportedRow) -> DocumentType | None:
        return self._get_type(record) if record.is_confirmed else None
