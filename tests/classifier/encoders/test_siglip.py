"""SigLIP 2 against transformers 5.27 in float32, on whose values stored embeddings rely."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from classifier.encoders.devices import CPU, select_device
from classifier.encoders.label_embedding import embed_labels
from classifier.encoders.quantization import select_linear_class
from classifier.encoders.registry import get_encoder
from classifier.encoders.siglip_towers import load_image_tower
from tests.support.scans import WORDS, draw_page


def test_page_embedding_matches_reference():
    [embedding] = get_encoder().embed_pages([draw_page("letter")])
    assert embedding[::768] == pytest.approx([0.491, 0.879, -0.013, 1.015, -0.114], abs=0.06)
    assert embedding[700::768] == pytest.approx([0.589, 1.344, 0.645, 1.241, 0.361], abs=0.06)


def test_page_embedding_on_cpu_is_identical_in_any_batch():
    if select_device() != CPU:
        pytest.skip("a GPU chooses its kernels by the batch size")
    pages = [draw_page(document_type) for document_type in WORDS]
    [expected] = get_encoder().embed_pages(pages[-1:])
    assert np.array_equal(get_encoder().embed_pages(pages)[-1], expected)


def test_embed_pages_imports_no_slow_modules():
    script = (
        "import sys, PIL.Image, classifier.encoders.siglip as siglip;"
        "siglip.Siglip2Encoder().embed_pages([PIL.Image.new('L', (1, 1))]);"
        "print({'torch', 'torch._dynamo', 'torchvision', 'scipy', 'sympy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{'torch'}\n"


def test_label_embedding_matches_reference():
    # A label with a description has more prompts, which must not shift those of the next label.
    _, embedding = embed_labels([("invoice", "a demand for payment"), ("letter", "")])
    assert embedding[:5] == pytest.approx([0.0183, 0.0048, 0.0164, 0.0066, 0.3495], abs=0.002)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=["int8", "bfloat16"])
def test_optimized_tower_error_is_small_relative_to_page_distance(dtype):
    if select_linear_class(CPU, dtype) is None:
        pytest.skip(f"oneDNN has no operator for {dtype} on this CPU")
    pages = [draw_page(document_type).resize((224, 224)).tobytes() for document_type in WORDS]
    gray_levels = torch.tensor([list(page) for page in pages]).reshape(-1, 1, 224, 224)
    pixels = (gray_levels / 127.5 - 1).expand(-1, 3, -1, -1)
    exact = load_image_tower(CPU, torch.float32)(pixels)
    quantized = load_image_tower(CPU, dtype, optimize=True)(pixels)
    assert 0 < torch.dist(exact, quantized) < 0.15 * torch.dist(exact, exact.roll(1, 0))
