"""Recovery from a full GPU."""

import numpy as np
import pytest
import torch

from classifier.encoders.devices import CPU, select_device
from classifier.encoders.out_of_memory import run_in_chunks, run_with_cpu_fallback
from classifier.encoders.siglip import Siglip2Encoder
from tests.support.scans import WORDS, draw_page

GPU = torch.device("cuda:1")
MEMORY_ERRORS = [
    torch.OutOfMemoryError(),
    RuntimeError("MPS backend out of memory (MPS allocated: 9.01 GB)"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
]


@pytest.mark.parametrize("error", MEMORY_ERRORS)
def test_run_in_chunks_halves_chunks_until_they_fit(error):
    chunk_sizes = []

    def negate_chunk(chunk):
        chunk_sizes.append(len(chunk))
        if len(chunk) > 2:
            raise error
        return -chunk

    assert run_in_chunks(negate_chunk, torch.arange(5), 64).tolist() == [0, -1, -2, -3, -4]
    assert chunk_sizes == [5, 2, 2, 1]


@pytest.mark.parametrize("error", MEMORY_ERRORS)
def test_cpu_takes_over_if_one_row_does_not_fit(error, caplog):
    def raise_error(chunk):
        raise error

    def negate_on_device(device):
        return run_in_chunks(torch.neg if device == CPU else raise_error, torch.arange(3), 64)

    assert run_with_cpu_fallback(negate_on_device, GPU).tolist() == [0, -1, -2]
    assert "(cuda:1) is out of memory" in caplog.text


def test_other_errors_are_not_retried():
    calls = []

    def raise_error(chunk):
        calls.append(chunk)
        raise RuntimeError("shapes cannot be multiplied")

    with pytest.raises(RuntimeError, match="shapes"):
        run_with_cpu_fallback(lambda _: run_in_chunks(raise_error, torch.arange(4), 4), GPU)
    assert len(calls) == 1


@pytest.fixture
def limit_gpu_memory():
    """Return a function that leaves this process only `free_bytes` more of the GPU's memory."""
    if select_device().type != "cuda":
        pytest.skip("needs an NVIDIA GPU")

    def limit_gpu_memory(free_bytes):
        torch.cuda.empty_cache()
        _, total_bytes = torch.cuda.mem_get_info()
        limit_bytes = torch.cuda.memory_reserved() + free_bytes
        torch.cuda.set_per_process_memory_fraction(limit_bytes / total_bytes)

    yield limit_gpu_memory
    torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.parametrize("is_tower_loaded", [True, False])
def test_embed_pages_succeeds_on_full_gpu(limit_gpu_memory, is_tower_loaded, caplog):
    pages = [draw_page(document_type) for document_type in WORDS] * 16
    loaded_encoder = Siglip2Encoder()
    expected = loaded_encoder.embed_pages(pages)
    limit_gpu_memory(64 * 2**20)
    error_count = torch.cuda.memory_stats()["num_ooms"]
    embeddings = (loaded_encoder if is_tower_loaded else Siglip2Encoder()).embed_pages(pages)
    assert torch.cuda.memory_stats()["num_ooms"] > error_count
    assert ("the CPU does this step" not in caplog.text) == is_tower_loaded
    page_distance = np.linalg.norm(expected - np.roll(expected, 1, axis=0))
    assert np.linalg.norm(embeddings - expected) < 0.2 * page_distance
