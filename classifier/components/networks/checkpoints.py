"""Checkpoints: a network, its optimizer and the trainer's state in one safetensors file."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from classifier.context import EpochMetrics

TRAINER_STATE_KEY = "position"


@dataclass
class TrainerState:
    """The progress of a training run. The field names are keys in checkpoints."""

    step: int = 0
    seconds: float = 0
    loss: float = 0
    """Summed over the current epoch."""
    curve: list[EpochMetrics] = field(default_factory=list)


def save_checkpoint(
    path: Path, network: nn.Module, optimizer: Optimizer, trainer_state: TrainerState
) -> None:
    """Write a checkpoint to `path` atomically."""
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for index, parameter_state in optimizer.state_dict()["state"].items():
        for name, tensor in parameter_state.items():
            if tensor is not None:
                tensors[f"{index}/{name}"] = tensor
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(".part")
    tensors = {name: tensor.contiguous() for name, tensor in tensors.items()}
    save_file(tensors, temporary_path, {TRAINER_STATE_KEY: json.dumps(asdict(trainer_state))})
    temporary_path.replace(path)


def load_checkpoint(path: Path, network: nn.Module, optimizer: Optimizer) -> TrainerState:
    """Restore `network` and `optimizer` in place, and return the trainer's state.

    If the file is missing or corrupt, return the initial state.
    """
    sections: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            trainer_state = TrainerState(**json.loads(file.metadata()[TRAINER_STATE_KEY]))
            for key in file.keys():  # noqa: SIM118
                section, name = key.split("/")
                sections[section][name] = file.get_tensor(key)
    except FileNotFoundError, SafetensorError:
        return TrainerState()
    network.load_state_dict(sections.pop("network"))
    parameters = optimizer.param_groups[0]["params"]
    optimizer_state = {
        int(index): {
            name: _match_memory_format(tensor, parameters[int(index)])
            for name, tensor in tensors.items()
        }
        for index, tensors in sections.items()
    }
    optimizer.load_state_dict({**optimizer.state_dict(), "state": optimizer_state})
    trainer_state.curve = [EpochMetrics(*epoch) for epoch in trainer_state.curve]
    return trainer_state


def _match_memory_format(tensor: Tensor, parameter: Tensor) -> Tensor:
    """Give `tensor` the strides of `parameter`, which a fused optimizer assumes of its momentum."""
    return parameter.detach().clone().copy_(tensor) if tensor.shape == parameter.shape else tensor
