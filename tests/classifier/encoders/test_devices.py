"""The choice of a device."""

from ctypes.util import find_library

import pytest
import torch

from classifier.encoders import device_probe
from classifier.encoders.device_probe import describe_device, list_gpus
from classifier.encoders.devices import CPU, choose_device, select_device

needs_no_gpu = pytest.mark.skipif(
    torch.cuda.is_available() or torch.backends.mps.is_available(), reason="a GPU is present"
)


@pytest.fixture(autouse=True)
def clear_override(monkeypatch):
    monkeypatch.delenv("PIGEONHOLE_DEVICE", raising=False)


@needs_no_gpu
def test_choose_device_gives_no_warning_without_driver(monkeypatch):
    monkeypatch.setattr(device_probe, "NVIDIA_DRIVER_LIBRARY", "libabsent.so.1")
    assert choose_device() == (CPU, ("CPU", ""))


@needs_no_gpu
def test_choose_device_warns_of_cpu_build_beside_driver(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(device_probe, "NVIDIA_DRIVER_LIBRARY", find_library("c"))
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    device, report = choose_device()
    assert device == CPU
    assert "CPU-only build" in report.warning


@needs_no_gpu
def test_select_device_rejects_listed_gpu_that_cannot_compute(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert select_device.__wrapped__() == CPU
    assert "The GPU (cuda:0) cannot be used" in caplog.text


def test_choose_device_honors_cpu_override(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setenv("PIGEONHOLE_DEVICE", "Cpu")
    assert choose_device() == (CPU, ("CPU", ""))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_each_listed_gpu_can_be_selected(monkeypatch):
    gpus = list_gpus()
    assert len(gpus) == torch.cuda.device_count()
    for gpu in gpus:
        monkeypatch.setenv("PIGEONHOLE_DEVICE", gpu.upper())
        assert describe_device() == (f"{torch.cuda.get_device_name(gpu)} ({gpu})", "")
