"""The training loop, which can stop at any step and resume from its last checkpoint."""

import math
import time
from dataclasses import dataclass

import numpy as np
import torch

from classifier.components.networks.batching import BatchDataset, BatchRunner
from classifier.components.networks.checkpoints import (
    TrainerState,
    load_checkpoint,
    save_checkpoint,
)
from classifier.context import EpochMetrics, Progress, TrainingContext
from classifier.documents import IntArray
from classifier.errors import TrainingError
from classifier.evaluation.metrics import compute_accuracy

CHECKPOINT_INTERVAL_SECONDS = 120
MIN_TIMING_SECONDS = 0.2
# The hold-out has a quarter of the training set's size, and needs only the forward pass.
VALIDATION_OVERHEAD = 1.1


@dataclass(frozen=True)
class Hyperparameters:
    """A network's optimizer and schedule. The optimizer is SGD unless `use_adam` is set."""

    batch_size: int
    epochs: int
    max_learning_rate: float
    min_learning_rate: float
    momentum: float = 0
    use_adam: bool = False

    def compute_learning_rate(self, step: int, steps_per_epoch: int) -> float:
        """Apply cosine annealing with a warm restart per epoch (Dauphinee et al., equation 1)."""
        factor = (math.cos(step % steps_per_epoch * math.pi / steps_per_epoch) + 1) / 2
        return self.min_learning_rate + (self.max_learning_rate - self.min_learning_rate) * factor


class Trainer:
    """Trains the network of `runner` on `dataset`. `labels` has one entry per document."""

    def __init__(
        self,
        runner: BatchRunner,
        hyperparameters: Hyperparameters,
        dataset: BatchDataset,
        labels: IntArray,
        context: TrainingContext,
    ) -> None:
        self.network = runner.network
        self._runner = runner
        self._hyperparameters = hyperparameters
        self._dataset = dataset
        self._context = context
        self._labels = torch.as_tensor(labels[dataset.document_indices])
        self._steps_per_epoch = math.ceil(len(self._labels) / hyperparameters.batch_size)
        self._max_epochs = context.options.epochs or hyperparameters.epochs
        self._time_limit_seconds = 60 * (context.options.minutes or math.inf)
        self._optimizer = self._create_optimizer()

    def estimate_seconds(self, size_ratio: float) -> float:
        """Time a few steps, and extrapolate to a training set `size_ratio` times as large."""
        rows = self._shuffle_batches(0)[0]
        [batch] = self._runner.load_batches(self._dataset, [rows])
        durations: list[float] = []
        # The first step includes one-time initialization, so it is not counted.
        while len(durations) < 2 or sum(durations[1:]) < MIN_TIMING_SECONDS:
            start_time = time.monotonic()
            self._run_step(0, batch, rows).item()
            durations.append(time.monotonic() - start_time)
        step_count = size_ratio * len(self._labels) / len(rows)
        epoch_seconds = float(np.median(durations[1:])) * step_count * VALIDATION_OVERHEAD
        return min(epoch_seconds * self._max_epochs, max(epoch_seconds, self._time_limit_seconds))

    def fit(self, holdout_dataset: BatchDataset, holdout_labels: IntArray) -> None:
        """Train from the last checkpoint, if any, and evaluate the hold-out after each epoch."""
        directory = self._context.checkpoint_directory
        path = directory / "checkpoint.safetensors" if directory else None
        state = load_checkpoint(path, self.network, self._optimizer) if path else TrainerState()
        checkpoint_time = step_time = time.monotonic()
        # The sum stays on the device, because reading it at every step would stall a GPU.
        loss = torch.tensor(state.loss, dtype=torch.float32, device=self._runner.device)
        while state.step < self._compute_total_steps(state):
            epoch, completed_steps = divmod(state.step, self._steps_per_epoch)
            batch_rows = self._shuffle_batches(epoch)[completed_steps:]
            batches = self._runner.load_batches(self._dataset, batch_rows)
            for rows, batch in zip(batch_rows, batches, strict=True):
                loss += self._run_step(state.step, batch, rows)
                state.step += 1
                if state.step % self._steps_per_epoch == 0:
                    metrics = self._evaluate_epoch(loss.item(), holdout_dataset, holdout_labels)
                    state.curve.append(metrics)
                    loss.zero_()
                now = time.monotonic()
                state.seconds += now - step_time
                step_time = now
                if path and now - checkpoint_time >= CHECKPOINT_INTERVAL_SECONDS:
                    state.loss = loss.item()
                    save_checkpoint(path, self.network, self._optimizer, state)
                    checkpoint_time = time.monotonic()
                self._report_progress(state, epoch)

    def _create_optimizer(self) -> torch.optim.Optimizer:
        trainable = [tensor for tensor in self.network.parameters() if tensor.requires_grad]
        if self._hyperparameters.use_adam:
            return torch.optim.Adam(trainable, betas=(0.9, 0.999))
        momentum = self._hyperparameters.momentum
        # If the scaler skips the first step, fused SGD leaves its momentum uninitialized.
        fused = momentum > 0 and not self._runner.scaler.is_enabled()
        return torch.optim.SGD(trainable, momentum=momentum, fused=fused)

    def _shuffle_batches(self, epoch: int) -> list[IntArray]:
        """Return the rows of each batch, in an order that depends only on `epoch`."""
        order = np.random.default_rng(epoch).permutation(len(self._labels))
        return np.array_split(order, self._steps_per_epoch)

    def _run_step(self, step: int, batch: torch.Tensor, rows: IntArray) -> torch.Tensor:
        """Take one optimizer step, and return the batch's summed loss."""
        # A seed per step makes dropout and augmentation reproducible after a checkpoint.
        torch.manual_seed(step)
        labels = self._labels[rows].to(self._runner.device, non_blocking=True)
        loss = self._runner.compute_gradients(self._dataset, batch, labels, self._context.options)
        for group in self._optimizer.param_groups:
            group["lr"] = self._hyperparameters.compute_learning_rate(step, self._steps_per_epoch)
        self._runner.scaler.step(self._optimizer)
        self._runner.scaler.update()
        return loss

    def _evaluate_epoch(
        self, total_loss: float, holdout_dataset: BatchDataset, holdout_labels: IntArray
    ) -> EpochMetrics:
        if not math.isfinite(total_loss):
            raise TrainingError("The network diverged. Train again with more labels.")
        accuracy = compute_accuracy(self._runner.predict(holdout_dataset), holdout_labels)
        return EpochMetrics(total_loss / len(self._labels), accuracy)

    def _compute_total_steps(self, state: TrainerState) -> int:
        """Return the steps of the whole epochs within the time limit, or through this epoch."""
        epoch_count = self._max_epochs
        if state.step and self._time_limit_seconds < math.inf:
            epoch_seconds = state.seconds / state.step * self._steps_per_epoch
            epochs_within_limit = int(self._time_limit_seconds / epoch_seconds)
            started_epochs = math.ceil(state.step / self._steps_per_epoch)
            epoch_count = min(epoch_count, max(epochs_within_limit, started_epochs))
        return epoch_count * self._steps_per_epoch

    def _report_progress(self, state: TrainerState, epoch: int) -> None:
        total_steps = self._compute_total_steps(state)
        description = f"epoch {epoch + 1} of {total_steps // self._steps_per_epoch}"
        seconds_left = (total_steps - state.step) * state.seconds / state.step
        self._context.on_progress(Progress(description, seconds_left, curve=state.curve))
