"""Maintains the `SearchEntry` of each page."""

from archive.models import Document, Page, PageContent, SearchEntry
from archive.search.fulltext import build_search_terms
from archive.search.similarity import compute_sketch


def index_page(page: Page, content: PageContent) -> None:
    """Create or replace the search terms and the similarity sketch of `page`."""
    SearchEntry.objects.update_or_create(
        page=page,
        defaults={
            "terms": build_search_terms(content.text, *_get_metadata_texts(page)),
            "sketch": compute_sketch(content.text, bytes(content.embedding)),
        },
    )


def index_metadata(document: Document) -> None:
    """Reindex the first page of `document`, whose entry holds the reference and the title."""
    first_page = document.pages.select_related("content").first()
    if first_page and first_page.is_read:
        index_page(first_page, first_page.content)


def _get_metadata_texts(page: Page) -> list[str]:
    """Return the scan's path and, if `page` starts a document, its reference and title."""
    documents = Document.objects.filter(scan=page.scan_id, first_page=page.number)
    return [page.scan.path, *(documents.values_list("reference", "title").first() or ())]
