"""The title and type that an export may state about a document."""

from archive.models import Audit, Document


def get_display_title(document: Document) -> str:
    """Return the document's title or, without one, its file name and first page."""
    return document.title or document.location.rpartition("/")[2]


def get_settled_type_name(document: Document) -> str:
    """Return the confirmed type, or an auto-accepted one whose audit was met, or else ""."""
    if document.confirmed_type:
        return document.confirmed_type.name
    return document.prediction.doc_type.name if _get_passed_audit(document) else ""


def describe_type_provenance(document: Document) -> str:
    """Return a sentence on who settled the type.

    It never names a suggested type, which a reader would take for a settled one.
    """
    if document.decision and document.confirmed_type:
        return f"Type confirmed by {document.decided_by} on {document.decision.created:%Y-%m-%d}."
    if audit := _get_passed_audit(document):
        return f"Type assigned by Pigeonhole's model, and audited by sample. {audit.statement}."
    return "Type not reviewed yet."


def _get_passed_audit(document: Document) -> Audit | None:
    suggestion = document.suggestion
    if not suggestion or not suggestion.accepted:
        return None
    audit = suggestion.audit
    return audit if audit and audit.state == Audit.State.MET else None
