"""Data parallelism on the CPU: one item per core, rather than all cores on each operator."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch

from classifier.encoders.devices import limit_to_one_thread


def map_in_threads[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Apply `function` to each item, on as many threads as torch has. Each runs torch serially.

    Unlike intra-op threads, these never wait for each other, which matters when OCR occupies the
    cores too. `function` must release the GIL, as torch and Pillow do.
    """
    executor = _get_executor(torch.get_num_threads())
    # A pool thread's setting also becomes the default of new threads, which this restores.
    with limit_to_one_thread():
        return list(executor.map(function, items))


@cache
def _get_executor(thread_count: int) -> ThreadPoolExecutor:
    """Return a long-lived pool, because oneDNN's compiled primitives are cached per thread."""
    return ThreadPoolExecutor(thread_count, initializer=torch.set_num_threads, initargs=(1,))
