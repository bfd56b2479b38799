"""Writes a command's output atomically, so that a failure leaves no partial file or directory."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.conf import settings

from archive.errors import InvalidRequestError


@contextmanager
def use_user_umask() -> Iterator[None]:
    """Create files with the user's umask instead of the application's private one."""
    private_umask = os.umask(settings.USER_UMASK)
    try:
        yield
    finally:
        os.umask(private_umask)


@contextmanager
def open_output_file(output: Path) -> Iterator[IO[bytes]]:
    """Yield a binary file that replaces `output` only if the block succeeds."""
    if output.exists() and not output.is_file():
        raise InvalidRequestError(f"{output} is not a file. Give the name of a file to write.")
    with _replace_atomically(output) as temporary_path, temporary_path.open("wb") as file:
        yield file


@contextmanager
def open_output_directory(output: Path) -> Iterator[Path]:
    """Yield a directory that becomes `output` if the block succeeds. That must be new or empty."""
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InvalidRequestError(
            f"{output} exists already. Give a new folder, or a name ending in .zip."
        )
    with _replace_atomically(output) as temporary_path:
        temporary_path.mkdir()
        yield temporary_path


@contextmanager
def _replace_atomically(output: Path) -> Iterator[Path]:
    """Yield a temporary sibling path. Rename it to `output` on success, and delete it otherwise."""
    output = output.resolve()
    temporary_path = output.with_name(f".{output.name}.{os.getpid()}.part")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        yield temporary_path
        temporary_path.replace(output)
    except OSError as error:
        raise InvalidRequestError(f"{output} cannot be written: {error.strerror}.") from error
    finally:
        if temporary_path.is_dir():
            shutil.rmtree(temporary_path)
        elif temporary_path.exists():
            temporary_path.unlink()
