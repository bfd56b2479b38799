"""Measures the wall-clock time of a block and the peak memory of child processes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event, Thread

import psutil

from benchmarks.harness.metrics import Figure

SAMPLE_INTERVAL_SECONDS = 0.25
BYTES_PER_GB = 10**9
STARTUP_SECONDS = 15
IDLE_SECONDS = 40


@dataclass
class ResourceUsage:
    """Wall-clock time and peak resident set size (RSS)."""

    seconds: float = 0
    peak_total_gb: float = 0
    """The peak of the sum over processes, which counts shared libraries once per process."""
    peak_process_gb: float = 0
    """The peak of any single process."""

    def to_figures(self, name: str) -> list[Figure]:
        """Return the duration and the peak total memory, without targets."""
        return [Figure(name, self.seconds, " s"), Figure("in", self.peak_total_gb, " GB")]


@contextmanager
def measure_resource_usage(pid: int | None = None) -> Iterator[ResourceUsage]:
    """Sample the RSS of the descendants of `pid`, by default this process, during the block.

    The result is complete when the block ends.
    """
    usage = ResourceUsage()
    stop_event = Event()
    start_time = time.monotonic()

    def sample_memory() -> None:
        while not stop_event.wait(SAMPLE_INTERVAL_SECONDS):
            sizes_gb = []
            for process in psutil.Process(pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    sizes_gb.append(process.memory_info().rss / BYTES_PER_GB)
            usage.peak_total_gb = max(usage.peak_total_gb, sum(sizes_gb))
            usage.peak_process_gb = max([usage.peak_process_gb, *sizes_gb])

    Thread(target=sample_memory, daemon=True).start()
    try:
        yield usage
    finally:
        stop_event.set()
        usage.seconds = time.monotonic() - start_time


def measure_idle_usage(pid: int) -> tuple[float, float]:
    """Return the percentage of a core and the summed RSS in MB of `pid` and its descendants.

    The CPU time is averaged over `IDLE_SECONDS`, which begin after `STARTUP_SECONDS`.
    """
    time.sleep(STARTUP_SECONDS)
    root = psutil.Process(pid)
    processes = [root, *root.children(recursive=True)]

    def sum_cpu_seconds() -> float:
        return float(sum(sum(process.cpu_times()[:2]) for process in processes))

    initial_seconds = sum_cpu_seconds()
    time.sleep(IDLE_SECONDS)
    core_percent = 100 * (sum_cpu_seconds() - initial_seconds) / IDLE_SECONDS
    return core_percent, sum(process.memory_info().rss for process in processes) / 10**6
