"""Request latency and the growth of background work in large collections of synthetic pages."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import servers
from benchmarks.harness.client import wait_until
from benchmarks.harness.installation import PROJECT_ROOT, Installation
from benchmarks.harness.load_generator import Reviewer, collect_p95_latencies, generate_load
from benchmarks.harness.metrics import Figure
from benchmarks.harness.resource_usage import ResourceUsage, measure_resource_usage
from benchmarks.harness.synthetic_pages import COLLECTION_NAME, PageGenerator

SMALL_PAGE_COUNT = 10_000
LARGE_PAGE_COUNT = 100_000
REPLICATION_FACTOR = 100
REVIEWER_COUNT = 10
REVIEW_SECONDS = 90
JOB_TIMEOUT_SECONDS = 1800
# Frequency ranks of words that occur on about 0.1%, 4% and 30% of the pages.
SEARCH_WORD_RANKS = {
    "search for a rare word": 20_000,
    "search": 1000,
    "search for a common word": 50,
}


def run_benchmark(dataset_directory: Path) -> Iterator[Figure]:
    """Measure 100,000 pages on SQLite, and 1,000,000 on PostgreSQL."""
    for run_stage in (_measure_sqlite, _measure_postgresql):
        with TemporaryDirectory() as temporary_directory:
            yield from run_stage(Path(temporary_directory))


def _measure_sqlite(data_directory: Path) -> Iterator[Figure]:
    """Yield latencies at the large size, and each operation's growth from the small size."""
    installation = Installation(data_directory)
    usages_by_size: dict[int, dict[str, ResourceUsage]] = {}
    for page_count in (SMALL_PAGE_COUNT, LARGE_PAGE_COUNT):
        _run_steps(
            installation,
            f"insert_pages {page_count}",
            f"set_labels {page_count // 2}",
            "run_maintenance",
        )
        with _run_server_with_reviewers(installation) as reviewers:
            usages = {"training": _measure_training(reviewers[0])}
            if page_count == LARGE_PAGE_COUNT:
                yield from _measure_request_latencies(reviewers, "SQLite")
        _run_steps(installation, "set_labels 0", "invalidate_predictions", "run_maintenance")
        with _run_server_with_reviewers(installation) as (operator, *reviewers):
            with generate_load([reviewer.build_review_tasks() for reviewer in reviewers]):
                usages["scoring again"] = _measure_rescoring(operator)
            rescoring_latencies = collect_p95_latencies(
                reviewers, "review while scoring again", per_request=False
            )
            usages |= _measure_bulk_operations(installation, operator)
        usages_by_size[page_count] = usages

    training = usages_by_size[LARGE_PAGE_COUNT]["training"]
    rescoring = usages_by_size[LARGE_PAGE_COUNT]["scoring again"]
    yield Figure(
        f"training on {LARGE_PAGE_COUNT // 2:,} labels", training.seconds, " s", at_most=300
    )
    yield Figure("in", training.peak_process_gb, " GB", at_most=6)
    yield Figure(f"scoring {LARGE_PAGE_COUNT:,} pages again", rescoring.seconds, " s", at_most=120)
    yield from rescoring_latencies
    for name, usage in usages_by_size[LARGE_PAGE_COUNT].items():
        growth = usage.seconds / usages_by_size[SMALL_PAGE_COUNT][name].seconds
        yield Figure(f"growth of {name} (to {usage.seconds:.1f} s)", growth, "-fold", at_most=12)
    for page_count, usages in usages_by_size.items():
        peak_gb = usages["scoring again"].peak_process_gb
        yield Figure(f"a worker's memory while scoring {page_count:,}", peak_gb, " GB")


def _measure_postgresql(data_directory: Path) -> Iterator[Figure]:
    """Predict a small collection, replicate it with its predictions, and yield latencies."""
    with servers.run_postgres() as postgres, servers.create_redis_daemon() as redis:
        installation = Installation(data_directory, servers.get_server_environment(postgres, redis))
        _run_steps(
            installation, f"insert_pages {SMALL_PAGE_COUNT}", "set_labels 1280", "run_maintenance"
        )
        with _run_server_with_reviewers(installation) as reviewers:
            _measure_training(reviewers[0])
        _run_steps(installation, "set_labels 0")
        with _run_server_with_reviewers(installation) as reviewers:
            _measure_rescoring(reviewers[0])
        _run_steps(
            installation,
            f"replicate_rows {REPLICATION_FACTOR}",
            "set_labels 50000",
            "run_maintenance",
        )
        with _run_server_with_reviewers(installation) as reviewers:
            yield from _measure_request_latencies(reviewers, "PostgreSQL")


def _run_steps(installation: Installation, *steps: str) -> str:
    """Run each step of `synthetic_collection` in a subprocess, and return the last output."""
    runner = replace(
        installation,
        settings={**installation.settings, "PYTHONPATH": str(PROJECT_ROOT)},
        program=(sys.executable, "-m", "benchmarks.harness.synthetic_collection"),
    )
    outputs = [runner.run_command(*step.split()) for step in steps]
    return outputs[-1]


@contextmanager
def _run_server_with_reviewers(installation: Installation) -> Iterator[list[Reviewer]]:
    [collection_id] = _run_steps(installation, "print_collection_id").split()
    session_keys = installation.create_sessions(REVIEWER_COUNT)
    with installation.run_server() as server:
        yield [Reviewer(server.url, collection_id, session_key) for session_key in session_keys]


def _measure_training(operator: Reviewer) -> ResourceUsage:
    """Measure until a new version is active, then wait unmeasured for its predictions."""
    with measure_resource_usage() as usage:
        response = operator.send_request(
            f"{operator.api_url}versions/", "POST", json={"use_anyway": True}
        )
        version_path = f"versions/{response.json()['id']}/"
        wait_until(
            lambda: operator.get_json(version_path)["in_use"], "training", JOB_TIMEOUT_SECONDS
        )
    wait_until(
        lambda: operator.get_json(version_path)["state"] == "done",
        "the predictions",
        JOB_TIMEOUT_SECONDS,
    )
    return usage


def _measure_request_latencies(reviewers: list[Reviewer], database_name: str) -> list[Figure]:
    """Review and browse for `REVIEW_SECONDS`, and return each request's 95th percentile."""
    vocabulary = PageGenerator().vocabulary
    queries = {name: vocabulary[rank] for name, rank in SEARCH_WORD_RANKS.items()}
    task_lists = [
        [*reviewer.build_review_tasks(), *reviewer.build_browse_tasks(queries)]
        for reviewer in reviewers
    ]
    with generate_load(task_lists):
        time.sleep(REVIEW_SECONDS)
    return collect_p95_latencies(reviewers, database_name, per_request=True)


def _measure_rescoring(operator: Reviewer) -> ResourceUsage:
    """Pin the active version, so that no retraining replaces it, and measure predicting with it."""
    versions = operator.get_json("versions/")["results"]
    active_version_id = next(version["id"] for version in versions if version["in_use"])

    def are_batches_finished() -> bool:
        time.sleep(1)
        batches = operator.get_json("batches/")["results"]
        return all(batch["progress"]["finished"] for batch in batches)

    with measure_resource_usage() as usage:
        operator.send_request(f"{operator.api_url}versions/{active_version_id}/use/", "POST")
        wait_until(are_batches_finished, "the predictions", JOB_TIMEOUT_SECONDS)
    return usage


def _measure_bulk_operations(
    installation: Installation, operator: Reviewer
) -> dict[str, ResourceUsage]:
    """Measure duplicate detection, similarity search, clustering and the CSV export."""
    document_id = operator.get_json("documents/")["results"][0]["document_id"]

    def cluster_documents() -> None:
        operator.send_request(f"{operator.api_url}groups/", "POST")
        wait_until(lambda: operator.get_json("groups/")["count"], "clustering", JOB_TIMEOUT_SECONDS)

    site_url = operator.site_url
    operations: dict[str, Callable[[], object]] = {
        "duplicates": partial(operator.send_request, f"{site_url}duplicates/"),
        "more like this": partial(
            operator.send_request, f"{site_url}documents/?like={document_id}"
        ),
        "groups": cluster_documents,
        "export": partial(installation.export_rows, COLLECTION_NAME),
    }
    usages = {}
    for name, run_operation in operations.items():
        with measure_resource_usage() as usage:
            run_operation()
        usages[name] = usage
    return usages
