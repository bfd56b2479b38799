"""Reads the SigLIP 2 checkpoint, and converts its transformers-style keys to the towers'."""

from collections.abc import Mapping

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from classifier.encoders.weights import SIGLIP2_CHECKPOINT, download_weights
from classifier.errors import SetupError

type StateDict = dict[str, Tensor]


def map_checkpoint(prefix: str) -> StateDict:
    """Memory-map the tensors whose keys start with `prefix`, and strip it from the keys.

    Only the parts that are accessed become resident. They stay so while any tensor of the same
    call is alive. Raises `SetupError` if the file cannot be downloaded or read.
    """
    path = download_weights(SIGLIP2_CHECKPOINT) / "model.safetensors"
    try:
        with safe_open(path, "pt") as file:
            keys = [key for key in file.keys() if key.startswith(prefix)]  # noqa: SIM118
            return {key.removeprefix(prefix): file.get_tensor(key) for key in keys}
    except (OSError, RuntimeError, SafetensorError) as error:
        raise SetupError(
            f"The encoder cannot be loaded ({error}). Free some memory, or delete "
            f"{path.parents[2]} to download it again."
        ) from error


def convert_layer(tower: StateDict, index: int) -> StateDict:
    """Return the state dict of `nn.TransformerEncoderLayer` for layer `index` of either tower."""
    prefix = f"encoder.layers.{index}"
    state = _rename_modules(
        tower,
        {
            "norm1": f"{prefix}.layer_norm1",
            "self_attn.out_proj": f"{prefix}.self_attn.out_proj",
            "norm2": f"{prefix}.layer_norm2",
            "linear1": f"{prefix}.mlp.fc1",
            "linear2": f"{prefix}.mlp.fc2",
        },
    )
    for parameter in ("weight", "bias"):
        projections = [tower[f"{prefix}.self_attn.{name}_proj.{parameter}"] for name in "qkv"]
        state[f"self_attn.in_proj_{parameter}"] = torch.cat(projections)
    return state


def convert_image_tower(tower: StateDict) -> StateDict:
    """Return the state dict of `ImageTower`, without its layers."""
    state = _rename_modules(
        tower,
        {
            "patch_embedding": "embeddings.patch_embedding",
            "norm": "post_layernorm",
            "pooling.attention.out_proj": "head.attention.out_proj",
            "pooling.mlp.0": "head.layernorm",
            "pooling.mlp.1": "head.mlp.fc1",
            "pooling.mlp.3": "head.mlp.fc2",
        },
    )
    state["position_embedding"] = tower["embeddings.position_embedding.weight"]
    for name in ("probe", "attention.in_proj_weight", "attention.in_proj_bias"):
        state[f"pooling.{name}"] = tower[f"head.{name}"]
    return state


def convert_text_tower(tower: StateDict) -> StateDict:
    """Return the state dict of `TextTower`, without its layers."""
    state = _rename_modules(tower, {"norm": "final_layer_norm", "head": "head"})
    state["position_embedding"] = tower["embeddings.position_embedding.weight"]
    return state


def _rename_modules(tower: StateDict, source_by_target: Mapping[str, str]) -> StateDict:
    return {
        f"{target}.{parameter}": tower[f"{source}.{parameter}"]
        for target, source in source_by_target.items()
        for parameter in ("weight", "bias")
    }
