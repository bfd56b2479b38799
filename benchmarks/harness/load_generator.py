"""A closed-loop load generator: concurrent reviewers who send browser and API requests."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Event
from typing import Any

import numpy as np
import requests

from benchmarks.harness.metrics import Figure

MEAN_THINK_TIME_SECONDS = 2
REQUEST_TIMEOUT_SECONDS = 600
MAX_LATENCY_MS = 200
# Django accepts any token that the cookie and the header agree on.
CSRF_TOKEN = "x" * 32
API_LIST_PATHS = ("documents", "documents/queue", "batches", "pages", "decisions")

type Task = Callable[[], object]


class Reviewer:
    """A simulated user of one collection, who records latencies by request name."""

    def __init__(self, server_url: str, collection_id: str, session_key: str) -> None:
        self.site_url = f"{server_url}/collections/{collection_id}/"
        self.api_url = f"{server_url}/api/collections/{collection_id}/"
        self.latencies_ms: dict[str, list[float]] = defaultdict(list)
        self._session = requests.Session()
        self._session.cookies.update(
            {"pigeonhole_session": session_key, "pigeonhole_csrf": CSRF_TOKEN}
        )
        self._session.headers.update({"X-CSRFToken": CSRF_TOKEN, "Connection": "close"})

    def send_request(self, url: str, method: str = "GET", **options: Any) -> requests.Response:
        """Send an untimed request. Raises `RuntimeError` for a redirect or an error status."""
        response = self._session.request(
            method, url, timeout=REQUEST_TIMEOUT_SECONDS, allow_redirects=False, **options
        )
        if response.status_code >= 300:
            raise RuntimeError(
                f"{method} {url} returned {response.status_code}: {response.text[:300]}"
            )
        return response

    def get_json(self, path: str) -> Any:
        """GET `path`, relative to `api_url`, untimed, and return the decoded response."""
        return self.send_request(self.api_url + path).json()

    def time_request(
        self, name: str, url: str, method: str = "GET", **options: Any
    ) -> requests.Response:
        """Send a request and append its latency to `latencies_ms[name]`."""
        start_time = time.monotonic()
        response = self.send_request(url, method, **options)
        self.latencies_ms[name].append(1000 * (time.monotonic() - start_time))
        return response

    def confirm_next_document(self) -> None:
        """Fetch the review queue, and confirm the first type offered for its first document."""
        html = self.time_request("queue", f"{self.site_url}review/cards/", "POST").text
        if match := re.search(r'data-document="(.+?)".+?data-type="(.+?)"', html, re.DOTALL):
            decision = {"document": match[1], "type": match[2]}
            self.time_request("decision", f"{self.api_url}decisions/", "POST", json=decision)

    def build_review_tasks(self) -> list[Task]:
        """Return one cycle of reviewing: two decisions, a contact sheet and the dashboard."""
        return [
            self.confirm_next_document,
            self.confirm_next_document,
            partial(self.time_request, "contact sheet", f"{self.site_url}sheets/next/", "POST"),
            partial(self.time_request, "dashboard", self.site_url),
        ]

    def build_browse_tasks(self, queries: dict[str, str]) -> list[Task]:
        """Return one cycle of list and search requests.

        `queries` maps request names to search terms. The API is searched for `queries["search"]`.
        """
        urls = {
            "documents": f"{self.site_url}documents/?status=suggested&page=3",
            **{name: f"{self.site_url}documents/?q={query}" for name, query in queries.items()},
            **{f"API {path}": f"{self.api_url}{path}/" for path in API_LIST_PATHS},
            "API search": f"{self.api_url}documents/?quick=true&q={queries['search']}",
        }
        return [partial(self.time_request, name, url) for name, url in urls.items()]


@contextmanager
def generate_load(task_lists: Sequence[Sequence[Task]]) -> Iterator[None]:
    """Repeat each list of tasks on its own thread, shuffled and with pauses, during the block.

    An exception in a task is raised when the block ends.
    """
    stop_event = Event()

    def repeat_tasks(tasks: Sequence[Task], seed: int) -> None:
        rng = np.random.default_rng(seed)
        while not stop_event.is_set():
            for index in rng.permutation(len(tasks)).tolist():
                if not stop_event.wait(MEAN_THINK_TIME_SECONDS * rng.uniform(0.5, 1.5)):
                    tasks[index]()

    with ThreadPoolExecutor(len(task_lists)) as pool:
        futures = [pool.submit(repeat_tasks, tasks, seed) for seed, tasks in enumerate(task_lists)]
        try:
            yield
        finally:
            stop_event.set()
        for future in futures:
            future.result()


def collect_p95_latencies(
    reviewers: Sequence[Reviewer], label: str, *, per_request: bool
) -> list[Figure]:
    """Return the 95th percentile latency, per request name or overall, and clear the samples."""
    latencies_ms: dict[str, list[float]] = defaultdict(list)
    for reviewer in reviewers:
        for request_name, samples in reviewer.latencies_ms.items():
            figure_name = f"{label}, {request_name}" if per_request else label
            latencies_ms[figure_name].extend(samples)
        reviewer.latencies_ms.clear()
    return [
        Figure(name, float(np.percentile(samples, 95)), " ms", at_most=MAX_LATENCY_MS)
        for name, samples in sorted(latencies_ms.items())
    ]
