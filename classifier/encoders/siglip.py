"""The SigLIP 2 encoder: preprocessing and inference around its two towers."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from classifier.documents import FloatArray
from classifier.encoders import tokenizer_process
from classifier.encoders.base import Encoder
from classifier.encoders.devices import CPU, select_autocast_dtype, select_device
from classifier.encoders.out_of_memory import run_in_chunks, run_with_cpu_fallback
from classifier.encoders.preprocessing import IMAGE_SIZE, resize_page
from classifier.encoders.siglip_towers import (
    PAGE_EMBEDDING_SIZE,
    WIDTH,
    ImageTower,
    load_image_tower,
    load_text_tower,
)
from classifier.encoders.thread_pool import map_in_threads
from classifier.encoders.weights import SIGLIP2_WEIGHTS, download_weights

CPU_TEXT_BATCH_SIZE = 8
# Larger batches take more memory, and are hardly faster.
GPU_BATCH_SIZE = 64


class Siglip2Encoder(Encoder):
    """`google/siglip2-base-patch16-224`.

    Only the optimized image tower stays in memory. Texts and gradients are rarely needed, so
    their towers are loaded for each call. A call that does not fit on the GPU runs on the CPU.
    """

    page_embedding_size = PAGE_EMBEDDING_SIZE
    text_embedding_size = WIDTH

    def __init__(self) -> None:
        self._device = select_device()
        self._image_towers: dict[torch.device, ImageTower] = {}

    def embed_pages(self, images: Sequence[Image.Image]) -> FloatArray:
        embed = partial(self._embed_batch, _resize_and_stack(images))
        return run_with_cpu_fallback(embed, self._device).numpy()

    def embed_texts(self, texts: Sequence[str]) -> FloatArray:
        embed = partial(_embed_tokens, _tokenize_texts(texts))
        return run_with_cpu_fallback(embed, self._device).numpy()

    def compute_pixel_gradient(self, image: Image.Image, direction: FloatArray) -> FloatArray:
        """Return gradient times input, (224, 224), with the paper's color as the baseline."""
        compute = partial(_compute_saliency, _resize_and_stack([image]), direction)
        return run_with_cpu_fallback(compute, self._device).numpy()

    def _embed_batch(self, batch: Tensor, device: torch.device) -> Tensor:
        if device not in self._image_towers:
            dtype = select_autocast_dtype(device)
            self._image_towers[device] = load_image_tower(device, dtype, optimize=True)

        def embed_chunk(chunk: Tensor) -> Tensor:
            embeddings: Tensor = self._image_towers[device](_normalize_pixels(chunk.to(device)))
            return embeddings

        # On a CPU, one page per chunk keeps the rounding independent of the batch.
        return _map_batch(embed_chunk, batch, device, cpu_chunk_size=1)


def _embed_tokens(token_ids: Tensor, device: torch.device) -> Tensor:
    tower = load_text_tower(device, select_autocast_dtype(device))
    return normalize(_map_batch(tower, token_ids, device, CPU_TEXT_BATCH_SIZE))


def _compute_saliency(batch: Tensor, direction: FloatArray, device: torch.device) -> Tensor:
    pixels = _normalize_pixels(batch.to(device)).requires_grad_()
    [embedding] = load_image_tower(device, select_autocast_dtype(device))(pixels)
    projection = embedding @ torch.tensor(direction, dtype=torch.float32, device=device)
    [gradient] = torch.autograd.grad(projection, pixels)
    # A ViT uses blank patches as registers, so the plain gradient would highlight empty paper.
    ink = pixels.detach() - pixels.detach().median()
    return (gradient * ink)[0].sum(dim=0).abs().cpu()


def _map_batch(
    function: Callable[[Tensor], Tensor], batch: Tensor, device: torch.device, cpu_chunk_size: int
) -> Tensor:
    """Apply `function` to `batch` in the chunks that suit `device`, and return a CPU tensor."""
    function = torch.no_grad()(function)
    if device == CPU:
        return torch.cat(map_in_threads(function, batch.split(cpu_chunk_size)))
    return run_in_chunks(function, batch, GPU_BATCH_SIZE).cpu()


def _resize_and_stack(images: Sequence[Image.Image]) -> Tensor:
    """Return the pages as uint8 (pages, 224, 224, channels), with one channel if all are gray."""
    for image in images:
        # An image that is not decoded yet may occur twice, and decoding is not thread-safe.
        image.load()
    if any(image.size != (IMAGE_SIZE, IMAGE_SIZE) for image in images):
        # Resizing a page takes longer than embedding it on a GPU.
        images = map_in_threads(resize_page, images)
    if any(image.mode != "L" for image in images):
        images = [image.convert("RGB") for image in images]
    return torch.from_numpy(np.stack([np.atleast_3d(np.asarray(image)) for image in images]))


def _normalize_pixels(batch: Tensor) -> Tensor:
    """Convert uint8 (pages, height, width, 1 or 3) to [-1, 1], as (pages, 3, height, width)."""
    # The result has the channels-last layout, which makes the tower's tokens contiguous.
    return batch.expand(-1, -1, -1, 3).contiguous().permute(0, 3, 1, 2) / 127.5 - 1


def _tokenize_texts(texts: Sequence[str]) -> Tensor:
    """Return padded token ids with the shape (texts, 64), from a tokenizer subprocess."""
    tokenizer_path = download_weights(SIGLIP2_WEIGHTS) / "tokenizer.json"
    command = [sys.executable, "-P", tokenizer_process.__file__, str(tokenizer_path)]
    output = subprocess.check_output(command, input=json.dumps(list(texts)), text=True)
    token_ids = torch.tensor(json.loads(output), dtype=torch.long)
    return token_ids.reshape(len(texts), tokenizer_process.CONTEXT_LENGTH)
