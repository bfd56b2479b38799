"""The workers' cost when idle, their fairness under load, and their scaling over hosts."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.fairness import measure_start_delays
from benchmarks.harness.installation import Installation
from benchmarks.harness.metrics import Figure
from benchmarks.harness.resource_usage import measure_idle_usage
from benchmarks.scaling import measure_worker_scaling


def run_benchmark(dataset_directory: Path) -> Iterator[Figure]:
    """Yield the figures of an idle installation, of a busy one, and of two stock workers."""
    with TemporaryDirectory() as directory:
        with Installation(Path(directory, "idle")).run_server() as server:
            core_percent, megabytes = measure_idle_usage(server.process.pid)
        yield Figure("idle", core_percent, "% of a core", at_most=1)
        yield Figure("and", megabytes, " MB", at_most=600)
        yield from measure_start_delays(dataset_directory, Path(directory, "fairness"))
        yield from measure_worker_scaling(dataset_directory, Path(directory, "scaling"))
