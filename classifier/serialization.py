"""The file format: named arrays and JSON metadata in one safetensors file.

Unlike a pickle, such a file cannot run code when it is loaded.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors.numpy
from safetensors import SafetensorError
lazy import numpy as np

from classifier.documents import State
from classifier.errors import ModelFileError

FORMAT_VERSION = 1
METADATA_KEY = "description"
Metadata = dict[str, Any]


def serialize_states(metadata: Metadata, states: Mapping[str, State]) -> bytes:
    """Return a safetensors file with `metadata`, and each array under `<state name>/<key>`."""
    metadata_json = json.dumps({**metadata, "format": FORMAT_VERSION})
    arrays = {METADATA_KEY: np.frombuffer(metadata_json.encode(), np.uint8)}
    for state_name, state in states.items():
        for key, array in state.items():
            arrays[f"{state_name}/{key}"] = np.ascontiguousarray(array)
    return safetensors.numpy.save(arrays)


@contextmanager
def deserialize_states(data: bytes) -> Iterator[tuple[Metadata, dict[str, State]]]:
    """Yield the metadata and the states that `serialize_states` wrote to `data`.

    A `KeyError`, `TypeError` or `ValueError` inside the `with` block means that content is missing
    or malformed, so it becomes a `ModelFileError` too.
    """
    try:
        arrays = safetensors.numpy.load(data)
        metadata = json.loads(arrays.pop(METADATA_KEY).tobytes())
        if metadata["format"] > FORMAT_VERSION:
            raise ModelFileError("The model comes from a later Pigeonhole. Upgrade to use it.")
        states: dict[str, State] = {}
        for array_name, array in arrays.items():
            state_name, key = array_name.split("/")
            states.setdefault(state_name, {})[key] = array
        yield metadata, states
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelFileError("The file is damaged, or is no Pigeonhole model.") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path` by rename, so that a crash leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(".part")
    temporary_path.write_bytes(content)
    temporary_path.replace(path)
