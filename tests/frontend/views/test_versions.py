"""The model page."""

import re
from html import unescape

from django.urls import reverse

from archive.review import decisions


def test_model_page_shows_confusion_matrix(staff_client, trained_collection):
    rows = staff_client.get(reverse("model", args=[trained_collection.uuid])).context["type_rows"]
    assert [row["name"] for row in rows] == ["invoice", "letter", "minutes"]
    counts = [[cell["count"] for cell in row["cells"]] for row in rows]
    assert counts == [[3, 0, 0], [0, 3, 0], [0, 0, 3]]


def test_confusion_matrix_cell_links_to_its_documents(
    staff_client, user, trained_collection, add_document, train_model
):
    letter = trained_collection.types.get(name="letter")
    decisions.confirm_type(document=add_document("error.png", "invoice"), doc_type=letter, by=user)
    train_model()
    html = staff_client.get(reverse("model", args=[trained_collection.uuid])).text
    url = unescape(re.search(r'href="([^"]+)" title="letter, taken for invoice"', html)[1])
    documents = staff_client.get(url).context["page"]
    assert [document.scan.path for document in documents] == ["error.png"]
