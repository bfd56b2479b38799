"""An API client that retries until the server responds, and a polling function."""

import time
from collections.abc import Callable
from typing import Any, Self

import requests

from benchmarks.harness.installation import Installation

DEFAULT_TIMEOUT_SECONDS = 240
REQUEST_TIMEOUT_SECONDS = 60
POLL_INTERVAL_SECONDS = 0.25


class Client:
    """A token-authenticated client of the server on a local port."""

    def __init__(self, port: int) -> None:
        self.base_url = f"http://127.0.0.1:{port}"
        self._headers: dict[str, str] = {}

    def authenticate_new_user(
        self, installation: Installation, username: str = "archivist"
    ) -> Self:
        """Wait for the server, create a superuser, and use its token in later requests."""
        self.send_request("GET", "health/")
        installation.run_command(
            "createsuperuser", "--noinput", "--username", username, "--email", ""
        )
        token = installation.run_command("drf_create_token", username).split()[2]
        self._headers["Authorization"] = f"Token {token}"
        return self

    def send_request(self, method: str, path: str, **options: Any) -> requests.Response:
        """Send a request to `path`, relative to the site's root, with `requests`' `options`.

        Retries after a connection error or a 5xx status. Raises `HTTPError` for a 4xx status.
        """

        def attempt_request() -> requests.Response | None:
            try:
                response = requests.request(
                    method,
                    f"{self.base_url}/{path}",
                    headers=self._headers,
                    timeout=REQUEST_TIMEOUT_SECONDS,
                    **options,
                )
            except requests.RequestException:
                return None
            if response.status_code >= 500:
                return None
            response.raise_for_status()
            return response

        return wait_until(attempt_request, f"a response to {method} {path}")

    def get_json(self, path: str) -> Any:
        """GET `path`, relative to `/api/`, and return the decoded response."""
        return self.send_request("GET", f"api/{path}").json()

    def post_json(self, path: str, **body: Any) -> Any:
        """POST `body` as JSON to `path`, relative to `/api/`, and return the decoded response."""
        return self.send_request("POST", f"api/{path}", json=body).json()

    def get_all_results(self, path: str) -> list[Any]:
        """Return the rows of every page of a paginated list. `path` must have no query string."""
        pages = [self.get_json(path)]
        while pages[-1]["next"]:
            pages.append(self.get_json(f"{path}?page={len(pages) + 1}"))
        return [row for page in pages for row in page["results"]]


def wait_until[T](
    condition: Callable[[], T | None], description: str, timeout: float = DEFAULT_TIMEOUT_SECONDS
) -> T:
    """Poll `condition` and return its first true result, or raise after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting for {description} after timeout={timeout} s.")
        time.sleep(POLL_INTERVAL_SECONDS)
    return result
