"""Throughput of page embedding and VGG16 training on an NVIDIA GPU, against plain PyTorch loops."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from timeit import timeit

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from torchvision import models, transforms

from benchmarks.harness.metrics import Figure, compare_throughput
from classifier.components.networks.architectures import Vgg16
from classifier.context import Progress, TrainingContext
from classifier.dataset import TrainingSet
from classifier.documents import Document, InputKind, IntArray
from classifier.encoders.devices import select_device
from classifier.encoders.preprocessing import IMAGE_SIZE, resize_page
from classifier.encoders.registry import get_encoder
from classifier.options import Options
from classifier.reading.images import PageImage
from classifier.reading.reader import read_page

EMBEDDING_TARGET_SPEEDUP = 3
TRAINING_TARGET_SPEEDUP = 2
EMBEDDING_REPEAT_COUNT = 5
BATCH_SIZE = 32
EPOCH_COUNT = 16
LOADER_WORKER_COUNT = 4


@dataclass
class PageDataset(Dataset[tuple[Tensor, int]]):
    """Grayscale pages as (pixels, label), with pixels in [-1, 1] and three equal channels."""

    images: Sequence[Image.Image]
    labels: Sequence[int]
    image_transforms: Sequence[object]

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        transform = transforms.Compose([*self.image_transforms, transforms.ToTensor()])
        pixels = transform(self.images[index]) * 2 - 1
        return pixels.expand(3, -1, -1), self.labels[index]


def run_benchmark(dataset_directory: Path) -> Iterator[Figure]:
    """Yield the pages per second of each baseline and of Pigeonhole, and their ratio."""
    if select_device().type != "cuda":
        raise SystemExit("This benchmark needs an NVIDIA GPU.")
    paths = sorted((dataset_directory / "rvl-cdip" / "check").glob("*/*"))
    images = [Image.open(path).convert("L") for path in paths]
    yield from _compare_embedding(images)
    pages = (read_page(PageImage(image), InputKind.PICTURE).as_page() for image in images)
    documents = [Document((page,)) for page in pages]
    training_set = TrainingSet.from_labels(documents, [path.parent.name for path in paths])
    baseline_rate = _measure_baseline_training(training_set)
    training_rate = _measure_training(training_set)
    yield from compare_throughput(
        "training VGG16", baseline_rate, training_rate, TRAINING_TARGET_SPEEDUP
    )


def _compare_embedding(images: Sequence[Image.Image]) -> Iterator[Figure]:
    """Give both sides the same decoded pages: at full size, then as the OCR workers send them."""
    for name, inputs in (("decoded", images), ("resized", list(map(resize_page, images)))):
        yield from compare_throughput(
            f"embedding {name} pages",
            _measure_baseline_embedding(inputs),
            _measure_embedding(inputs),
            EMBEDDING_TARGET_SPEEDUP,
        )
    # Pigeonhole resizes on all cores, so this shows what a baseline gains from them.
    parallel_rate = _measure_baseline_embedding(images, worker_count=torch.get_num_threads())
    yield Figure("baseline on decoded pages, one loader per core", parallel_rate, " pages/s")


def _measure_embedding(images: Sequence[Image.Image]) -> float:
    """Return the encoder's pages per second, from `images` to embeddings in the CPU's memory."""

    def embed_all_pages() -> None:
        for batch in batched(images, BATCH_SIZE, strict=False):
            get_encoder().embed_pages(batch)

    return len(images) / _time_after_warmup(embed_all_pages, EMBEDDING_REPEAT_COUNT)


def _measure_baseline_embedding(images: Sequence[Image.Image], worker_count: int = 0) -> float:
    """Return the pages per second of a float32 loop over torchvision's ViT-B/16.

    That network has the encoder's size. `worker_count` is the number of loader processes.
    """
    network = models.vit_b_16().cuda().eval()
    dataset = PageDataset(images, range(len(images)), [transforms.Resize((IMAGE_SIZE, IMAGE_SIZE))])
    loader = DataLoader(
        dataset, BATCH_SIZE, num_workers=worker_count, persistent_workers=worker_count > 0
    )

    @torch.no_grad()
    def embed_all_pages() -> None:
        for pixels, _ in loader:
            network(pixels.cuda()).cpu()

    return len(images) / _time_after_warmup(embed_all_pages, EMBEDDING_REPEAT_COUNT)


def _measure_training(training_set: TrainingSet) -> float:
    """Return the `vgg16` component's pages per second, excluding the first epoch."""
    epoch_end_times: dict[int, float] = {}

    def record_epoch_end(progress: Progress) -> None:
        epoch_end_times.setdefault(len(progress.curve), time.monotonic())

    Vgg16().fit(training_set, TrainingContext(Options(EPOCH_COUNT), on_progress=record_epoch_end))
    seconds_per_epoch = (epoch_end_times[EPOCH_COUNT] - epoch_end_times[1]) / (EPOCH_COUNT - 1)
    return len(training_set.labels) / seconds_per_epoch


def _measure_baseline_training(training_set: TrainingSet) -> float:
    """Return the pages per second of a plain loop that augments alike and validates each epoch."""
    validation_rows = training_set.holdout_rows
    training_rows = np.setdiff1d(np.arange(len(training_set.labels)), validation_rows)
    augmentation = transforms.RandomAffine(5, shear=10, fill=255)
    training_loader = _create_loader(training_set, training_rows, [augmentation])
    validation_loader = _create_loader(training_set, validation_rows, [])
    network = models.vgg16(num_classes=len(training_set.types)).cuda()
    learning_rate = Vgg16.hyperparameters.max_learning_rate
    optimizer = torch.optim.SGD(network.parameters(), learning_rate, momentum=0.9)

    def run_epoch() -> None:
        network.train()
        for pixels, labels in training_loader:
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(pixels.cuda()), labels.cuda()).backward()
            optimizer.step()
        network.eval()
        with torch.no_grad():
            for pixels, _ in validation_loader:
                network(pixels.cuda()).cpu()

    return len(training_set.labels) / _time_after_warmup(run_epoch, EPOCH_COUNT - 1)


def _create_loader(
    training_set: TrainingSet, rows: IntArray, image_transforms: Sequence[object]
) -> DataLoader[tuple[Tensor, int]]:
    """Return a shuffling loader over the first pages of `rows`, which are decoded beforehand."""
    thumbnails = [training_set.documents[row].pages[0].open_thumbnail() for row in rows]
    images = [thumbnail.convert("L").resize((227, 227)) for thumbnail in thumbnails]
    return DataLoader(
        PageDataset(images, training_set.labels[rows].tolist(), image_transforms),
        BATCH_SIZE,
        shuffle=True,
        num_workers=LOADER_WORKER_COUNT,
        pin_memory=True,
        persistent_workers=True,
    )


def _time_after_warmup(function: Callable[[], None], repeat_count: int) -> float:
    """Call `function` once untimed, and return the mean seconds of `repeat_count` more calls."""
    function()
    return timeit(function, number=repeat_count) / repeat_count
