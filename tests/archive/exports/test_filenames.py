"""File names inside an export."""

from hypothesis import given
from hypothesis import strategies as st

from archive.exports.filenames import sanitize_filename


@given(
    st.text(st.characters(exclude_categories=["Cs"]), min_size=1),
    st.sampled_from(["", "x" * 300, ".."]),
)
def test_sanitize_filename_returns_safe_distinct_name(name, suffix):
    safe_name = sanitize_filename(name + suffix)
    assert not set(safe_name) & set('/\\:*?"<>|\0\n')
    assert safe_name.strip(". ") == safe_name
    assert 0 < len(safe_name.encode()) < 200
    assert safe_name != sanitize_filename(f"{name}{suffix}?")


def test_sanitize_filename_prefixes_only_reserved_windows_name():
    assert sanitize_filename("CON.tif").startswith("_CON-")
    assert sanitize_filename("contract.tif") == "contract.tif"
