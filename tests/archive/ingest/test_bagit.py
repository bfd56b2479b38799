"""Validation of BagIt bags."""

import pytest

from archive.ingest.paths import sort_for_upload
from archive.search.counts import get_batch_progress
from tests.support.ingest import INVOICE, LETTER, build_bag, get_states
from tests.support.scans import SHARED, build_zip, needs_shared


@pytest.mark.parametrize("algorithm", ["md5", "sha256"])
def test_valid_bag_is_read_once_complete(batch, receive_scan, run_jobs, upload_file, algorithm):
    files = build_bag({"100%.png": LETTER, "b c.png": INVOICE}, algorithm)
    last_content = files.pop("data/b c.png")
    for path, content in (files | {"data/Thumbs.db": b"x"}).items():
        receive_scan(f"bag/{path}", content)
    run_jobs()
    assert "lacks data/b c.png" in batch.scans.get(path="bag/data/100%.png").error_message
    assert not batch.documents.exists()
    upload_file("bag/data/b c.png", last_content)
    assert sorted(state for _, state in get_states(batch)) == ["read"] * 2 + ["skipped"] * 3
    assert get_batch_progress(batch).problems == 0


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"data/a.png": INVOICE}, "fails its checksum for data/a.png"),
        ({"data/c.png": INVOICE}, "does not list data/c.png"),
        ({"manifest-md5.txt": b"nonsense"}, "no checksum and path"),
        ({"tagmanifest-md5.txt": b"00 bagit.txt"}, "fails its checksum for bagit.txt"),
    ],
)
def test_invalid_bag_is_refused_entirely(batch, upload_file, overrides, expected_message):
    files = build_bag({"a.png": LETTER, "b.png": INVOICE}) | overrides
    upload_file("a.zip", build_zip({f"bag/{path}": files[path] for path in reversed(files)}))
    scan = batch.scans.get(path="a.zip/bag/data/b.png")
    assert scan.error_code == "invalid_bag"
    assert expected_message in scan.error_message
    assert not batch.documents.exists()


def test_repaired_file_makes_bag_valid(batch, receive_scan, run_jobs, upload_file):
    for path, content in (build_bag({"a.png": LETTER}) | {"data/a.png": INVOICE}).items():
        receive_scan(path, content)
    run_jobs()
    upload_file("data/a.png", LETTER)
    assert batch.documents.get().scan.original.read() == LETTER


def test_bag_error_of_opened_scan_is_cleared_by_code_not_text(batch, upload_file):
    files = build_bag({"a.png": LETTER})
    scan = upload_file("data/a.png", LETTER)
    upload_file("bagit.txt", files["bagit.txt"])
    scan.refresh_from_db()
    assert (scan.state, scan.error_code) == ("read", "invalid_bag")
    batch.scans.filter(pk=scan.pk).update(error_message="has a reworded message.")
    upload_file("manifest-md5.txt", files["manifest-md5.txt"])
    scan.refresh_from_db()
    assert (scan.state, scan.error_code, scan.error_message) == ("read", "", "")


@needs_shared
def test_corrupt_bag_of_conformance_suite_is_refused(batch, receive_scan, run_jobs):
    root = SHARED / "awkward" / "corrupt-data-file"
    paths = [str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()]
    for path in sort_for_upload(paths):
        receive_scan(path, (root / path).read_bytes())
    run_jobs()
    declaration = batch.scans.get(path="bagit.txt")
    assert "fails its checksum for data/bare-filename" in declaration.error_message
