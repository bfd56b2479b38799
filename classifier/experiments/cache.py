"""Reads a dataset's files in parallel, and caches their features on disk."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from classifier.documents import Document, InputKind, Page
from classifier.errors import UnreadableError
from classifier.reading.ocr.base import OcrConfig
from classifier.reading.reader import read_document
from classifier.serialization import deserialize_states, serialize_states, write_atomically


def read_documents(
    paths: Sequence[Path], inputs: InputKind, ocr_setting: str, cache_directory: Path
) -> Iterator[Document | str]:
    """Yield each file's document, or an error message. A `.txt` file is one text-only page."""
    if paths[0].suffix.lower() == ".txt":
        for path in paths:
            yield Document((Page(path.read_text(errors="replace"), np.zeros(0), b"", bytes),))
        return
    jobs = (delayed(_cache_file)(path, inputs, ocr_setting, cache_directory) for path in paths)
    for result in Parallel(n_jobs=-1, return_as="generator")(jobs):
        yield _load_document(result) if isinstance(result, Path) else result


def _cache_file(
    path: Path, inputs: InputKind, ocr_setting: str, cache_directory: Path
) -> Path | str:
    """Read the file unless it is cached, and return its cache path or an error message."""
    try:
        # An entry with all inputs serves any request.
        complete_path = _compute_cache_path(path, InputKind.ALL, ocr_setting, cache_directory)
        if complete_path.exists():
            return complete_path
        cache_path = _compute_cache_path(path, inputs, ocr_setting, cache_directory)
        if not cache_path.exists():
            _save_document(read_document(path, inputs, OcrConfig(ocr_setting)), cache_path)
    except UnreadableError as error:
        return f"{path} {error}"
    except (FileNotFoundError, PermissionError) as error:
        return f"{path} cannot be opened: {error.strerror}."
    return cache_path


def _compute_cache_path(
    path: Path, inputs: InputKind, ocr_setting: str, cache_directory: Path
) -> Path:
    with path.open("rb") as file:
        hasher = hashlib.file_digest(file, "sha256")
    hasher.update(bytes(path.resolve()))
    return cache_directory / f"{ocr_setting}-{inputs.value}" / f"{hasher.hexdigest()}.safetensors"


def _save_document(document: Document, cache_path: Path) -> None:
    states = {
        str(index): {
            "embedding": page.embedding,
            "thumbnail": np.frombuffer(page.thumbnail(), np.uint8),
        }
        for index, page in enumerate(document.pages)
    }
    pages = [[page.text, page.fingerprint.hex()] for page in document.pages]
    write_atomically(cache_path, serialize_states({"pages": pages}, states))


def _load_document(cache_path: Path) -> Document:
    """Load a cached document. Its thumbnails stay on disk until they are used."""
    with deserialize_states(cache_path.read_bytes()) as (metadata, states):
        pages = [
            Page(
                text,
                states[str(index)]["embedding"],
                bytes.fromhex(fingerprint),
                partial(_load_thumbnail, cache_path, index),
            )
            for index, (text, fingerprint) in enumerate(metadata["pages"])
        ]
    return Document(tuple(pages))


def _load_thumbnail(cache_path: Path, page_index: int) -> bytes:
    with deserialize_states(cache_path.read_bytes()) as (_, states):
        return states[str(page_index)]["thumbnail"].tobytes()
