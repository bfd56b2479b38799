"""The context of a training run: its options, checkpoint directory and progress callback."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from classifier.options import Options


class EpochMetrics(NamedTuple):
    """A network's mean training loss and its hold-out accuracy after one epoch."""

    loss: float
    accuracy: float


@dataclass(frozen=True)
class Progress:
    """A progress report. `component` and `curve` are set only while a network trains."""

    step: str
    seconds_left: float | None = None
    component: str = ""
    curve: Sequence[EpochMetrics] = ()


@dataclass(frozen=True)
class TrainingContext:
    """Everything that a training run receives besides its data."""

    options: Options = field(default_factory=Options)
    checkpoint_directory: Path | None = None
    """A later run with the same directory and training set resumes from its checkpoints."""
    on_progress: Callable[[Progress], object] = lambda progress: None
    """Called after every step. An exception that it raises cancels the training."""
    crash_count: int = 0
    """How often this run was killed, perhaps out of memory. Each halves the micro-batch size."""
