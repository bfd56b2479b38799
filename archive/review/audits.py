"""Audits, which bound the error rate of a batch's auto-accepted documents by random sampling."""

from dataclasses import replace
from secrets import SystemRandom

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.jobs import outbox
from archive.models import Audit, AuditItem, Batch, Collection, Document, DocumentType, Prediction
from archive.models.base import require_not_none
from archive.models.documents import get_unanswered_audit_items
from archive.models.locks import lock_collection
from archive.search.document_sets import DocumentSet
from classifier.evaluation.audit import AuditRound
from classifier.evaluation.thresholds import MAX_TOLERANCE

State = Audit.State


@transaction.atomic
def set_tolerance(*, collection: Collection, percent: int) -> None:
    """Set the tolerated error rate in percent, where 0 disables auto-accept.

    An audit with a higher tolerance is withdrawn, unless it is met and its upper bound is also
    within `percent`.
    """
    if not 0 <= percent <= MAX_TOLERANCE:
        raise InvalidRequestError(
            _("The tolerated error must be between 0 and {limit}%.").format(limit=MAX_TOLERANCE)
        )
    lock_collection(collection)
    if percent == collection.tolerance:
        return
    is_stricter = percent < collection.tolerance
    collection.tolerance = percent
    collection.save(update_fields=["tolerance"])
    in_collection = Q(batch__collection=collection) | Q(batch__collection__trash_for=collection)
    looser_audits = Audit.objects.filter(in_collection, tolerance__gt=percent)
    for audit in looser_audits.filter(state__in=[State.OPEN, State.MET, State.NOT_SHOWN]):
        is_within_tolerance = percent > 0 and (audit.error_upper_bound or 0) <= percent / 100
        if audit.state != State.MET or not is_within_tolerance:
            _release_predictions(audit, State.WITHDRAWN)
    unaudited_predictions = Prediction.objects.filter(document__collection=collection, audit=None)
    unaudited_predictions.update(stale=True, accepted=False if is_stricter else F("accepted"))
    outbox.enqueue_prediction(collection=collection)


def get_unaudited_predictions(batch: Batch) -> QuerySet[Prediction]:
    """Return the auto-accepted predictions of unconfirmed documents that belong to no audit."""
    return Prediction.objects.filter(
        document__batch=batch, document__confirmed_type=None, accepted=True, audit=None
    )


def plan_next_round(batch: Batch, population: int) -> AuditRound:
    """Return the round with which a new audit of `population` documents in `batch` would start.

    The documents of an audit that is not met may be sampled again, so the alpha spending sequence
    restarts at round 1 only if all audits of the batch are met.
    """
    has_unmet_audit = batch.audits.exclude(state=State.MET).exists()
    round_number = _get_next_round_number(batch) if has_unmet_audit else 1
    return AuditRound(population, batch.collection.tolerance / 100, round_number)


def revoke_acceptances(predictions: QuerySet[Prediction]) -> None:
    """Clear `accepted` on `predictions`, and withdraw the audits that contain any of them.

    An upper bound holds for an audit's whole population, so it is invalid for a part of it.
    """
    for audit in Audit.objects.filter(pk__in=predictions.values("audit")):
        _release_predictions(audit, State.WITHDRAWN)
    predictions.update(accepted=False)


def withdraw_unfinished_audits(documents: QuerySet[Document]) -> None:
    """Withdraw the open and inconclusive audits that contain `documents`, which leave their batch.

    An audit that is met stays valid, because it describes its population as it was.
    """
    unfinished_audits = Audit.objects.filter(state__in=[State.OPEN, State.NOT_SHOWN])
    for audit in unfinished_audits.filter(items__document__in=documents).distinct():
        _release_predictions(audit, State.WITHDRAWN)


@transaction.atomic
def start_audit(*, batch: Batch) -> Audit:
    """Start an audit of the unaudited acceptances in `batch`.

    The population and the sample size are fixed before the draw. The whole population is shuffled
    once, so an enlarged sample is a longer prefix of the same order.
    """
    lock_collection(batch.collection)
    _require_no_open_audit(batch)
    acceptances = list(get_unaudited_predictions(batch).values_list("document", "doc_type"))
    if not acceptances:
        raise InvalidRequestError(
            _("This batch has no auto-accepted documents that await an audit.")
        )
    audit_round = plan_next_round(batch, len(acceptances))
    audit = batch.audits.create(
        tolerance=batch.collection.tolerance,
        round_number=audit_round.number,
        population=audit_round.population,
        sample_size=audit_round.compute_sample_size(),
    )
    SystemRandom().shuffle(acceptances)
    AuditItem.objects.bulk_create(
        AuditItem(
            audit=audit, document_id=document_id, accepted_type_id=type_id, sample_index=index
        )
        for index, (document_id, type_id) in enumerate(acceptances)
    )
    Prediction.objects.filter(document__audit_items__audit=audit).update(audit=audit)
    return audit


def get_unanswered_documents(audit: Audit) -> DocumentSet:
    """Return the sampled documents without an answer, or none if `audit` is not open."""
    unanswered_ids = get_unanswered_audit_items().filter(audit=audit).values("document")
    is_unanswered = Q(pk__in=unanswered_ids, document__audit_items__audit=audit)
    return (
        DocumentSet.for_all_collections()
        .filter_summaries(is_unanswered)
        .order_by("document__audit_items__sample_index")
    )


@transaction.atomic
def finish_audit(*, audit: Audit) -> None:
    """Count the errors in the fully answered sample, and store the upper bound and the outcome.

    Until this call, the auditor can undo an answer and has seen no result. A failed audit returns
    its documents to review.
    """
    _lock_and_require_state(audit, State.OPEN)
    # The lock keeps a concurrent answer or undo from changing what is being counted.
    new_items = list(
        audit.items.filter(sample_index__lt=audit.sample_size, is_error=None)
        .select_for_update(no_key=True)
        .order_by("pk")
        .prefetch_related("accepted_type", "answer__doc_type", "document")
    )
    if unanswered_count := get_unanswered_documents(audit).count():
        raise InvalidRequestError(
            _("{count:,} documents of the sample are still to be checked.").format(
                count=unanswered_count
            )
        )
    current_types = audit.batch.collection.get_current_types()
    for item in new_items:
        item.is_error = _is_error(item, current_types)
    AuditItem.objects.bulk_update(new_items, ["is_error"], batch_size=100)
    audit.error_count = audit.items.filter(is_error=True).count()
    audit.error_upper_bound = audit.current_round.compute_upper_bound(
        audit.error_count, audit.sample_size
    )
    audit.state = audit.current_round.decide_outcome(audit.error_count, audit.sample_size).value
    audit.save()
    if audit.state == State.FAILED:
        _return_to_review(audit, State.FAILED)


def get_error_items(audit: Audit) -> QuerySet[AuditItem]:
    """Return the errors stored with the result of `audit`, except for deleted documents."""
    errors = audit.items.filter(is_error=True, document__collection=audit.batch.collection_id)
    return errors.select_related("accepted_type", "document__scan").order_by("sample_index")


def plan_enlarged_round(audit: Audit) -> AuditRound:
    """Return the round that `enlarge_audit` would start, on the same population and tolerance."""
    return replace(audit.current_round, number=_get_next_round_number(audit.batch))


@transaction.atomic
def enlarge_audit(*, audit: Audit) -> None:
    """Reopen an inconclusive audit with a larger sample, keeping the errors found so far."""
    _lock_and_require_state(audit, State.NOT_SHOWN)
    _require_no_open_audit(audit.batch)
    audit_round = plan_enlarged_round(audit)
    audit.round_number = audit_round.number
    audit.sample_size = audit_round.compute_sample_size(audit.sample_size)
    audit.state = State.OPEN
    audit.error_count = None
    audit.error_upper_bound = None
    audit.save()


@transaction.atomic
def withdraw_audit(*, audit: Audit) -> None:
    """Abandon an open or inconclusive audit, and return its documents to review."""
    _lock_and_require_state(audit, State.OPEN, State.NOT_SHOWN)
    _return_to_review(audit, State.WITHDRAWN)


@transaction.atomic
def enable_auto_accept(*, batch: Batch) -> None:
    """Allow auto-accept in `batch` again, after a failed or withdrawn audit disabled it."""
    lock_collection(batch.collection)
    Batch.objects.filter(pk=batch.pk).update(auto_accept_enabled=True)
    Prediction.objects.filter(document__batch=batch, audit=None).update(stale=True)
    outbox.enqueue_prediction(collection=batch.collection)


def _is_error(item: AuditItem, current_types: dict[str, DocumentType]) -> bool:
    """Return whether the document was split or joined, or answered with another type."""
    if item.document.superseded_page_ids:
        return True
    answered_type = require_not_none(require_not_none(item.answer).doc_type)
    return current_types[str(answered_type.uuid)] != current_types[str(item.accepted_type.uuid)]


def _get_next_round_number(batch: Batch) -> int:
    return max(batch.audits.values_list("round_number", flat=True)) + 1


def _require_no_open_audit(batch: Batch) -> None:
    if batch.audits.filter(state=State.OPEN).exists():
        raise InvalidRequestError(_("This batch has an audit under way. Finish that first."))


def _lock_and_require_state(audit: Audit, *states: str) -> None:
    """Lock the collection, reload `audit`, and refuse unless its state is one of `states`."""
    lock_collection(audit.batch.collection)
    audit.refresh_from_db()
    if audit.state not in states:
        raise InvalidRequestError(
            _("That cannot be done now: this audit is {state}.").format(state=audit.state)
        )


def _return_to_review(audit: Audit, state: str) -> None:
    """End `audit` in `state`, revoke the batch's unaudited acceptances and disable auto-accept."""
    _release_predictions(audit, state)
    Batch.objects.filter(pk=audit.batch_id).update(auto_accept_enabled=False)
    get_unaudited_predictions(audit.batch).update(accepted=False)
    outbox.enqueue_prediction(collection=audit.batch.collection)


def _release_predictions(audit: Audit, state: str) -> None:
    """End `audit` in `state`, and detach its predictions as stale and no longer accepted."""
    audit.predictions.update(audit=None, accepted=False, stale=True)
    audit.state = state
    audit.save(update_fields=["state"])
