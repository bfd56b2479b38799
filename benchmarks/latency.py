"""User-facing latencies on real pages. Part of `bench speed`."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from benchmarks.harness.client import Client, wait_until
from benchmarks.harness.installation import PROJECT_ROOT, Installation
from benchmarks.harness.load_generator import Reviewer, collect_p95_latencies, generate_load
from benchmarks.harness.metrics import Figure
from benchmarks.harness.rvl_cdip import list_check_scans
from benchmarks.harness.samples import count_files
from benchmarks.harness.servers import find_free_port

SMALL_BATCH_SIZE = 10
REVIEWER_COUNT = 3
REVIEW_SECONDS = 40
IMPORT_TIMEOUT_SECONDS = 3600


def measure_new_collection(
    dataset_directory: Path, data_directory: Path, sample_directory: Path
) -> Iterator[Figure]:
    """Yield start-up, first-prediction and review latencies while `check` is uploaded.

    The collection has only type names, and the server has processed no page since it started.
    `sample_directory` supplies a small batch that competes with the large one.
    """
    installation = Installation(data_directory, program=[str(PROJECT_ROOT / "run")])
    port = find_free_port()
    scan_paths = sorted(list_check_scans(dataset_directory), key=lambda path: path.name)
    type_names = {path.parent.name for path in scan_paths}
    installation.run_command("add_types", *type_names, "--collection", "new")
    with installation.run_server(port):
        client = Client(port).authenticate_new_user(installation)
    start_time = time.monotonic()
    with installation.run_server(port), ThreadPoolExecutor() as pool:
        yield Figure("a second start", time.monotonic() - start_time, " s", at_most=5)
        wait_until(lambda: _are_queues_empty(client), "the type names to be embedded")
        batches_path = f"{_get_collection_path(client)}batches/"

        start_time = time.monotonic()
        upload_future = pool.submit(_upload_batch, client, "large", scan_paths)
        wait_until(lambda: _count_documents(client, "status=suggested"), "the first prediction")
        seconds = time.monotonic() - start_time
        yield Figure("the first suggestion, from names", seconds, " s", at_most=10)
        upload_future.result()

        start_time = time.monotonic()
        small_paths = sorted(sample_directory.iterdir())[:SMALL_BATCH_SIZE]
        small_batch_path = _upload_batch(client, "small", small_paths)
        wait_until(
            lambda: client.get_json(small_batch_path)["progress"]["finished"], "the small batch"
        )
        seconds = time.monotonic() - start_time
        yield Figure(f"{SMALL_BATCH_SIZE} pages beside a large batch", seconds, " s")

        reviewers = [
            Reviewer(client.base_url, _get_collection_id(client), session_key)
            for session_key in installation.create_sessions(REVIEWER_COUNT)
        ]
        with generate_load([reviewer.build_review_tasks() for reviewer in reviewers]):
            time.sleep(REVIEW_SECONDS)
        if client.get_json(batches_path)["results"][0]["progress"]["finished"]:
            raise RuntimeError(
                f"The large batch finished within REVIEW_SECONDS={REVIEW_SECONDS}, "
                "so the review latencies were not measured under load."
            )
        yield from collect_p95_latencies(
            reviewers, "review while a batch is read", per_request=False
        )


def measure_retraining(installation: Installation) -> Iterator[Figure]:
    """Yield the duration of the first two training runs after the server starts.

    One label is changed before each run, because unchanged labels reuse the fitted components.
    """
    port = find_free_port()
    with installation.run_server(port):
        client = Client(port).authenticate_new_user(installation, "trainer")
        collection_path = _get_collection_path(client)
        document = client.get_json(f"{collection_path}documents/?status=confirmed")["results"][0]
        type_ids = {
            row["name"]: row["id"] for row in client.get_all_results(f"{collection_path}types/")
        }
        true_type_id = type_ids.pop(document["type"])
        other_type_id = min(type_ids.values())
        for name, type_id in (("the first time", other_type_id), ("again", true_type_id)):
            client.post_json(
                f"{collection_path}decisions/", document=document["document_id"], type=type_id
            )
            time.sleep(3)
            yield Figure(f"retraining, {name}", _time_training(client), " s", at_most=5)


@contextmanager
def measure_prediction_latency(client: Client, page_directory: Path) -> Iterator[list[Figure]]:
    """Time the first and the last page's first prediction while the block imports `page_directory`.

    The yielded list is filled when the block ends.
    """
    figures: list[Figure] = []
    collection_path = _get_collection_path(client)
    initial_count = _count_documents(client)
    page_count = count_files(page_directory)

    def is_batch_created() -> bool:
        batches = client.get_all_results(f"{collection_path}batches/")
        return bool(batches[-1]["name"] == page_directory.name)

    def count_new_predictions() -> int:
        counts = client.get_json(collection_path)["documents"]
        return int(counts["total"] - counts["unsorted"] - initial_count)

    def wait_for_timestamp(condition: Callable[[], object], description: str) -> float:
        wait_until(condition, description, IMPORT_TIMEOUT_SECONDS)
        return time.monotonic()

    def record_timestamps() -> tuple[float, float, float]:
        return (
            wait_for_timestamp(is_batch_created, "the batch"),
            wait_for_timestamp(count_new_predictions, "the first prediction"),
            wait_for_timestamp(lambda: count_new_predictions() >= page_count, "all predictions"),
        )

    with ThreadPoolExecutor() as pool:
        timestamps_future = pool.submit(record_timestamps)
        yield figures
        end_time = time.monotonic()
        start_time, first_prediction_time, last_prediction_time = timestamps_future.result()
    first_latency = first_prediction_time - start_time
    percentage = 100 * (last_prediction_time - start_time) / (end_time - start_time)
    figures += [
        Figure("the first suggestion, from labels", first_latency, " s", at_most=10),
        Figure("one for every page", percentage, "% of the reading time", at_most=100 / 3),
    ]


@cache
def _get_collection_id(client: Client) -> str:
    """Return the UUID of the first collection."""
    return str(client.get_json("collections/")["results"][0]["id"])


def _get_collection_path(client: Client) -> str:
    return f"collections/{_get_collection_id(client)}/"


def _are_queues_empty(client: Client) -> bool:
    return not any(queue["jobs"] for queue in client.get_json("status/")["queues"])


def _count_documents(client: Client, query_string: str = "") -> int:
    return int(client.get_json(f"{_get_collection_path(client)}documents/?{query_string}")["count"])


def _time_training(client: Client) -> float:
    """Request a new model version, and return the seconds until its state is "done"."""
    versions_path = f"{_get_collection_path(client)}versions/"
    start_time = time.monotonic()
    version_path = f"{versions_path}{client.post_json(versions_path)['id']}/"
    wait_until(lambda: client.get_json(version_path)["state"] == "done", "training to finish")
    return time.monotonic() - start_time


def _upload_batch(client: Client, batch_name: str, paths: list[Path]) -> str:
    """Create a batch, upload `paths` to it in order, and return the batch's API path."""
    batches_path = f"{_get_collection_path(client)}batches/"
    batch_path = f"{batches_path}{client.post_json(batches_path, name=batch_name)['id']}/"
    for path in paths:
        files = {"file": (path.name, path.read_bytes())}
        client.send_request("POST", f"api/{batch_path}scans/", files=files)
    return batch_path
