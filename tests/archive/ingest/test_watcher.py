"""Detection of finished files in a watched directory."""

from types import SimpleNamespace

import pytest

from archive.ingest import watcher
from archive.ingest.watcher import DirectoryWatcher
from tests.support.ingest import LETTER, TWO_PAGES


@pytest.fixture
def clock(monkeypatch):
    """Replace the watcher's monotonic clock by `clock.seconds`."""
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(watcher, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    return clock


def poll_paths(directory_watcher):
    return [local_file.path for local_file in directory_watcher.iter_finished_files()]


def test_watcher_reports_complete_closed_file_once(tmp_path):
    directory_watcher = DirectoryWatcher(tmp_path, 0, set(), pytest.fail)
    (tmp_path / "b.tif.part").write_bytes(TWO_PAGES)
    size = len(TWO_PAGES)
    for content in (b"", bytes(size), TWO_PAGES[: size // 2], TWO_PAGES[:-5000]):
        (tmp_path / "a.tif").write_bytes(content)
        assert poll_paths(directory_watcher) == []
    with (tmp_path / "a.tif").open("wb") as file:
        file.write(TWO_PAGES)
        file.flush()
        assert poll_paths(directory_watcher) == []
    assert poll_paths(directory_watcher) == ["a.tif"]
    assert poll_paths(directory_watcher) == []


def test_watcher_reports_file_only_after_settle_delay(tmp_path, clock):
    directory_watcher = DirectoryWatcher(tmp_path, 60, set(), pytest.fail)
    (tmp_path / "a.tif").write_bytes(TWO_PAGES)
    for seconds, expected in [(0, []), (59, []), (60, ["a.tif"])]:
        clock.seconds = seconds
        assert poll_paths(directory_watcher) == expected


def test_watcher_restarts_settle_delay_when_file_changes(tmp_path, clock):
    directory_watcher = DirectoryWatcher(tmp_path, 60, set(), pytest.fail)
    (tmp_path / "a.tif").write_bytes(LETTER)
    assert poll_paths(directory_watcher) == []
    (tmp_path / "a.tif").write_bytes(TWO_PAGES)
    for seconds, expected in [(50, []), (109, []), (110, ["a.tif"])]:
        clock.seconds = seconds
        assert poll_paths(directory_watcher) == expected
