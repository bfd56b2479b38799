import io
from functools import cache
from uuid import uuid4

import pytest
from django.core.files.base import ContentFile
from hypothesis import settings
from rest_framework.test import APIClient

from archive.classification import versions
from archive.documents import collections
from archive.documents.loader import refresh_page_statistics
from archive.exports.context import ExportContext, validate_export_options
from archive.exports.packaging import write_file
from archive.exports.registry import FORMATS
from archive.ingest import scans
from archive.models import Document, Page, PageContent, Scan, User
from archive.names import compute_order_key
from archive.review import decisions
from archive.search import indexing
from archive.search.document_sets import DocumentSet
from archive.search.filters import DocumentQuery
from tests.support.jobs import run_pending_jobs
from tests.support.scans import WORDS, embed_fake_labels, make_page

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@cache
def render_thumbnail(kind):
    return make_page(kind, 0).thumbnail()


def list_review_queue(collection):
    return DocumentSet.for_collection(collection).in_review_queue()[:]


@pytest.fixture(autouse=True)
def stub_label_embeddings(request, monkeypatch):
    """Match the synthetic page embeddings, unless the test requests `real_label_embeddings`."""
    if "real_label_embeddings" not in request.fixturenames:
        monkeypatch.setattr("classifier.encoders.label_embedding.embed_labels", embed_fake_labels)


@pytest.fixture
def real_label_embeddings():
    pass


@pytest.fixture
def disable_auto_retrain(monkeypatch):
    """Train only when the test requests it."""
    monkeypatch.setattr(
        "archive.classification.retraining.is_retraining_due", lambda collection: False
    )


@pytest.fixture
def user(db):
    return User.objects.create_user("archivist", password="a long password", is_staff=True)


@pytest.fixture
def api_client(user):
    client = APIClient()
    client.force_authenticate(user)
    return client


@pytest.fixture
def collection(db):
    collection = collections.ensure_collection(name="Town archive")
    collections.add_types(collection=collection, names=WORDS)
    collection.jobs.all().delete()
    return collection


@pytest.fixture
def batch(collection):
    return collections.ensure_batch(collection=collection, name="box 1")


@pytest.fixture
def run_jobs(db):
    """Return a function that runs all pending jobs in this process."""
    return run_pending_jobs


@pytest.fixture
def receive_scan(batch):
    def receive_scan(path, content, **options):
        return scans.ingest_scan(
            **{"batch": batch, **options}, path=path, file=ContentFile(content)
        )

    return receive_scan


@pytest.fixture
def export_collection(collection):
    def export_collection(name, **filters):
        file = io.BytesIO()
        write_file(
            ExportContext(
                DocumentQuery(collection, filters),
                FORMATS[name],
                **validate_export_options(name, "", "town"),
            ),
            file,
        )
        return file.getvalue()

    return export_collection


@pytest.fixture
def add_document(batch):
    """Return a function that stores a processed document without running OCR."""

    def add_document(
        path, kind="letter", *, batch=batch, confirmed=False, blank=False, page_text="", **options
    ):
        synthetic_page = make_page(kind, Scan.objects.count(), **options)
        scan = batch.scans.create(
            path=path,
            order_key=compute_order_key(path),
            sha256=uuid4().hex * 2,
            size=1,
            state="read",
        )
        document = Document.objects.create(
            collection=batch.collection,
            batch=batch,
            scan=scan,
            first_page=1,
        )
        page = Page.objects.create(scan=scan, number=1, document=document, finished=scan.created)
        content = PageContent(
            page=page,
            text=page_text or synthetic_page.text,
            words=[],
            embedding=synthetic_page.embedding.tobytes(),
            fingerprint=synthetic_page.fingerprint,
            provenance={},
            blank=blank,
        )
        content.thumbnail.save(f"{page.uuid}.webp", ContentFile(render_thumbnail(kind)), save=False)
        content.preview = content.thumbnail.name
        content.save()
        indexing.index_page(page, content)
        refresh_page_statistics(document.pk, is_processed=True)
        document.refresh_from_db()
        if confirmed:
            doc_type = batch.collection.types.get(normalized_name=kind)
            decisions.confirm_type(document=document, doc_type=doc_type, by=None)
        return document

    return add_document


@pytest.fixture
def train_model(collection, run_jobs, disable_auto_retrain):
    def train_model(**options):
        version = versions.request_training(collection=collection, **options)
        run_jobs()
        collection.refresh_from_db()
        version.refresh_from_db()
        return version

    return train_model


@pytest.fixture
def trained_collection(collection, add_document, train_model):
    """A collection with three confirmed documents of each type, and one suggested."""
    for kind in WORDS:
        for number in range(3):
            add_document(f"{kind}/{number}.png", kind, confirmed=True)
        add_document(f"new/{kind}.png", kind)
    train_model()
    return collection
