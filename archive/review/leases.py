"""Leases documents to reviewers for a limited time, so that no two review the same one."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from archive.models import Collection, Document, DocumentLease, User
from archive.search.document_sets import DocumentSet

LEASE_DURATION = timedelta(minutes=10)
MAX_ATTEMPTS = 3


def exclude_leased(user: User, documents: DocumentSet) -> DocumentSet:
    """Exclude the documents on which someone other than `user` has an unexpired lease."""
    leases = DocumentLease.objects.filter(expires_at__gt=timezone.now()).exclude(user=user)
    return documents.exclude_summaries(Q(pk__in=leases.values("document")))


@transaction.atomic
def acquire_leases(
    *,
    collection: Collection,
    user: User,
    queue: DocumentSet,
    count: int,
    held: Sequence[UUID] = (),
) -> list[int]:
    """Lease the first `count` available documents of `queue` to `user`, and return their ids.

    The user's leases on the documents in `held` are renewed, and do not count. Their other leases
    in `collection` are released.
    """
    now = timezone.now()
    expires_at = now + LEASE_DURATION
    user_leases = DocumentLease.objects.filter(user=user, document__collection=collection)
    user_leases.exclude(document__uuid__in=held).delete()
    user_leases.update(expires_at=expires_at)
    held_ids = Document.objects.filter(uuid__in=held).values_list("pk", flat=True)
    leased_ids: list[int] = []
    for _attempt in range(MAX_ATTEMPTS):
        available = exclude_leased(user, queue).get_ids().exclude(pk__in=[*held_ids, *leased_ids])
        candidate_ids = list(available[: count - len(leased_ids)])
        candidate_leases = DocumentLease.objects.filter(pk__in=candidate_ids)
        candidate_leases.filter(expires_at__lte=now).delete()
        # The document is the primary key, so only one of two concurrent inserts succeeds.
        new_leases = (
            DocumentLease(document_id=document_id, user=user, expires_at=expires_at)
            for document_id in sorted(candidate_ids)
        )
        DocumentLease.objects.bulk_create(new_leases, ignore_conflicts=True)
        acquired_ids = set(candidate_leases.filter(user=user).values_list("pk", flat=True))
        leased_ids += [pk for pk in candidate_ids if pk in acquired_ids]
        if len(acquired_ids) == len(candidate_ids):
            break
    return leased_ids
