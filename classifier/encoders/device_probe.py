"""Reports which devices torch can use, without importing torch into the calling process."""

import ctypes
import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from classifier.errors import SetupError

DEVICE_VARIABLE = "PIGEONHOLE_DEVICE"
# torch stores a device index in a signed byte, so a larger index would wrap around.
DEVICE_PATTERN = re.compile(r"cpu|mps|cuda(:[1-9]?[0-9])?")
NVIDIA_DRIVER_LIBRARY = "libcuda.so.1"
PROBE_COMMAND = (sys.executable, "-m", "classifier.encoders.device_probe_process")
PROBE_TIMEOUT_SECONDS = 120
CPU_NAME = "CPU"


class DeviceReport(NamedTuple):
    """The device in use, in words for the user."""

    name: str
    """Such as "CPU" or "NVIDIA H100 80GB HBM3 (cuda:0)"."""
    warning: str = ""
    """Why a GPU is not used, or "" if nothing is wrong."""


def describe_device() -> DeviceReport:
    """Return the device that `select_device` chooses in this environment.

    This takes a few seconds if the machine may have a GPU, and is not cached. Raises `SetupError`
    if `PIGEONHOLE_DEVICE` is invalid.
    """
    override = get_device_override()
    is_apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    if override == "cpu" or not (override or is_apple_silicon or is_nvidia_gpu_expected()):
        return DeviceReport(CPU_NAME)
    report, _ = _run_probe_process()
    return report


def list_gpus() -> list[str]:
    """Return one value of `PIGEONHOLE_DEVICE` per NVIDIA GPU that passes a test computation.

    If the variable is set, return only its value, untested, even if it is "cpu" or "mps". Raises
    `SetupError` if it is invalid.
    """
    if override := get_device_override():
        return [override]
    if not is_nvidia_gpu_expected():
        return []
    _, gpus = _run_probe_process()
    return gpus


def get_device_override() -> str:
    """Return `PIGEONHOLE_DEVICE` in lower case, or "" if it is unset or empty.

    Raises `SetupError` if it is invalid.
    """
    value = os.environ.get(DEVICE_VARIABLE, "")
    override = value.strip().lower()
    if override and not DEVICE_PATTERN.fullmatch(override):
        raise SetupError(
            f'{DEVICE_VARIABLE} is "{value}"; expected cpu, cuda, mps, or cuda with the index of '
            "a GPU, such as cuda:1. Correct it, or unset it to choose the device automatically."
        )
    return override


def is_nvidia_gpu_expected() -> bool:
    """Return whether NVIDIA's driver is installed, unless `CUDA_VISIBLE_DEVICES` hides all GPUs."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in {"", "-1"}:
        return False
    try:
        ctypes.CDLL(NVIDIA_DRIVER_LIBRARY)
    except OSError:
        return False
    return True


def _run_probe_process() -> tuple[DeviceReport, list[str]]:
    """Return the selected device's report and the working GPUs, from a subprocess."""
    try:
        output = subprocess.check_output(
            PROBE_COMMAND,
            cwd=Path(__file__).parents[2],
            stderr=subprocess.DEVNULL,
            timeout=PROBE_TIMEOUT_SECONDS,
        )
    except subprocess.SubprocessError as error:
        warning = (
            "The test of the GPU crashed or timed out. Install a newer driver, or set "
            f"{DEVICE_VARIABLE}=cpu to work without the GPU. ({error})"
        )
        return DeviceReport("Unknown", warning), []
    result = json.loads(output.splitlines()[-1])
    return DeviceReport(**result["report"]), result["gpus"]
