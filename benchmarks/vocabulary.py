"""Peak memory of training a 300,000-word bag-of-words model on 100,000 synthetic pages."""

import resource
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.harness.metrics import Figure
from classifier.context import TrainingContext
from classifier.documents import Document, Page
from classifier.options import Options
from classifier.training import train

PAGE_COUNT = 100_000
WORDS_PER_PAGE = 250
TYPE_COUNT = 16
EMBEDDING_SIZE = 3840


def run_benchmark(dataset_directory: Path) -> list[Figure]:
    """Train for one epoch and serialize the model. Return vocabulary size, memory and time."""
    rng = np.random.default_rng(0)
    labels = [str(index % TYPE_COUNT) for index in range(PAGE_COUNT)]
    documents = [_generate_document(rng, label) for label in labels]
    start_time = time.monotonic()
    model = train(documents, labels, recipe="bow-300k", context=TrainingContext(Options(epochs=1)))
    model.to_bytes()
    # `ru_maxrss` is in bytes on macOS and in kilobytes on Linux.
    units_per_gb = 10**9 if sys.platform == "darwin" else 10**6
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_per_gb
    vocabulary_size = len(model.components[0].component.state["vocabulary"].tobytes().split())
    return [
        Figure("words", vocabulary_size, at_least=300_000),
        Figure("peak memory", peak_gb, " GB", at_most=4),
        Figure("one epoch", time.monotonic() - start_time, " s"),
    ]


def _generate_document(rng: np.random.Generator, label: str) -> Document:
    # A long tail like that of OCR errors, with millions of distinct words in the corpus.
    word_ids = rng.zipf(1.15, WORDS_PER_PAGE)
    text = f"type{label} " + " ".join(f"w{word_id:x}" for word_id in word_ids)
    # Stored pages are loaded with their embedding, even if the recipe does not use it.
    embedding = np.ones(EMBEDDING_SIZE, np.float16)
    return Document((Page(text, embedding, rng.bytes(32), bytes),))
