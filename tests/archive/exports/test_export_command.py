"""File modes and messages of the `export` command."""

import os
import stat
import subprocess
import sys

import pytest
from django.core.management import call_command

from archive.documents import collections


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_settings_record_umask_and_keep_data_private(tmp_path):
    code = "from archive import settings; print(settings.USER_UMASK)"
    environment = os.environ | {"PIGEONHOLE_DATA": str(tmp_path / "data")}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, umask=0o002)
    assert int(output) == 0o002
    assert get_mode(tmp_path / "data") == 0o700


def test_export_command_applies_user_umask_except_to_models(
    trained_collection, receive_scan, settings, tmp_path
):
    settings.USER_UMASK = 0o027
    batch = collections.ensure_batch(collection=trained_collection, name="box 2")
    receive_scan("1.png", b"original", batch=batch)
    for format_name, output_name in (("csv", "new/table.csv"), ("bag", "bag")):
        call_command(
            "export",
            collection=trained_collection.name,
            batch=batch.name,
            format=format_name,
            output=tmp_path / output_name,
        )
    modes = {(path.is_dir(), get_mode(path)) for path in tmp_path.rglob("*")}
    assert modes == {(True, 0o750), (False, 0o640)}
    call_command("export_model", collection=trained_collection.name, output=tmp_path / "model")
    assert get_mode(tmp_path / "model") == 0o600


@pytest.mark.parametrize("output", ["-", "table.csv"])
def test_export_command_reports_refused_files(
    collection, refused_file, output, capfd, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    call_command("export", f"--output={output}", collection=collection.name)
    stdout, stderr = capfd.readouterr()
    assert "b/notes.txt" in (stderr if output == "-" else stdout)
