"""Device, precision and threading settings for torch."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from classifier.encoders.device_probe import (
    CPU_NAME,
    DEVICE_VARIABLE,
    DeviceReport,
    get_device_override,
    is_nvidia_gpu_expected,
)

logger = logging.getLogger(__name__)

CPU = torch.device("cpu")


@cache
def select_device() -> torch.device:
    """Return this process's device. The first call chooses it, and logs why a GPU is not used.

    Raises `SetupError` if `PIGEONHOLE_DEVICE` is invalid.
    """
    device, report = choose_device()
    if report.warning:
        logger.warning("%s", report.warning)
    if device.type == "cuda":
        # Calls that name no device, such as autocast's checks, would otherwise use cuda:0.
        torch.cuda.set_device(device)
    return device


def choose_device() -> tuple[torch.device, DeviceReport]:
    """Return the first candidate that passes a test computation, or else the CPU, with a report.

    The candidates are `PIGEONHOLE_DEVICE` if it is set, or else each CUDA device, then Apple's MPS.
    """
    warning = ""
    for device in _list_candidate_devices():
        if not (error := find_device_error(device)):
            return device, DeviceReport(_get_device_name(device))
        warning = warning or (
            f"The GPU ({device}) cannot be used, so the CPU does its work, more slowly. {error}"
        )
    return CPU, DeviceReport(CPU_NAME, warning)


def list_cuda_devices() -> list[torch.device]:
    """Return the devices that `CUDA_VISIBLE_DEVICES` leaves visible, whether they work or not."""
    return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]


def find_device_error(device: torch.device) -> str:
    """Run a test computation on `device`. Return the cause and remedy of a failure, or ""."""
    if device.type == "cuda" and not torch.backends.cuda.is_built():
        return (
            "The installed PyTorch is the CPU-only build. Install its CUDA build, or set "
            f"{DEVICE_VARIABLE}=cpu to hide this message."
        )
    try:
        # `torch.cuda.is_available` only counts devices, including those that have no kernels.
        matrix = torch.ones(8, 8, device=device)
        (matrix @ matrix).sum().item()
    except Exception as error:  # noqa: BLE001  The backends' errors share no base class.
        first_line = str(error).partition("\n")[0].partition(". ")[0]
        return (
            "It may be absent, out of memory or too old (a GTX 10-series card or earlier), or its "
            f"driver may need an update. Set {DEVICE_VARIABLE}=cpu to hide this message. "
            f"({first_line})"
        )
    return ""


def select_autocast_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if `device` supports it natively, else float32, which beats emulation."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if is_native else torch.float32


@contextmanager
def limit_to_one_thread() -> Iterator[None]:
    """Set torch's intra-op thread count to 1 for the duration of the block."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(thread_count)


def _list_candidate_devices() -> list[torch.device]:
    match get_device_override():
        case "":
            devices = list_cuda_devices()
        case "cuda":
            return list_cuda_devices() or [torch.device("cuda", 0)]
        case override:
            return [torch.device(override)]
    if not devices and is_nvidia_gpu_expected():
        # Its test fails, and the error says why torch does not see the GPU.
        return [torch.device("cuda", 0)]
    return [*devices, torch.device("mps")] if torch.backends.mps.is_available() else devices


def _get_device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)} ({device})"
    return "Apple GPU (mps)" if device.type == "mps" else CPU_NAME
