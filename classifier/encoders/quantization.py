"""Inference-only replacements for `nn.Linear` on x86 CPUs, where it dominates a transformer's time.

They call private oneDNN operators of torch. `select_linear_class` tests those first, so a torch
release that changes them costs speed but does not break inference.
"""

import logging
import math
from functools import cache, reduce

import torch
from torch import Tensor, nn
from torch.nn import functional

from classifier.encoders.meta_modules import skip_initialization

logger = logging.getLogger(__name__)

# oneDNN lays out the weights for this many input rows: one page's tokens. Other counts also work.
EXPECTED_ROW_COUNT = 196
# Values are quantized to [-90, 90], and activations are shifted to [0, 180]. AVX2 adds two
# products in a signed 16-bit integer, which 2 * 180 * 90 just fits.
MAX_QUANTIZED_VALUE = 90
HADAMARD_BLOCK_SIZE = 32


class PackedLinear(nn.Module):
    """A bfloat16 linear layer with prepacked weights and, optionally, a fused GELU."""

    def __init__(self, linear: nn.Linear, *, apply_gelu: bool = False) -> None:
        super().__init__()
        self._bias = linear.bias.detach()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(
            linear.weight.detach(), EXPECTED_ROW_COUNT
        )
        self._post_op: tuple[str, list[float], str] = (
            ("gelu", [], "tanh") if apply_gelu else ("none", [], "")
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """Map (..., in_features) to (..., out_features)."""
        output: Tensor = torch.ops.mkldnn._linear_pointwise(
            tokens, self._weight, self._bias, *self._post_op
        )
        return output


class Int8Linear(nn.Module):
    """A dynamically quantized linear layer, about twice as fast as float32, with an optional GELU.

    Weights have a scale per output channel, and activations a scale per token. A few outlier
    features would take up the whole int8 range, so both are first multiplied by the same
    randomized Hadamard rotation, as in QuaRot. It spreads the outliers and preserves dot products.
    """

    def __init__(self, linear: nn.Linear, *, apply_gelu: bool = False) -> None:
        super().__init__()
        self._apply_gelu = apply_gelu
        self._bias = linear.bias.detach()
        scaled_weight, scales = _rotate_and_scale(linear.weight.detach())
        self._weight = torch.ops.onednn.qlinear_prepack(
            scaled_weight.round_().to(torch.int8), [EXPECTED_ROW_COUNT, linear.in_features]
        )
        self._weight_scales = scales[:, 0]
        self._weight_zero_points = torch.zeros(linear.out_features, dtype=torch.long)

    def forward(self, tokens: Tensor) -> Tensor:
        """Map float32 (..., in_features) to float32 (..., out_features)."""
        scaled_tokens, token_scales = _rotate_and_scale(tokens)
        # The cast truncates, so adding 0.5 rounds to nearest.
        quantized_tokens = scaled_tokens.add_(MAX_QUANTIZED_VALUE + 0.5).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            quantized_tokens,
            1.0,  # Input scale: the operator takes only one, so `token_scales` is applied below.
            MAX_QUANTIZED_VALUE,  # Input zero point
            self._weight,
            self._weight_scales,
            self._weight_zero_points,
            None,  # Bias
            1.0,  # Output scale
            0,  # Output zero point
            torch.float32,
            "none",  # Fused operation, followed by its arguments and its algorithm
            [],
            "",
        )
        output = torch.addcmul(self._bias, products, token_scales, out=products)
        # Exact GELU is faster than the tanh form, and differs by far less than a quantization step.
        return functional.gelu(output) if self._apply_gelu else output


class OptimizedEncoderLayer(nn.Module):
    """A pre-norm `nn.TransformerEncoderLayer` with GELU, whose four linear maps are replaced.

    The replacements cannot be put into the layer itself, since its attention reads their weights.
    """

    def __init__(
        self, layer: nn.TransformerEncoderLayer, linear_class: type[PackedLinear | Int8Linear]
    ) -> None:
        super().__init__()
        attention = layer.self_attn
        with skip_initialization():
            in_projection = nn.Linear(attention.embed_dim, 3 * attention.embed_dim)
        in_projection.weight = attention.in_proj_weight
        in_projection.bias = attention.in_proj_bias
        self._head_count = attention.num_heads
        self.norm = layer.norm1
        self.in_projection = linear_class(in_projection)
        self.out_projection = linear_class(attention.out_proj)
        self.mlp = nn.Sequential(
            layer.norm2, linear_class(layer.linear1, apply_gelu=True), linear_class(layer.linear2)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """Map (batch, tokens, width) to the same shape."""
        projections = self.in_projection(self.norm(tokens)).unflatten(2, (3, self._head_count, -1))
        query, key, value = projections.permute(2, 0, 3, 1, 4)
        heads = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.out_projection(heads.transpose(1, 2).flatten(2))
        output: Tensor = tokens + self.mlp(tokens)
        return output


def select_linear_class(
    device: torch.device, dtype: torch.dtype
) -> type[PackedLinear | Int8Linear] | None:
    """Return the fastest working replacement for `nn.Linear`, or None to keep `nn.Linear`."""
    if device.type != "cpu" or not torch.cpu.get_capabilities().get("avx2"):
        return None
    linear_class = PackedLinear if dtype == torch.bfloat16 else Int8Linear
    size = HADAMARD_BLOCK_SIZE
    # Random initialization would advance the global generator, so the probe is built empty.
    with skip_initialization():
        probe = nn.Linear(size, size)
    probe.weight = nn.Parameter(torch.ones(size, size, dtype=dtype))
    probe.bias = nn.Parameter(torch.ones(size, dtype=dtype))
    try:
        linear_class(probe, apply_gelu=True)(torch.ones(1, size, dtype=dtype))
    except (AttributeError, RuntimeError, TypeError) as error:
        logger.warning(
            "%s does not work with torch %s, so the encoder uses the slower nn.Linear: %s",
            linear_class.__name__,
            torch.__version__,
            error,
        )
        return None
    return linear_class


def _rotate_and_scale(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Rotate `rows` (..., features), and scale each to a peak magnitude of `MAX_QUANTIZED_VALUE`.

    Return the scaled rows, and their divisors with the shape (..., 1).
    """
    rotated = (rows.reshape(-1, HADAMARD_BLOCK_SIZE) @ _build_rotation_matrix()).view(rows.shape)
    peaks = torch.maximum(rotated.amax(-1, keepdim=True), -rotated.amin(-1, keepdim=True))
    scales = peaks.clamp_(min=1e-12) / MAX_QUANTIZED_VALUE
    return rotated.mul_(1 / scales), scales


@cache
def _build_rotation_matrix() -> Tensor:
    """Return an orthonormal Hadamard matrix whose rows have fixed random signs.

    Without the signs, a block of similar values would concentrate in its first coefficient.
    """
    size = HADAMARD_BLOCK_SIZE
    signs = torch.randint(2, (size, 1), generator=torch.Generator().manual_seed(0)) * 2 - 1
    # Sylvester's construction, because importing `scipy.linalg` would delay the first page.
    factors = [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * (size.bit_length() - 1)
    return signs * reduce(torch.kron, factors) / math.sqrt(size)
