"""Embeds the names of document types for zero-shot classification, by prompt ensembling."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from classifier.documents import FloatArray
from classifier.encoders.registry import get_encoder

PROMPT_TEMPLATES = (
    "{}",
    "a scan of a {} document.",
    "this is a photo of a {}.",
    "an old {} from an archive.",
)


def embed_labels(labels: Sequence[tuple[str, str]]) -> FloatArray:
    """Return the mean prompt embedding of each (name, description) pair.

    A description may be empty. The result has the shape (labels, text_embedding_size).
    """
    prompt_groups = [_build_prompts(name, description) for name, description in labels]
    embeddings = get_encoder().embed_texts(list(chain.from_iterable(prompt_groups)))
    group_ends = np.cumsum([len(prompts) for prompts in prompt_groups], dtype=int)
    return np.array([group.mean(axis=0) for group in np.split(embeddings, group_ends)[:-1]])


def _build_prompts(name: str, description: str) -> list[str]:
    name = name.replace("_", " ").lower()
    prompts = [template.format(name) for template in PROMPT_TEMPLATES]
    if description:
        prompts += [description.lower(), f"{name}: {description.lower()}"]
    return prompts
