"""The `Encoder` contract, for every registered encoder."""

from pkgutil import resolve_name

import numpy as np
import pytest
from PIL import Image

from classifier.encoders.preprocessing import resize_page
from classifier.encoders.registry import DEFAULT_ENCODER_ID, ENCODERS, get_encoder
from tests.support.scans import WORDS, draw_page

PAGES = [draw_page(document_type) for document_type in WORDS]


@pytest.fixture(scope="module", params=ENCODERS)
def encoder(request):
    # Other tests share the default instance, whose weights may be loaded already.
    if request.param == DEFAULT_ENCODER_ID:
        return get_encoder()
    return resolve_name(ENCODERS[request.param])()


@pytest.fixture(scope="module")
def embeddings(encoder):
    return encoder.embed_pages(PAGES)


def find_nearest(queries, candidates):
    """Return the index of the nearest row of `candidates` for each row of `queries`."""
    return np.linalg.norm(queries[:, None] - candidates, axis=2).argmin(axis=1).tolist()


def test_encoder_returns_one_float32_row_per_page(encoder, embeddings):
    assert embeddings.shape == (len(PAGES), encoder.page_embedding_size)
    assert embeddings.dtype == np.float32


def test_encoder_output_is_independent_of_the_batch(encoder, embeddings):
    single_embeddings = np.concatenate([encoder.embed_pages([page]) for page in PAGES])
    page_distance = np.linalg.norm(embeddings - np.roll(embeddings, 1, axis=0))
    assert np.linalg.norm(single_embeddings - embeddings) < 0.15 * page_distance


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_encoder_output_is_identical_for_resized_page(encoder, mode):
    page = PAGES[0].convert(mode)
    resized_page = resize_page(page)
    assert (resized_page.size, resized_page.mode) == ((224, 224), mode)
    assert np.array_equal(encoder.embed_pages([resized_page]), encoder.embed_pages([page]))


def test_encoder_accepts_gray_and_color_pages_in_one_batch(encoder, embeddings):
    mixed_embeddings = encoder.embed_pages([PAGES[0].convert("RGB"), *PAGES[1:]])
    assert np.array_equal(mixed_embeddings, embeddings)


def test_encoder_places_similar_pages_together(encoder, embeddings):
    other_pages = [draw_page(document_type, seed=1).convert("RGB") for document_type in WORDS]
    assert find_nearest(encoder.embed_pages(other_pages), embeddings) == [0, 1, 2]


def test_encoder_accepts_blank_page_of_any_size(encoder):
    embeddings = encoder.embed_pages([Image.new("L", size, 255) for size in [(1, 1), (1500, 1)]])
    assert np.isfinite(embeddings).all()
    assert embeddings.std(axis=1).all()


def test_encoder_matches_texts_to_pages(encoder, embeddings):
    text_embeddings = encoder.embed_texts(["a letter", "an invoice", "minutes of a meeting"])
    assert text_embeddings.shape == (3, encoder.text_embedding_size)
    assert np.linalg.norm(text_embeddings, axis=1) == pytest.approx(1, abs=1e-3)
    similarities = embeddings[:, -encoder.text_embedding_size :] @ text_embeddings.T
    assert similarities.argmax(axis=1).tolist() == [0, 1, 2]


def test_encoder_pixel_gradient_highlights_ink(encoder, embeddings):
    saliency = encoder.compute_pixel_gradient(PAGES[0], embeddings[0] - embeddings[1])
    # The letter's lower half is blank.
    upper_half, lower_half = np.array_split(saliency, 2)
    assert saliency.min() >= 0
    assert upper_half.sum() > 2 * lower_half.sum()
