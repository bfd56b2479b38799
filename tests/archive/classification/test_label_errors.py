"""The list of suspected label errors."""

from django.urls import reverse

from archive.classification.label_errors import find_label_errors
from archive.review import decisions


def test_label_error_is_listed_until_checked(collection, add_documents, train_model, client, user):
    mislabeled, *_ = add_documents(24, confirmed=True)
    invoice = collection.types.get(normalized_name="invoice")
    decisions.confirm_type(document=mislabeled, doc_type=invoice, by=user)
    train_model()
    [label_error] = find_label_errors(collection)
    assert (label_error.document, label_error.predicted_type.name) == (mislabeled, "letter")

    client.force_login(user)
    url = reverse("check-labels", args=[collection.uuid])
    assert "Change to letter" in client.get(url).text
    client.post(url, {"document": mislabeled.uuid, "type": invoice.uuid})
    train_model()
    assert find_label_errors(collection) == []
