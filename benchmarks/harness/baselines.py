"""Baselines that Pigeonhole is compared with, each implemented from its own documentation.

`python -m benchmarks.harness.baselines INPUT_DIRECTORY OUTPUT_PATH` runs the paper's pipeline.
"""

import json
import os
import re
import sys
from collections.abc import Sequence
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

lazy import pytesseract
lazy import torch
lazy from joblib import cpu_count
lazy from nltk.stem import SnowballStemmer
lazy from PIL import Image, ImageOps
lazy from safetensors.torch import load_file
lazy from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
lazy from sklearn.neural_network import MLPClassifier
lazy from sklearn.pipeline import make_pipeline
lazy from torchvision.models import vgg16
lazy from torchvision.transforms.functional import to_tensor

from classifier.encoders.weights import VGG16, download_weights

PAPER_OCR_SIZE = (3300, 3300)
PAPER_IMAGE_SIZE = (227, 227)


def predict_with_paperless_method(
    train_texts: Sequence[str], train_labels: Sequence[str], test_texts: Sequence[str], seed: int
) -> list[str]:
    """Train paperless-ngx's classifier and return a label for each of `test_texts`.

    It is a small MLP on unigram and bigram counts of stemmed words, without stop words.
    """
    stem_word = cache(SnowballStemmer("english").stem)

    def preprocess_text(text: str) -> str:
        words = re.findall(r"\w+", text.lower())
        return " ".join(stem_word(word) for word in words if word not in ENGLISH_STOP_WORDS)

    pipeline = make_pipeline(
        CountVectorizer(preprocessor=preprocess_text, ngram_range=(1, 2), min_df=0.01),
        MLPClassifier(tol=0.01, random_state=seed),
    )
    return list(pipeline.fit(train_texts, train_labels).predict(test_texts))


@cache
def _load_vgg16() -> Any:
    torch.set_num_threads(1)
    network = vgg16(init_weights=False).eval().requires_grad_(False)
    network.load_state_dict(load_file(download_weights(VGG16) / "model.safetensors"), strict=False)
    return network


def _process_page(path: Path) -> tuple[str, int]:
    """Return the OCR text of the image at `path`, and the class index that VGG16 predicts."""
    image = Image.open(path).convert("L")
    text = pytesseract.image_to_string(
        ImageOps.contain(image, PAPER_OCR_SIZE), config="--oem 3 --psm 3"
    )
    pixels = to_tensor(image.resize(PAPER_IMAGE_SIZE).convert("RGB")) * 2 - 1
    return text, int(_load_vgg16()(pixels[None]).argmax())


def run_paper_pipeline(input_directory: Path, output_path: Path) -> None:
    """Run pytesseract and VGG16 on each image as Dauphinee et al. do, with one process per core.

    Writes a JSON object that maps each file name to [text, class index].
    """
    os.environ["OMP_THREAD_LIMIT"] = "1"
    paths = sorted(input_directory.iterdir())
    with get_context("spawn").Pool(cpu_count()) as pool:
        results = pool.map(_process_page, paths, chunksize=1)
    results_by_name = {path.name: result for path, result in zip(paths, results, strict=True)}
    output_path.write_text(json.dumps(results_by_name))


if __name__ == "__main__":
    run_paper_pipeline(*map(Path, sys.argv[1:]))
