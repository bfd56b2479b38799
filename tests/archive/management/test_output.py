"""Atomic writing of a command's output."""

import pytest

from archive.errors import InvalidRequestError
from archive.management.output import open_output_directory, open_output_file


def test_output_file_replaces_previous_file_on_success_only(tmp_path):
    path = tmp_path / "export.csv"
    path.write_bytes(b"previous")

    def write_until_error():
        with open_output_file(path) as file:
            file.write(b"partial")
            raise OSError(28, "No space left on device")

    with pytest.raises(InvalidRequestError, match="No space left"):
        write_until_error()
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"previous")
    with open_output_file(path) as file:
        file.write(b"new")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"new")


def test_output_directory_must_be_empty(tmp_path):
    path = tmp_path / "export"
    with open_output_directory(path) as directory:
        (directory / "a.txt").write_text("first")
    with pytest.raises(InvalidRequestError, match="exists already"), open_output_directory(path):
        pass
    assert (path / "a.txt").read_text() == "first"
