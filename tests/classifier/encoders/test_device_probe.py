"""Device reports for processes that do not import torch."""

import sys
from ctypes.util import find_library

import pytest

from classifier.encoders import device_probe
from classifier.encoders.device_probe import describe_device, list_gpus
from classifier.errors import SetupError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a Mac has a GPU without a driver")


@pytest.fixture(autouse=True)
def clear_device_variables(monkeypatch):
    monkeypatch.delenv("PIGEONHOLE_DEVICE", raising=False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.fixture
def crashing_driver(monkeypatch):
    """Simulate an installed driver, with which the probe process exits with status 3."""
    monkeypatch.setattr(device_probe, "NVIDIA_DRIVER_LIBRARY", find_library("c"))
    monkeypatch.setattr(device_probe, "PROBE_COMMAND", (sys.executable, "-c", "exit(3)"))


def test_probe_reports_crash(crashing_driver):
    assert "exit status 3" in describe_device().warning
    assert list_gpus() == []


def test_probe_is_skipped_without_driver(crashing_driver, monkeypatch):
    monkeypatch.setattr(device_probe, "NVIDIA_DRIVER_LIBRARY", "libabsent.so.1")
    assert describe_device() == ("CPU", "")
    assert list_gpus() == []


@pytest.mark.parametrize(
    ("variable", "value"),
    [("CUDA_VISIBLE_DEVICES", ""), ("CUDA_VISIBLE_DEVICES", "-1"), ("PIGEONHOLE_DEVICE", "CPU")],
)
def test_probe_is_skipped_if_gpus_are_disabled(crashing_driver, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    assert describe_device() == ("CPU", "")


def test_describe_device_warns_of_absent_override(monkeypatch):
    monkeypatch.setenv("PIGEONHOLE_DEVICE", "cuda:99")
    name, warning = describe_device()
    assert name == "CPU"
    assert warning.startswith("The GPU (cuda:99) cannot be used")


@pytest.mark.parametrize(
    ("value", "expected"), [("CUDA:1", "cuda:1"), (" Cuda ", "cuda"), ("MPS", "mps")]
)
def test_list_gpus_returns_only_the_override(monkeypatch, value, expected):
    monkeypatch.setenv("PIGEONHOLE_DEVICE", value)
    assert list_gpus() == [expected]


@pytest.mark.parametrize("function", [describe_device, list_gpus])
@pytest.mark.parametrize("value", ["gpu", "cuda:", "cuda:-1", "cuda:01", "cuda:256", "cuda:0,1"])
def test_invalid_override_raises_setup_error(monkeypatch, function, value):
    monkeypatch.setenv("PIGEONHOLE_DEVICE", value)
    with pytest.raises(SetupError, match=f'PIGEONHOLE_DEVICE is "{value}"'):
        function()
