"""Page images as a network's input, with the data augmentation of Dauphinee et al."""

import math
from collections.abc import Sequence
from itertools import chain
from tempfile import TemporaryFile

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from classifier.components.networks.batching import BatchDataset
from classifier.documents import Document, IntArray
from classifier.options import Options

MAX_SHEAR = math.radians(10)
MAX_ROTATION = math.radians(5)
NOISE_PROBABILITY = 0.01
# A longer document is sampled at even intervals.
MAX_PAGES_PER_DOCUMENT = 8


class ImageDataset(BatchDataset):
    """One example per page: its grayscale thumbnail, resized to `size` x `size` pixels."""

    use_mixed_precision = True

    def __init__(
        self,
        documents: Sequence[Document],
        size: int,
        *,
        mean: float,
        std: float,
        use_augmentation: bool,
    ) -> None:
        self._mean = mean
        self._std = std
        self._use_augmentation = use_augmentation
        sampled_pages = [
            document.pages[:: math.ceil(len(document.pages) / MAX_PAGES_PER_DOCUMENT)]
            for document in documents
        ]
        page_counts = [len(pages) for pages in sampled_pages]
        self.document_indices = np.repeat(np.arange(len(documents)), page_counts)
        # Decoded once, into a memory-mapped file: 400,000 pages would take 20 GB of memory.
        with TemporaryFile() as file:
            self.pixels = np.memmap(file, np.uint8, "w+", shape=(sum(page_counts), 1, size, size))
        for row, page in enumerate(chain.from_iterable(sampled_pages)):
            image = page.open_thumbnail().convert("L")
            self.pixels[row] = np.asarray(image.resize((size, size), Image.Resampling.BILINEAR))

    def load_batch(self, rows: IntArray) -> Tensor:
        return torch.from_numpy(self.pixels[rows])

    def transform_batch(self, batch: Tensor, augmentation: Options | None) -> Tensor:
        pixels = batch / 255
        if augmentation and self._use_augmentation:
            pixels = augment_images(pixels, augmentation)
        rgb = ((pixels - self._mean) / self._std).expand(-1, 3, -1, -1)
        return rgb.contiguous(memory_format=torch.channels_last)


def augment_images(pixels: Tensor, options: Options) -> Tensor:
    """Randomly shear and rotate a batch (images, 1, height, width) in [0, 1], on its device."""
    image_count = len(pixels)
    shear_factor, angle_factor = torch.rand(2, image_count, device=pixels.device) * 2 - 1
    shear = (shear_factor * MAX_SHEAR).tan()
    angle = angle_factor * MAX_ROTATION
    if options.quarter_turns:
        angle += torch.randint(4, (image_count,), device=pixels.device) * math.pi / 2
    cos, sin = angle.cos(), angle.sin()
    zero = torch.zeros_like(angle)
    matrices = torch.stack([cos, cos * shear - sin, zero, sin, sin * shear + cos, zero], dim=1)
    grid = affine_grid(matrices.view(image_count, 2, 3), list(pixels.shape), align_corners=False)
    # Inverted, so that zero padding fills the corners with white.
    pixels = 1 - grid_sample(1 - pixels, grid, align_corners=False)
    if options.salt_and_pepper:
        draws = torch.rand_like(pixels)
        noise = (draws < NOISE_PROBABILITY / 2).float()
        pixels = torch.where(draws < NOISE_PROBABILITY, noise, pixels)
    return pixels
