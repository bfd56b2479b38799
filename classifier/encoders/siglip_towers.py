"""SigLIP 2's image and text towers, built from `torch.nn`'s transformer layers, and their loading.

timm and transformers have these models too, but importing either takes longer than torch itself.
"""

from functools import partial
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm

from classifier.encoders.meta_modules import skip_initialization
from classifier.encoders.preprocessing import IMAGE_SIZE
from classifier.encoders.quantization import Int8Linear, OptimizedEncoderLayer, select_linear_class
from classifier.encoders.siglip_checkpoint import (
    StateDict,
    convert_image_tower,
    convert_layer,
    convert_text_tower,
    map_checkpoint,
)
from classifier.encoders.tokenizer_process import CONTEXT_LENGTH

WIDTH = 768
MLP_WIDTH = 4 * WIDTH
DEPTH = 12
HEAD_COUNT = 12
LAYER_NORM_EPSILON = 1e-6
PATCH_SIZE = 16
GRID_SIZE = IMAGE_SIZE // PATCH_SIZE
# Layers 8, 10 and 12. The middle ones retain the layout, which the last one trades for semantics.
FEATURE_LAYER_INDICES = (7, 9, 11)
# The top four rows of patches, where a letterhead or a title is.
HEADER_TOKEN_COUNT = 4 * GRID_SIZE
PAGE_EMBEDDING_SIZE = 5 * WIDTH


class AttentionPooling(nn.Module):
    """Multihead attention pooling: a learned probe attends to all tokens."""

    def __init__(self) -> None:
        super().__init__()
        self.probe = nn.Parameter(torch.empty(1, 1, WIDTH))
        self.attention = nn.MultiheadAttention(WIDTH, HEAD_COUNT, batch_first=True)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH, LAYER_NORM_EPSILON),
            nn.Linear(WIDTH, MLP_WIDTH),
            nn.GELU("tanh"),
            nn.Linear(MLP_WIDTH, WIDTH),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """Map (pages, tokens, 768) to (pages, 768)."""
        probes = self.probe.expand(len(tokens), -1, -1)
        pooled, _ = self.attention(probes, tokens, tokens, need_weights=False)
        output: Tensor = pooled + self.mlp(pooled)
        return output[:, 0]


class ImageTower(nn.Module):
    """ViT-B/16 with attention pooling, which also pools the tokens of intermediate layers."""

    def __init__(self) -> None:
        super().__init__()
        self.patch_embedding = nn.Conv2d(3, WIDTH, PATCH_SIZE, stride=PATCH_SIZE)
        self.position_embedding = nn.Parameter(torch.empty(GRID_SIZE**2, WIDTH))
        self.layers = nn.Sequential(*(_build_layer() for _ in range(DEPTH)))
        self.norm = nn.LayerNorm(WIDTH, LAYER_NORM_EPSILON)
        self.pooling = AttentionPooling()

    def forward(self, pixels: Tensor) -> Tensor:
        """Map pixels in [-1, 1], (pages, 3, 224, 224), to float32 embeddings, (pages, 3840).

        An embedding concatenates five vectors: the mean token of layers 8, 10 and 12, the mean
        header token of layer 10, and the pooled output, which shares the text tower's space.
        """
        patches = self.patch_embedding(pixels.to(self.position_embedding.dtype))
        tokens = patches.flatten(2).transpose(1, 2) + self.position_embedding
        features = []
        for index, layer in enumerate(self.layers):
            tokens = layer(tokens)
            if index in FEATURE_LAYER_INDICES:
                # A few tokens have very large norms, and would dominate an unnormalized mean.
                features.append(layer_norm(tokens.float(), (WIDTH,)))
        mean_tokens = [layer_tokens.mean(dim=1) for layer_tokens in features]
        header_token = features[1][:, :HEADER_TOKEN_COUNT].mean(dim=1)
        pooled_output = self.pooling(self.norm(tokens)).float()
        return torch.cat([*mean_tokens, header_token, pooled_output], dim=1)


class TextTower(nn.Module):
    """The text transformer, which is bidirectional and pools the last token.

    `token_embeddings` (vocabulary, 768) is not a parameter. It takes 0.75 GB and few of its rows
    are needed, so it stays memory-mapped on the CPU.
    """

    def __init__(self, token_embeddings: Tensor) -> None:
        super().__init__()
        self._token_embeddings = token_embeddings
        self.position_embedding = nn.Parameter(torch.empty(CONTEXT_LENGTH, WIDTH))
        self.layers = nn.Sequential(*(_build_layer() for _ in range(DEPTH)))
        self.norm = nn.LayerNorm(WIDTH, LAYER_NORM_EPSILON)
        self.head = nn.Linear(WIDTH, WIDTH)

    def forward(self, token_ids: Tensor) -> Tensor:
        """Map padded token ids on the CPU, (texts, 64), to float32 embeddings, (texts, 768)."""
        tokens = self._token_embeddings[token_ids].to(self.position_embedding)
        tokens = self.layers(tokens + self.position_embedding)
        embeddings: Tensor = self.head(self.norm(tokens[:, -1]))
        return embeddings.float()


def load_image_tower(
    device: torch.device, dtype: torch.dtype, *, optimize: bool = False
) -> ImageTower:
    """Load the pretrained image tower, frozen and in evaluation mode.

    With `optimize`, the linear layers are quantized or prepacked where the CPU allows it. Such a
    tower is slower to load, faster to run, and not differentiable.
    """
    with skip_initialization():
        tower = ImageTower()
    linear_class = select_linear_class(device, dtype) if optimize else None
    # Optimized layers no longer need the file. To unmap it layer by layer, which keeps the peak
    # memory low, each layer gets a mapping of its own and copies what it retains.
    copy = linear_class is not None
    checkpoint = map_checkpoint("vision_model.")
    _assign_weights(tower, convert_image_tower(checkpoint), device, dtype, copy=copy)
    for index in range(DEPTH):
        if copy:
            checkpoint = map_checkpoint("vision_model.")
        layer = cast(nn.TransformerEncoderLayer, tower.layers[index])
        _assign_weights(layer, convert_layer(checkpoint, index), device, dtype, copy=copy)
        # Quantizing the first layer would add as much error as all the others together.
        if linear_class and not (linear_class is Int8Linear and index == 0):
            tower.layers[index] = OptimizedEncoderLayer(layer, linear_class)
    return tower.requires_grad_(False).eval()


def load_text_tower(device: torch.device, dtype: torch.dtype) -> TextTower:
    """Load the pretrained text tower, frozen and in evaluation mode."""
    checkpoint = map_checkpoint("text_model.")
    with skip_initialization():
        tower = TextTower(checkpoint["embeddings.token_embedding.weight"])
    _assign_weights(tower, convert_text_tower(checkpoint), device, dtype)
    for index, layer in enumerate(tower.layers):
        _assign_weights(layer, convert_layer(checkpoint, index), device, dtype)
    return tower.requires_grad_(False).eval()


def _build_layer() -> nn.TransformerEncoderLayer:
    return nn.TransformerEncoderLayer(
        WIDTH,
        HEAD_COUNT,
        MLP_WIDTH,
        dropout=0,
        # Given an `nn.GELU`, the layer's fused path would ignore `approximate`.
        activation=partial(gelu, approximate="tanh"),
        layer_norm_eps=LAYER_NORM_EPSILON,
        batch_first=True,
        norm_first=True,
    )


def _assign_weights(
    module: nn.Module,
    state: StateDict,
    device: torch.device,
    dtype: torch.dtype,
    *,
    copy: bool = False,
) -> None:
    """Replace the meta parameters of `module` that `state` names, and leave the others."""
    state = {key: tensor.to(device, dtype, copy=copy) for key, tensor in state.items()}
    module.load_state_dict(state, strict=False, assign=True)
