"""The package that `pip install .` builds."""

import shutil
import subprocess
import sys
from urllib.request import urlopen

import pytest

from benchmarks.harness.installation import PROJECT_ROOT, Installation
from tests.support.scans import draw_page, encode_pages

PACKAGES = ["archive", "classifier", "frontend"]
IGNORE_UNTRACKED = shutil.ignore_patterns(".*", "__pycache__")


def list_package_files(directory):
    return {
        path.relative_to(directory)
        for package in PACKAGES
        for path in (directory / package).rglob("*")
        if path.is_file()
    }


@pytest.fixture
def source_directory(tmp_path):
    """The files that the Docker build receives."""
    directory = tmp_path / "source"
    directory.mkdir()
    for pattern in (PROJECT_ROOT / ".dockerignore").read_text().split()[1:]:
        path = PROJECT_ROOT / pattern.removeprefix("!")
        if path.is_dir():
            shutil.copytree(path, directory / path.name, ignore=IGNORE_UNTRACKED)
        else:
            path.copy_into(directory)
    return directory


def test_installed_command_works_without_the_source(source_directory, tmp_path):
    site_directory = tmp_path / "site"
    options = ["--no-build-isolation", "--no-compile", "--no-deps", "--target", site_directory]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source_directory], check=True)
    assert list_package_files(site_directory) == list_package_files(source_directory)
    shutil.rmtree(source_directory)

    settings = {"PYTHONPATH": str(site_directory), "PIGEONHOLE_WORKERS": "1"}
    installation = Installation(tmp_path / "data", settings, [f"{site_directory}/bin/pigeonhole"])
    with installation.run_server(0, "--no-workers") as server:
        assert b"no account yet" in urlopen(server.url).read()
        assert urlopen(f"{server.url}/static/frontend/js/main.js").status == 200
    # The command starts a worker process, and exits with 1 unless that reads the scan.
    scan_path = tmp_path / "letter.png"
    scan_path.write_bytes(encode_pages(draw_page("letter", 1)))
    installation.run_command("import_scans", scan_path, "--collection", "demo")
