"""Loading stored pages as the classifier's input."""

import pytest

from archive.documents import boundaries
from archive.documents.loader import load_documents, load_pages
from archive.models import PageContent
from classifier.encoders.registry import DEFAULT_ENCODER_ID, EncoderMismatchError

OTHER_PROVENANCE = {"embedding": "other/encoder@1"}


def get_page_texts(document_ids):
    return [[page.text for page in document.pages] for document in load_documents(document_ids)]


def test_load_documents_keeps_order_and_omits_blank_pages(add_document):
    add_document("1.png", page_text="front")
    joined = boundaries.join_to_previous(
        document=add_document("2.png", page_text="back", blank=True)
    )
    blank = add_document("3.png", page_text="speck", blank=True)
    assert get_page_texts([blank.pk, joined.pk]) == [["speck"], ["front"]]


def test_load_documents_returns_former_pages_of_superseded_document(add_document):
    add_document("1.png", page_text="first")
    second = add_document("2.png", page_text="second")
    boundaries.join_to_previous(document=second)
    assert get_page_texts([second.pk]) == [["second"]]


@pytest.mark.parametrize("provenance", [{"embedding": DEFAULT_ENCODER_ID}, {"embedding": ""}, {}])
def test_load_documents_accepts_current_encoder_in_one_query(
    add_document, django_assert_num_queries, provenance
):
    ids = [add_document(path).pk for path in ("1.png", "2.png")]
    PageContent.objects.update(provenance=provenance)
    with django_assert_num_queries(1):
        documents = load_documents(ids)
    assert [document.embedding.size for document in documents] == [64, 64]


def test_loader_rejects_embedding_of_another_encoder(add_document):
    first = add_document("1.png")
    second = add_document("2.png")
    page = second.pages.get()
    PageContent.objects.filter(page=page).update(provenance=OTHER_PROVENANCE)
    assert len(load_documents([first.pk])) == 1
    with pytest.raises(EncoderMismatchError, match="other/encoder@1"):
        load_documents([first.pk, second.pk])
    with pytest.raises(EncoderMismatchError, match="other/encoder@1"):
        load_pages([page.pk])

    boundaries.join_to_previous(document=second)
    with pytest.raises(EncoderMismatchError, match="other/encoder@1"):
        load_documents([second.pk])


def test_load_documents_ignores_encoder_without_embeddings(add_document):
    document = add_document("1.png", page_text="harbour")
    PageContent.objects.update(provenance=OTHER_PROVENANCE)
    [loaded] = load_documents([document.pk], embeddings=False)
    assert (loaded.text, loaded.pages[0].embedding.size) == ("harbour", 0)
