"""The text component of Dauphinee et al.: a binary bag of words and a one-hidden-layer MLP."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from classifier.components.networks.base import NetworkComponent
from classifier.components.networks.batching import BatchDataset
from classifier.components.networks.trainer import Hyperparameters
from classifier.context import TrainingContext
from classifier.dataset import TrainingSet
from classifier.documents import Document, FloatArray, InputKind, IntArray, State
from classifier.encoders.devices import CPU, limit_to_one_thread
from classifier.options import Options
from classifier.tokenization import tokenize

HIDDEN_SIZE = 256
PADDING_INDEX = 0


class BagOfWords(NetworkComponent):
    """The `bow-*` components. The state's `vocabulary` is space-separated UTF-8."""

    required_inputs = InputKind.TEXT
    # Momentum would make the sparse gradients dense.
    hyperparameters = Hyperparameters(
        batch_size=8, epochs=60, max_learning_rate=0.01, min_learning_rate=1e-6
    )

    def __init__(self, vocabulary_size: int) -> None:
        self._vocabulary_size = vocabulary_size

    def fit_preprocessing(self, documents: Sequence[Document]) -> State:
        counts = Counter(word for document in documents for word in _extract_words(document))
        vocabulary = " ".join(word for word, _ in counts.most_common(self._vocabulary_size))
        return {"vocabulary": np.frombuffer(f" {vocabulary}".encode(), np.uint8)}

    def create_dataset(self, documents: Sequence[Document]) -> BagOfWordsDataset:
        word_indices = {word: index for index, word in enumerate(self._decode_vocabulary(), 1)}
        return BagOfWordsDataset(documents, word_indices)

    def build_network(self, class_count: int) -> nn.Module:
        # Summing the embeddings of the words that occur equals a dense layer on the binary vector.
        row_count = len(self._decode_vocabulary()) + 1
        embedding = nn.EmbeddingBag(
            row_count, HIDDEN_SIZE, mode="sum", sparse=True, padding_idx=PADDING_INDEX
        )
        nn.init.normal_(embedding.weight, std=0.01)
        head = nn.Linear(HIDDEN_SIZE, class_count)
        return nn.Sequential(embedding, nn.ReLU(), nn.Dropout(), head)

    def estimate_seconds(self, training_set: TrainingSet, context: TrainingContext) -> float:
        with limit_to_one_thread():
            return super().estimate_seconds(training_set, context)

    def fit(self, training_set: TrainingSet, context: TrainingContext) -> FloatArray:
        # The steps are so short that thread synchronization would dominate them.
        with limit_to_one_thread():
            return super().fit(training_set, context)

    def get_device(self) -> torch.device:
        # Apple's MPS backend does not support sparse gradients.
        device = super().get_device()
        return CPU if device.type == "mps" else device

    def _decode_vocabulary(self) -> list[str]:
        return self.state["vocabulary"].tobytes().decode().split()


class BagOfWordsDataset(BatchDataset):
    """One example per document: the indices of its distinct words, padded within a batch."""

    use_mixed_precision = False

    def __init__(self, documents: Sequence[Document], word_indices: dict[str, int]) -> None:
        self.document_indices = np.arange(len(documents))
        self._bags = [
            np.array([word_indices[word] for word in words if word in word_indices], np.int32)
            for words in map(_extract_words, documents)
        ]

    def load_batch(self, rows: IntArray) -> Tensor:
        bags = [self._bags[row] for row in rows]
        batch = np.full((len(bags), max(map(len, bags)) + 1), PADDING_INDEX)
        for index, bag in enumerate(bags):
            batch[index, : len(bag)] = bag
        return torch.from_numpy(batch)

    def transform_batch(self, batch: Tensor, augmentation: Options | None) -> Tensor:
        return batch


def _extract_words(document: Document) -> list[str]:
    """Return the distinct tokens in order of occurrence, without single ASCII characters."""
    words = (token for token in tokenize(document.text) if len(token) > 1 or not token.isascii())
    return list(dict.fromkeys(words))
