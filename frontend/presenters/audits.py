"""Builds the audit section of a batch's page."""

from typing import Any

from archive.models import Audit, Batch
from archive.review import audits

MAX_LISTED_ERRORS = 24


def build_audit_context(batch: Batch) -> dict[str, Any]:
    """Return the context of `partials/audits.html`: past audits, and the size of the next one."""
    unaudited_count = audits.get_unaudited_predictions(batch).count()
    sample_size = 0
    if unaudited_count:
        sample_size = audits.plan_next_round(batch, unaudited_count).compute_sample_size()
    return {
        "audits": [_build_audit_row(audit) for audit in batch.audits.all()],
        "unaudited_count": unaudited_count,
        "sample_size": sample_size,
        "has_open_audit": batch.audits.filter(state=Audit.State.OPEN).exists(),
    }


def _build_audit_row(audit: Audit) -> dict[str, Any]:
    error_items = list(audits.get_error_items(audit)[:MAX_LISTED_ERRORS])
    additional_count = 0
    if audit.state == Audit.State.NOT_SHOWN:
        enlarged_size = audits.plan_enlarged_round(audit).compute_sample_size(audit.sample_size)
        additional_count = enlarged_size - audit.sample_size
    return {
        "audit": audit,
        "unanswered_count": audits.get_unanswered_documents(audit).count(),
        "error_items": error_items,
        "unlisted_error_count": (audit.error_count or 0) - len(error_items),
        "additional_count": additional_count,
    }
