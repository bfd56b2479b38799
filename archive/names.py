"""Sanitizes, normalizes and orders names and paths."""

import re
import unicodedata
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError

MAX_NAME_LENGTH = 200
MAX_PATH_LENGTH = 1000
# A PostgreSQL index entry holds about 2,700 bytes.
MAX_ORDER_KEY_BYTES = 2000
SYSTEM_FILENAMES = {"thumbs.db", "ehthumbs.db", "desktop.ini", ".ds_store", "icon\r"}
SYSTEM_DIRECTORIES = {"__macosx", "@eadir", ".git", ".trashes", ".spotlight-v100", "$recycle.bin"}
CHECKSUM_SUFFIXES = {".md5", ".sha1", ".sha256", ".sha512"}


def clean_text(text: str) -> str:
    """Sanitize `text` for storage and collapse its whitespace."""
    return " ".join(_sanitize_unicode(text).split())


def clean_name(name: str) -> str:
    """Return the cleaned `name`. Raise `InvalidRequestError` if it is empty or too long."""
    name = clean_text(name)
    if not name:
        raise InvalidRequestError(_("The name is empty."))
    if len(name) > MAX_NAME_LENGTH:
        raise InvalidRequestError(
            _("“{name}…” is longer than {max_length} characters. Shorten it.").format(
                name=name[:40], max_length=MAX_NAME_LENGTH
            )
        )
    return name


def normalize_name(name: str) -> str:
    """Return a comparison key, which is equal for `News_Article` and `news article`."""
    return " ".join(_sanitize_unicode(name).casefold().replace("_", " ").split())


def clean_path(path: str) -> str:
    """Sanitize `path` and drop its empty and `.` segments.

    `..` is harmless: a path is only displayed and compared, and files are stored by hash.
    """
    return "/".join(part for part in _sanitize_unicode(path).split("/") if part not in ("", "."))


def compute_order_key(path: str) -> bytes:
    """Return a natural sort key for `path`, which puts `scan2` before `scan10`.

    The key is binary because text collation differs between databases.
    """
    encoded_path = re.sub(r"[0-9]+", _encode_number, _sanitize_unicode(path).casefold())
    # Separators sort before all printable characters, so a directory's files stay adjacent.
    return encoded_path.replace("/", "\x01").replace(".", "\x02").encode()[:MAX_ORDER_KEY_BYTES]


def is_zip(path: str) -> bool:
    """Return whether `path` has the extension `.zip`, in any case."""
    return path.casefold().endswith(".zip")


def is_system_file(path: str) -> bool:
    """Return whether `path` is a by-product of an operating system or a copying tool."""
    file = PurePosixPath(path.casefold())
    return (
        file.name in SYSTEM_FILENAMES
        or file.name.startswith(("._", "~$", ".~lock."))
        or file.suffix in CHECKSUM_SUFFIXES
        or not SYSTEM_DIRECTORIES.isdisjoint(file.parts[:-1])
    )


def _encode_number(match: re.Match[str]) -> str:
    """Prefix the matched number with its length, so that numbers sort by value."""
    digits = match[0].lstrip("0")
    return f"0{len(digits):03}{digits}"


def _sanitize_unicode(text: str) -> str:
    """Return `text` as valid NFC without NUL characters.

    macOS decomposes accents, old disks have names that are not UTF-8, and PostgreSQL rejects NUL.
    """
    valid_text = text.encode(errors="backslashreplace").decode()
    return unicodedata.normalize("NFC", valid_text).replace("\0", "")
