"""Recovery from a full GPU, which another process, such as a training run, may cause."""

import logging
from collections.abc import Callable

import torch
from torch import Tensor

from classifier.encoders.devices import CPU

logger = logging.getLogger(__name__)

# Only torch's CUDA allocator raises `OutOfMemoryError`. MPS, the CUDA runtime, cuBLAS and cuDNN
# raise a `RuntimeError` with one of these texts.
OUT_OF_MEMORY_TEXTS = ("out of memory", "_ALLOC_FAILED", "_ALLOCATION_FAILED")


def is_out_of_memory(error: RuntimeError) -> bool:
    """Return whether `error` reports a failed allocation on a GPU."""
    has_text = any(text in str(error) for text in OUT_OF_MEMORY_TEXTS)
    return has_text or isinstance(error, torch.OutOfMemoryError)


def run_in_chunks(function: Callable[[Tensor], Tensor], batch: Tensor, chunk_size: int) -> Tensor:
    """Concatenate `function` of each chunk of `batch`, halving the chunks while memory runs out.

    The error propagates if even one row does not fit.
    """
    chunk_size = min(chunk_size, len(batch))
    while True:
        try:
            return torch.cat([function(chunk) for chunk in batch.split(chunk_size)])
        except RuntimeError as error:
            if chunk_size == 1 or not is_out_of_memory(error):
                raise
            chunk_size //= 2


def run_with_cpu_fallback[T](function: Callable[[torch.device], T], device: torch.device) -> T:
    """Return `function(device)`, or `function(CPU)` if `device` runs out of memory."""
    try:
        return function(device)
    except RuntimeError as error:
        if device == CPU or not is_out_of_memory(error):
            raise
    # Outside the handler, since the traceback keeps the failed call's tensors alive.
    logger.warning("The GPU (%s) is out of memory, so the CPU does this step.", device)
    return function(CPU)
