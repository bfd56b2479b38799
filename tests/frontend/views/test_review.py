"""The fragments that the review page fetches."""

from django.urls import reverse

from archive.models import DocumentLease, User
from archive.review import leases
from archive.search.document_sets import DocumentSet


def test_leases_are_exclusive_until_they_expire(collection, add_document, user):
    for number in range(5):
        add_document(f"{number}.png")
    colleague = User.objects.create_user("kim")
    queue = DocumentSet.for_collection(collection).in_review_queue()

    def acquire_leases(reviewer, count):
        return leases.acquire_leases(collection=collection, user=reviewer, queue=queue, count=count)

    first_ids = acquire_leases(user, 3)
    second_ids = acquire_leases(colleague, 3)
    assert (len(first_ids), len(second_ids), len({*first_ids, *second_ids})) == (3, 2, 5)
    DocumentLease.objects.filter(user=user).update(expires_at=user.date_joined)
    assert len(acquire_leases(colleague, 9)) == 5


def test_review_cards_omit_held_documents(staff_client, collection, add_document):
    held_document = add_document("1.png")
    next_document = add_document("2.png")
    url = reverse("cards", args=[collection.uuid])
    cards = staff_client.post(url, {"held": held_document.uuid}).context["cards"]
    assert [card["document"] for card in cards] == [next_document]
    assert staff_client.post(url, {"held": "not a UUID"}).status_code == 400
