"""The base class of the network components."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import nn

from classifier.components.base import Component
from classifier.components.networks.batching import BatchDataset, BatchRunner
from classifier.components.networks.trainer import Hyperparameters, Trainer
from classifier.context import TrainingContext
from classifier.dataset import TrainingSet
from classifier.documents import Document, FloatArray, IntArray, State
from classifier.encoders.devices import select_device
from classifier.encoders.out_of_memory import run_with_cpu_fallback
from classifier.errors import TrainingError
from classifier.options import Options

WEIGHTS_PREFIX = "weights."
TIMING_SAMPLE_SIZE = 64


class NetworkComponent(Component):
    """A network that trains on all labeled documents outside the hold-out.

    State keys: `types` (the class count), `weights.*`, and those of `fit_preprocessing`.
    """

    hyperparameters: Hyperparameters

    @abstractmethod
    def fit_preprocessing(self, documents: Sequence[Document]) -> State:
        """Return the statistics of the training documents that `create_dataset` needs."""

    @abstractmethod
    def create_dataset(self, documents: Sequence[Document]) -> BatchDataset:
        """Convert `documents` to the network's examples."""

    @abstractmethod
    def build_network(self, class_count: int) -> nn.Module:
        """Construct the architecture, without pretrained weights."""

    def initialize_network(self, class_count: int, options: Options) -> nn.Module:
        """Construct the network with the weights that training starts from."""
        return self.build_network(class_count)

    def get_device(self) -> torch.device:
        """Return the device for training and inference."""
        return select_device()

    def get_cache_key(self, training_set: TrainingSet, context: TrainingContext) -> object:
        return context.options.epochs or self.hyperparameters.epochs, context.options.minutes

    def estimate_seconds(self, training_set: TrainingSet, context: TrainingContext) -> float:
        rows = _get_training_rows(training_set)
        sample_size = min(len(rows), TIMING_SAMPLE_SIZE)
        sample_rows = rows[np.linspace(0, len(rows) - 1, sample_size).astype(int)]
        trainer = self._create_trainer(training_set, sample_rows, context)
        return trainer.estimate_seconds(len(rows) / sample_size)

    def fit(self, training_set: TrainingSet, context: TrainingContext) -> FloatArray:
        trainer = self._create_trainer(training_set, _get_training_rows(training_set), context)
        holdout_rows = training_set.holdout_rows
        holdout_documents = [training_set.documents[row] for row in holdout_rows]
        trainer.fit(self.create_dataset(holdout_documents), training_set.labels[holdout_rows])
        for name, tensor in trainer.network.state_dict().items():
            # float16 halves the file, and changes predictions only by rounding errors.
            stored = tensor.half() if name.endswith("weight") else tensor
            self.state[WEIGHTS_PREFIX + name] = stored.cpu().contiguous().numpy()
        del trainer
        probabilities = np.full((len(training_set.labels), len(training_set.types)), np.nan)
        probabilities[holdout_rows] = self.predict(holdout_documents)
        # Ten networks that all stayed loaded would exhaust the GPU's memory.
        del self._runner
        return probabilities

    def predict(self, documents: Sequence[Document]) -> FloatArray:
        return self._runner.predict(self.create_dataset(documents))

    @cached_property
    def _runner(self) -> BatchRunner:
        """The network restored from `state` for inference, on the CPU if the GPU is full."""
        with torch.device("meta"):
            network = self.build_network(int(self.state["types"][0]))
        weights = {}
        for name, placeholder in network.state_dict().items():
            tensor = torch.tensor(self.state[WEIGHTS_PREFIX + name], dtype=placeholder.dtype)
            weights[name] = tensor.reshape(placeholder.shape)
        network.load_state_dict(weights, assign=True)
        network.requires_grad_(False)
        return run_with_cpu_fallback(
            lambda device: BatchRunner(network, device, self.hyperparameters.batch_size),
            self.get_device(),
        )

    def _create_trainer(
        self, training_set: TrainingSet, rows: IntArray, context: TrainingContext
    ) -> Trainer:
        """Reset `state`, and return a trainer for a new network on `rows`."""
        documents = [training_set.documents[row] for row in rows]
        class_count = len(training_set.types)
        self.state = {"types": np.array([class_count]), **self.fit_preprocessing(documents)}
        torch.manual_seed(0)
        network = self.initialize_network(class_count, context.options)
        micro_batch_size = max(1, self.hyperparameters.batch_size // 2**context.crash_count)
        runner = BatchRunner(network, self.get_device(), micro_batch_size)
        dataset = self.create_dataset(documents)
        return Trainer(runner, self.hyperparameters, dataset, training_set.labels[rows], context)


def _get_training_rows(training_set: TrainingSet) -> IntArray:
    if not len(training_set.holdout_rows):
        raise TrainingError("A network needs two or more documents of a type, to be tested.")
    return np.setdiff1d(np.arange(len(training_set.labels)), training_set.holdout_rows)
