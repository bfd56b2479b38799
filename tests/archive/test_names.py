"""The handling of names and paths from scanners, file systems and spreadsheets."""

from hypothesis import given
from hypothesis import strategies as st

from archive.exports.escaping import escape_formula, unescape_formula
from archive.ingest.directories import find_files
from archive.names import clean_path, compute_order_key, normalize_name


@given(st.lists(st.integers(0, 10**12), unique=True))
def test_order_key_sorts_numbers_by_value(numbers):
    names = [f"box/scan{number}.tif" for number in sorted(numbers)]
    assert sorted(set(names), key=compute_order_key) == names


def test_order_key_groups_directories_and_sorts_insertions_after_base():
    paths = ["a/z.tif", "a b/1.tif", "p1.tif", "P1-2.tif", "p1a.tif", "p02.tif"]
    assert sorted(set(paths), key=compute_order_key) == paths


def test_normalize_name_ignores_case_spacing_and_unicode_form():
    assert normalize_name(" Re\u0301sume\u0301_Form ") == normalize_name("résumé  form")


def test_clean_path_escapes_invalid_utf8():
    assert clean_path("./caf\udce9.tif").encode() == rb"caf\udce9.tif"


@given(st.text("'=+-@\ta1"))
def test_escape_formula_neutralizes_and_round_trips(text):
    assert not escape_formula(text).startswith(tuple("=+-@\t"))
    assert unescape_formula(escape_formula(text)) == text


def test_find_files_labels_by_top_directory_and_skips_symlink_cycles(tmp_path):
    (tmp_path / "letter" / "1923").mkdir(parents=True)
    (tmp_path / "letter" / "1923" / "a.tif").touch()
    (tmp_path / "letter" / "up").symlink_to(tmp_path)
    (tmp_path / "loose.tif").touch()

    def get_labels_by_path(root):
        return {file.path: file.label for file in find_files(root, on_error=print)}

    assert get_labels_by_path(tmp_path) == {"letter/1923/a.tif": "letter", "loose.tif": ""}
    assert get_labels_by_path(tmp_path / "letter" / "1923") == {"a.tif": "1923"}
