"""Runs batches through a network, with mixed precision, prefetching and gradient accumulation."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from classifier.documents import FloatArray, IntArray
from classifier.encoders.devices import select_autocast_dtype
from classifier.encoders.out_of_memory import is_out_of_memory
from classifier.options import Options


class BatchDataset(Protocol):
    """A network's examples, loaded a batch at a time. A document may have several."""

    use_mixed_precision: bool
    document_indices: IntArray
    """The document that each example belongs to, in ascending order."""

    def load_batch(self, rows: IntArray) -> Tensor:
        """Return the examples at `rows` as one CPU tensor."""

    def transform_batch(self, batch: Tensor, augmentation: Options | None) -> Tensor:
        """Convert a loaded batch to the network's input, on the batch's device.

        `augmentation` is None for inference.
        """


class BatchRunner:
    """Forward and backward passes. Each out-of-memory error halves `micro_batch_size`."""

    def __init__(self, network: nn.Module, device: torch.device, micro_batch_size: int) -> None:
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.device = device
        self.micro_batch_size = micro_batch_size
        # A GPU without bfloat16 uses float16, which needs loss scaling against underflow.
        use_float16 = device.type == "cuda" and select_autocast_dtype(device) != torch.bfloat16
        self._dtype = torch.float16 if use_float16 else select_autocast_dtype(device)
        self.scaler = torch.GradScaler(enabled=use_float16)

    def load_batches(self, dataset: BatchDataset, batches: Iterable[IntArray]) -> Iterator[Tensor]:
        """Yield each batch of rows on the device. For a GPU, a thread prefetches one batch."""
        if self.device.type != "cuda":
            yield from (dataset.load_batch(rows).to(self.device) for rows in batches)
            return
        with ThreadPoolExecutor(1) as executor:
            pending = None
            for rows in batches:
                previous = pending
                pending = executor.submit(_load_pinned_batch, dataset, rows)
                if previous:
                    yield previous.result().to(self.device, non_blocking=True)
            if pending:
                yield pending.result().to(self.device, non_blocking=True)

    def compute_gradients(
        self, dataset: BatchDataset, batch: Tensor, labels: Tensor, augmentation: Options
    ) -> Tensor:
        """Set the gradients of the batch's mean cross-entropy, and return the summed loss."""

        def accumulate_gradients() -> Tensor:
            self.network.train().zero_grad()
            total_loss = torch.zeros((), device=self.device)
            size = self.micro_batch_size
            for inputs, targets in zip(batch.split(size), labels.split(size), strict=True):
                logits = self._compute_logits(dataset, inputs, augmentation)
                loss = nn.functional.cross_entropy(logits, targets, reduction="sum")
                self.scaler.scale(loss / len(batch)).backward()
                total_loss += loss.detach()
            return total_loss

        return self._retry_on_out_of_memory(accumulate_gradients)

    def predict(self, dataset: BatchDataset) -> FloatArray:
        """Return probabilities (documents, classes), from the mean logits of their examples."""

        @torch.no_grad()
        def compute_all_logits() -> Tensor:
            self.network.eval()
            rows = np.arange(len(dataset.document_indices))
            size = self.micro_batch_size
            batches = self.load_batches(dataset, np.split(rows, rows[size::size]))
            return torch.cat([self._compute_logits(dataset, batch, None) for batch in batches])

        logits = self._retry_on_out_of_memory(compute_all_logits).cpu().numpy()
        _, starts, counts = np.unique(
            dataset.document_indices, return_index=True, return_counts=True
        )
        return np.asarray(softmax(np.add.reduceat(logits, starts) / counts[:, None], axis=1))

    def _compute_logits(
        self, dataset: BatchDataset, batch: Tensor, augmentation: Options | None
    ) -> Tensor:
        inputs = dataset.transform_batch(batch, augmentation)
        use_autocast = dataset.use_mixed_precision and self._dtype != torch.float32
        with torch.autocast(self.device.type, self._dtype if use_autocast else None, use_autocast):
            logits: Tensor = self.network(inputs)
        return logits.float()

    def _retry_on_out_of_memory[T](self, operation: Callable[[], T]) -> T:
        while True:
            try:
                return operation()
            except RuntimeError as error:
                if self.micro_batch_size == 1 or not is_out_of_memory(error):
                    raise
                self.micro_batch_size //= 2


def _load_pinned_batch(dataset: BatchDataset, rows: IntArray) -> Tensor:
    return dataset.load_batch(rows).pin_memory()
