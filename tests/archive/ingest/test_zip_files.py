"""Validation and extraction of ZIP files."""

import struct
import zlib
from zipfile import ZIP_BZIP2, ZipInfo

import pytest

from archive.ingest import zip_files
from archive.models import Job
from tests.support.ingest import INVOICE, LETTER, get_states
from tests.support.scans import build_zip


def build_zip_with_raw_name(raw_name, unicode_path=None):
    """Return a ZIP file whose member has no UTF-8 flag, and optionally a Unicode Path field."""
    placeholder = "x" * len(raw_name)
    info = ZipInfo(placeholder)
    if unicode_path:
        data = struct.pack("<BI", 1, zlib.crc32(raw_name)) + unicode_path.encode()
        info.extra = struct.pack("<HH", 0x7075, len(data)) + data
    return build_zip({info: b""}).replace(placeholder.encode(), raw_name)


def build_nested_zip(depth):
    return build_zip({"a.zip": build_nested_zip(depth - 1)} if depth else {"a.png": LETTER})


def test_zip_is_ingested_like_directory(batch, receive_scan, upload_file):
    content = build_zip(
        {
            "box/letter/é.png": LETTER,
            "box/invoice/more.zip": build_zip({"b.png": INVOICE}),
            "__MACOSX/box/._x": b"x",
        }
    )
    upload_file("box.zip", content, uses_directory_labels=True)
    assert dict(batch.documents.values_list("scan__path", "confirmed_type__name")) == {
        "box.zip/box/letter/é.png": "letter",
        "box.zip/box/invoice/more.zip/b.png": "invoice",
    }
    states = sorted(state for _, state in get_states(batch))
    assert states == ["read", "read", "skipped", "unpacked", "unpacked"]
    receive_scan("box.zip", content, uses_directory_labels=True)
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("content", "languages", "expected_name"),
    [
        (build_zip({"手紙.tif": b""}), "eng", "手紙.tif"),
        (build_zip_with_raw_name("cafe\u0301.tif".encode()), "eng", "café.tif"),
        (build_zip_with_raw_name("Søren\\Müller.tif".encode("cp850")), "eng", "Søren/Müller.tif"),
        (build_zip_with_raw_name("письмо.tif".encode("cp866")), "eng+rus", "письмо.tif"),
        (build_zip_with_raw_name("表紙.tif".encode("cp932")), "jpn", "表紙.tif"),
        (build_zip_with_raw_name(b"??.tif", "αβ.tif"), "eng", "αβ.tif"),
        (build_zip_with_raw_name("é.tif".encode("cp437"), "é.tif"), "rus", "é.tif"),
    ],
    ids=["flagged", "macOS", "Windows", "Russian", "Japanese", "Info-ZIP", "Info-ZIP as cp437"],
)
def test_member_name_is_decoded(batch, upload_file, content, languages, expected_name):
    batch.collection.languages = languages
    batch.collection.save()
    upload_file("a.zip", content)
    assert f"a.zip/{expected_name}" in dict(get_states(batch))


UNACCEPTABLE_ZIPS = {
    "parent directory": (
        build_zip({"a.png": LETTER, "../b.png": LETTER}),
        "outside its own folder",
    ),
    "absolute path": (build_zip({"/etc/b.png": LETTER}), "outside its own folder"),
    "backslash": (build_zip({"a\\..\\..\\b.png": LETTER}), "outside its own folder"),
    "Unicode Path": (build_zip_with_raw_name(b"b.png", "../b.png"), "outside its own folder"),
    "bomb": (build_zip({"a.tif": bytes(2**22)}), "250 times"),
    "nested bombs": (
        build_zip({f"{index}.zip": build_zip({"a.tif": bytes(2**19)}) for index in range(9)}),
        "250 times",
    ),
    "nesting depth": (build_nested_zip(3), "deep"),
    "member count": (build_zip(dict.fromkeys(map(str, range(30)), b"")), "more than 20 files"),
    "bzip2": (build_zip({"a.png": LETTER}, ZIP_BZIP2), "unusual way"),
    "truncated": (build_zip({"a.png": LETTER})[:-30], "damaged"),
}


@pytest.mark.parametrize("case", UNACCEPTABLE_ZIPS)
def test_unacceptable_zip_is_refused_entirely(batch, upload_file, monkeypatch, case):
    content, expected_message = UNACCEPTABLE_ZIPS[case]
    monkeypatch.setattr(zip_files, "RATIO_EXEMPT_BYTES", 2**20)
    monkeypatch.setattr(zip_files, "MAX_MEMBERS", 20)
    scan = upload_file("a.zip", content)
    assert get_states(batch) == [("a.zip", "refused")]
    assert scan.error_code == "unreadable"
    assert expected_message in scan.error_message


def test_corrupt_member_is_reported_and_others_are_read(batch, upload_file):
    content = bytearray(build_zip({"a.png": LETTER, "b.png": INVOICE}))
    content[500] ^= 255
    scan = upload_file("a.zip", bytes(content))
    assert scan.error_code == "zip_member_failed"
    assert "“a.png” is damaged" in scan.error_message
    assert ("a.zip/b.png", "read") in get_states(batch)
