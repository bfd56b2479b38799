"""Small scans, bags and helpers for the tests of ingestion and rescans."""

import hashlib

import pytest

from archive.documents import restrictions
from archive.models import Document
from tests.support.scans import draw_page, encode_pages


def encode_small_scan(*kinds, image_format="PNG"):
    """Return a file with a page of each of `kinds`, too small for real OCR."""
    pages = [draw_page(kind).resize((300, 400)) for kind in kinds]
    return encode_pages(*pages, image_format=image_format)


LETTER, INVOICE, MINUTES = map(encode_small_scan, ("letter", "invoice", "minutes"))
TWO_PAGES = encode_small_scan("letter", "minutes", image_format="TIFF")
# The same files by their role in a rescan: the first upload, its replacement, and an unrelated one.
OLD, NEW, OTHER = LETTER, INVOICE, MINUTES


@pytest.fixture
def upload_file(receive_scan, run_jobs):
    """Return a function that ingests a file, runs all jobs and returns the refreshed scan."""

    def upload_file(path, content, **options):
        scan, _ = receive_scan(path, content, **options)
        run_jobs()
        scan.refresh_from_db()
        return scan

    return upload_file


def build_bag(payload, algorithm="md5"):
    """Return the files, by path, of a valid bag with the files in `payload`."""
    lines = [
        f"{hashlib.new(algorithm, content).hexdigest()}  data/{name}\r\n"
        for name, content in payload.items()
    ]
    return {
        "bagit.txt": b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",
        f"manifest-{algorithm}.txt": "".join(lines).encode(),
        **{f"data/{name}": content for name, content in payload.items()},
    }


def get_states(batch):
    """Return (path, state) for each scan of `batch`, in upload order."""
    return [(scan.path, scan.state) for scan in batch.scans.order_by("pk")]


def restrict_document(document):
    restrictions.set_restricted(
        collection=document.collection,
        documents=Document.objects.filter(pk=document.pk),
        restricted=True,
        by=None,
    )


def post_resolution(api, scan, resolution):
    """Resolve the path conflict of `scan` through the API, with "use" or "keep-both"."""
    batch = scan.batch
    url = f"/api/collections/{batch.collection.uuid}/batches/{batch.uuid}/resolve-paths/"
    response = api.post(url, {"scans": [scan.uuid], "resolution": resolution}, format="json")
    assert response.status_code == 200, response.content
