"""The replacements for `nn.Linear`, and their fallback."""

import pytest
import torch
from torch import nn

from classifier.encoders.quantization import Int8Linear, select_linear_class

CPU = torch.device("cpu")
pytestmark = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")


@pytest.mark.parametrize("apply_gelu", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@torch.no_grad()
def test_optimized_linear_approximates_linear(dtype, apply_gelu):
    linear_class = select_linear_class(CPU, dtype)
    if dtype == torch.bfloat16 and linear_class is None:
        pytest.skip("oneDNN has no bfloat16 on this CPU")
    torch.manual_seed(0)
    linear = nn.Linear(128, 64, dtype=dtype)
    tokens = torch.randn(2, 10, 128, dtype=dtype)
    expected = nn.functional.gelu(linear(tokens)) if apply_gelu else linear(tokens)
    actual = linear_class(linear, apply_gelu=apply_gelu)(tokens)
    assert torch.dist(actual, expected) < 0.03 * expected.norm()


def test_select_linear_class_falls_back_without_the_operator(monkeypatch, caplog):
    assert select_linear_class(CPU, torch.float32) is Int8Linear
    monkeypatch.setattr(torch.ops, "onednn", object())
    assert select_linear_class(CPU, torch.float32) is None
    assert "slower nn.Linear" in caplog.text
