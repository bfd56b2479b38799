"""Data parallelism on the CPU."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import torch

from classifier.encoders.thread_pool import map_in_threads


@pytest.fixture
def three_threads():
    thread_count = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(thread_count)


def test_map_in_threads_runs_one_serial_item_per_thread(three_threads):
    barrier = Barrier(3, timeout=30)

    def get_thread_count(item):
        barrier.wait()
        return item, torch.get_num_threads()

    assert map_in_threads(get_thread_count, "abc") == [("a", 1), ("b", 1), ("c", 1)]
    assert torch.get_num_threads() == 3
    with ThreadPoolExecutor(1) as executor:
        assert executor.submit(torch.get_num_threads).result() == 3
