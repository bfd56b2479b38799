"""Loads stored page content as the classifier's input, so that OCR and embedding run only once."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import batched
from typing import NamedTuple

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.db.models.fields.json import KT
from django.utils.translation import gettext as _
lazy import numpy as np

from archive import models
from archive.errors import InvalidRequestError
from classifier.documents import Document, Page
from classifier.duplicates import compute_text_hash
from classifier.encoders.registry import require_encoder

QUERY_BATCH_SIZE = 500


class _StoredPage(NamedTuple):
    page_id: int
    document_id: int
    is_blank: bool
    page: Page


def load_documents(document_ids: Iterable[int], *, embeddings: bool = True) -> list[Document]:
    """Load the classifier's input for each of `document_ids`, in the same order.

    Blank pages are omitted, except the first page of an entirely blank document. Raise
    `EncoderMismatchError` if an embedding comes from another encoder than the one in use. With
    `embeddings=False`, the embeddings are empty and nothing is checked.
    """
    ids = list(document_ids)
    pages_by_document: dict[int, list[_StoredPage]] = {document_id: [] for document_id in ids}
    for stored in _fetch_pages("page__document__in", ids, embeddings=embeddings):
        pages_by_document[stored.document_id].append(stored)
    documents = []
    for document_id in ids:
        if stored_pages := pages_by_document[document_id]:
            pages = [stored.page for stored in stored_pages if not stored.is_blank]
            documents.append(Document(tuple(pages or [stored_pages[0].page])))
        else:
            documents.append(_load_superseded_document(document_id, embeddings=embeddings))
    return documents


def load_pages(page_ids: list[int]) -> dict[int, Page]:
    """Load the classifier's input by page id, omitting pages that have no content yet.

    Raise `EncoderMismatchError` if an embedding comes from another encoder than the one in use.
    """
    stored_pages = _fetch_pages("page__in", page_ids, embeddings=True)
    return {stored.page_id: stored.page for stored in stored_pages}


def refresh_page_statistics(document_id: int, *, is_processed: bool) -> None:
    """Recompute the fields of a document that are derived from its pages.

    A document without any page content is stored as unprocessed, whatever `is_processed` says.
    """
    contents = models.PageContent.objects.filter(page__document=document_id)
    page_flags = list(contents.values_list("blank", "legible", "is_ocr_pending"))
    document = load_documents([document_id], embeddings=False)[0] if page_flags else None
    models.Document.objects.filter(pk=document_id).update(
        page_count=models.Page.objects.filter(document=document_id).count(),
        legible_pages=sum(
            is_legible and not is_pending for _, is_legible, is_pending in page_flags
        ),
        blank=all(is_blank for is_blank, _, _ in page_flags),
        fingerprint=document.pages[0].fingerprint if document else b"",
        text_hash=compute_text_hash(document.text) if document else None,
        is_processed=is_processed and document is not None,
    )


def require_current(documents: QuerySet[models.Document]) -> None:
    """Raise `InvalidRequestError` if a split or join has superseded one of `documents`."""
    if superseded := documents.filter(superseded_page_ids__isnull=False).first():
        raise InvalidRequestError(
            _("{location} has been split or joined since. Reload the page, and try again.").format(
                location=superseded.location
            )
        )


def _load_superseded_document(document_id: int, *, embeddings: bool) -> Document:
    """Load the former pages of a document that was split or joined after the caller chose it."""
    page_ids = models.Document.all_objects.get(pk=document_id).superseded_page_ids or []
    stored_pages = _fetch_pages("page__in", page_ids, embeddings=embeddings)
    pages = tuple(stored.page for stored in stored_pages)
    if not pages:
        raise LookupError(f"Document {document_id} has no page with stored content.")
    return Document(pages)


def _fetch_pages(lookup: str, ids: list[int], *, embeddings: bool) -> Iterator[_StoredPage]:
    """Yield the pages whose content matches `lookup=ids`, in original order within each query."""
    for id_batch in batched(ids, QUERY_BATCH_SIZE, strict=False):
        rows = (
            models.PageContent.objects.filter(**{lookup: id_batch})
            .order_by("page__scan__order_key", "page__scan_id", "page__number")
            .values_list(
                "page",
                "page__document",
                "blank",
                "text",
                "embedding",
                # The database extracts the id, which saves decoding a JSON object for every page.
                KT("provenance__embedding"),
                "fingerprint",
                "thumbnail",
            )
        )
        for page_id, document_id, is_blank, text, data, encoder_id, fingerprint, thumbnail in rows:
            embedding = np.frombuffer(data if embeddings else b"", np.float16)
            if embedding.size:
                require_encoder(encoder_id)
            page = Page(text, embedding, bytes(fingerprint), partial(_read_file, thumbnail))
            yield _StoredPage(page_id, document_id, is_blank, page)


def _read_file(name: str) -> bytes:
    with default_storage.open(name) as file:
        return bytes(file.read())
