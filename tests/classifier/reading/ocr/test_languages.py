"""Language codes and names, and the directory of their models."""

import os
import shutil

import pytest

from classifier.errors import SetupError
from classifier.reading.ocr.languages import (
    find_language_code,
    find_tessdata_directory,
    is_latin,
    require_languages,
)


@pytest.fixture
def replace_tesseract(monkeypatch, tmp_path):
    def replace_tesseract(script):
        (tmp_path / "tesseract").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "tesseract").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    return replace_tesseract


@pytest.mark.parametrize(
    ("query", "expected_code"),
    [
        ("German", "deu"),
        ("nl", "nld"),
        ("Czech", "ces"),
        ("greek", "ell"),
        ("French", "fra"),
        ("Chinese", "chi_sim"),
        ("srp_latn", "srp_latn"),
        ("Persian", "fas"),
        ("Elvish", None),
        ("../eng", None),
    ],
)
def test_find_language_code_accepts_names_and_codes(query, expected_code):
    assert find_language_code(query) == expected_code


@pytest.mark.parametrize(
    ("code", "expected"),
    [("eng", True), ("deu", True), ("rus", False), ("chi_sim", False), ("frk", False)],
)
def test_is_latin_excludes_other_scripts_and_fraktur(code, expected):
    assert is_latin(code) == expected


def test_tessdata_directory_is_found_with_tesseract_4(replace_tesseract):
    expected_directory = find_tessdata_directory()
    # Version 4 prints "List of available languages (2):", without the directory.
    replace_tesseract(f"""'{shutil.which("tesseract")}' "$@" | sed 's/ in ".*"//'""")
    assert find_tessdata_directory() == expected_directory
    assert (expected_directory / "eng.traineddata").exists()


def test_broken_tesseract_is_reported_with_its_output(replace_tesseract):
    replace_tesseract("echo 'liblept.so.5: cannot open shared object file' >&2; exit 127")
    with pytest.raises(SetupError, match="liblept"):
        find_tessdata_directory()


def test_missing_language_in_docker_names_the_setting(monkeypatch):
    monkeypatch.setenv("PIGEONHOLE_IMAGE_LANGUAGES", "")
    with pytest.raises(SetupError, match="Add qqq to PIGEONHOLE_IMAGE_LANGUAGES"):
        require_languages(["eng", "qqq"])
