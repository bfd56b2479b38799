"""Downloads from a Hugging Face endpoint on loopback, whose responses can fail."""

import errno
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from huggingface_hub import constants

from classifier.encoders.weights import Weights, download_weights, is_cached, retry_download
from classifier.errors import SetupError

WEIGHTS = Weights("example/model", "a" * 40, ("model.safetensors",), "1 kB")
CONTENT = b"weights" * 100


class HubHandler(BaseHTTPRequestHandler):
    """Serves `CONTENT`, once the method's list in `server.failures` is used up."""

    def do_HEAD(self):
        if not self.path.endswith(WEIGHTS.files):
            self.send_error(404)
            return
        self.server.methods.append(self.command)
        failures = self.server.failures[self.command]
        failure = failures.pop(0) if failures else None
        if failure == "disconnect":
            return
        if isinstance(failure, int):
            self.send_error(failure)
            return
        body = CONTENT[:10] if failure == "truncate" else CONTENT
        self.send_response(200)
        self.send_header("X-Repo-Commit", WEIGHTS.revision)
        self.send_header("ETag", '"etag"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_GET(self):
        self.do_HEAD()


@pytest.fixture
def delays(monkeypatch):
    """The seconds that `time.sleep` was asked to wait, which it does not."""
    delays = []
    monkeypatch.setattr("time.sleep", delays.append)
    return delays


@pytest.fixture
def hub(monkeypatch, tmp_path, delays):
    with HTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.failures = {"HEAD": [], "GET": []}
        server.methods = []
        url_template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url_template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("method", "failure"),
    [("HEAD", 503), ("HEAD", "disconnect"), ("GET", 502), ("GET", "truncate")],
)
def test_transient_failure_is_retried(hub, method, failure):
    hub.failures[method] = [failure] * 3
    assert (download_weights(WEIGHTS) / "model.safetensors").read_bytes() == CONTENT
    assert hub.methods.count(method) == 4


@pytest.mark.parametrize(("method", "status"), [("HEAD", 404), ("HEAD", 403), ("GET", 403)])
def test_permanent_failure_is_reported_without_delay(hub, delays, method, status):
    hub.failures[method] = [status]
    with pytest.raises(SetupError, match="example/model"):
        download_weights(WEIGHTS)
    assert delays == []


@pytest.mark.parametrize(("method", "failure"), [("HEAD", "disconnect"), ("GET", 503)])
def test_outage_is_reported_within_30_seconds(hub, delays, method, failure):
    hub.failures[method] = [failure] * 100
    with pytest.raises(SetupError, match="Check the connection"):
        download_weights(WEIGHTS)
    assert 0 < sum(delays) < 30
    assert not is_cached(WEIGHTS)


@pytest.mark.parametrize("variable", ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"])
def test_huge_timeout_does_not_overflow(hub, monkeypatch, variable):
    monkeypatch.setattr(constants, variable, 1_500_000_000)
    download_weights(WEIGHTS)
    assert hub.methods == ["HEAD", "GET"]


def test_cached_weights_need_no_request(hub):
    directory = download_weights(WEIGHTS)
    hub.methods.clear()
    assert is_cached(WEIGHTS)
    assert download_weights(WEIGHTS) == directory
    assert hub.methods == []


def test_urllib_download_is_retried_until_a_client_error(hub):
    hub.failures["GET"] = [503, "disconnect", 404]
    with pytest.raises(HTTPError, match="404"):
        retry_download(lambda: urlopen(f"{hub.url}/model.safetensors"))


def test_full_disk_is_not_retried(delays):
    with pytest.raises(OSError, match="No space"):
        retry_download(Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    assert delays == []
