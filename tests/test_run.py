"""The `run` script, with real pip and package indexes on loopback that hold empty wheels."""

import ctypes.util
import os
import shutil
import subprocess
import sys
import threading
import venv
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pip
import pytest

from benchmarks.harness.installation import PROJECT_ROOT
from benchmarks.harness.servers import find_free_port

REQUIREMENTS = "torch==2.0\ntorchvision==0.2\nxgboost-cpu==3.0\n"
CPU_PACKAGES = {"sympy-1.0", "torch-2.0+cpu", "torchvision-0.2+cpu", "xgboost_cpu-3.0"}
CUDA_PACKAGES = {"nvidia_cublas-1.0", "triton-1.0"}
DEFAULT_PACKAGES = {"sympy-1.0", "torch-2.0", "torchvision-0.2", "xgboost_cpu-3.0"} | CUDA_PACKAGES
# The requirements of each wheel, by index.
INDEXES = {
    "pypi": {
        "nvidia_cublas-1.0": [],
        "sympy-1.0": [],
        "torch-2.0": ["nvidia-cublas", "sympy", "triton"],
        "torchvision-0.2": ["torch"],
        "triton-1.0": [],
        "xgboost-3.0": [],
        "xgboost_cpu-3.0": [],
    },
    "cpu": {
        "torch-2.0+cpu": ["sympy"],
        "torch-2.1+cpu": ["sympy"],
        "torchvision-0.2+cpu": ["torch"],
        "torchvision-0.3+cpu": ["torch"],
    },
}

requires_linux_without_driver = pytest.mark.skipif(
    sys.platform != "linux" or bool(ctypes.util.find_library("cuda")),
    reason="needs Linux without an NVIDIA driver",
)


def write_wheel(index_directory, stem, requirements):
    name, version = stem.split("-")
    directory = index_directory / name.replace("_", "-")
    directory.mkdir(parents=True, exist_ok=True)
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requirements]
    with zipfile.ZipFile(directory / f"{stem}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name.removesuffix('_cpu')}.py", "")
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(metadata))
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")


def write_programs(directory, **scripts):
    for name, script in scripts.items():
        (directory / name).write_text(f"#!/bin/sh\n{script}\n")
        (directory / name).chmod(0o755)


class Checkout:
    """A copy of `run` with an empty environment, and a `manage.py` that prints its arguments."""

    def __init__(self, directory, server_url):
        self.directory = directory
        shutil.copy(PROJECT_ROOT / "run", directory)
        (directory / "requirements.txt").write_text(REQUIREMENTS)
        (directory / "manage.py").write_text("import sys, xgboost; print(*sys.argv[1:])")
        # A link to this environment's pip saves the seconds that `ensurepip` takes.
        venv.create(directory / ".venv", symlinks=True)
        [self.site_packages] = directory.glob(".venv/lib/python*/site-packages")
        (self.site_packages / "pip").symlink_to(Path(pip.__file__).parent)
        (directory / ".venv/made").touch()
        self.environment = {
            "PATH": os.environ["PATH"],
            "PIGEONHOLE_TORCH_INDEX": f"{server_url}/cpu",
            "PIP_INDEX_URL": f"{server_url}/pypi",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_NO_CACHE_DIR": "1",
            "PIP_RETRIES": "0",
        }

    def run_script(self, command="start", *, expected_exit_code=0, **variables):
        result = subprocess.run(
            [self.directory / "run", command],
            env=self.environment | variables,
            capture_output=True,
            text=True,
        )
        assert result.returncode == expected_exit_code, result.stderr
        return result

    def list_packages(self):
        return {path.stem for path in self.site_packages.glob("*.dist-info")}

    def install_driver(self):
        """Make a library of the driver's name loadable. It is a link to the C math library."""
        mappings = Path("/proc/self/maps").read_text().split()
        library_path = next(path for path in mappings if Path(path).name.startswith("libm.so"))
        (self.directory / "libcuda.so.1").symlink_to(library_path)
        self.environment["LD_LIBRARY_PATH"] = str(self.directory)


@pytest.fixture
def checkout(tmp_path):
    for index_name, wheels in INDEXES.items():
        for stem, requirements in wheels.items():
            write_wheel(tmp_path / index_name, stem, requirements)
    directory = tmp_path / "a checkout"
    directory.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield Checkout(directory, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


@pytest.fixture
def unreachable_url():
    return f"http://127.0.0.1:{find_free_port()}"


@requires_linux_without_driver
def test_cpu_build_is_installed_until_there_is_a_driver(checkout, unreachable_url):
    assert checkout.run_script().stdout == "start\n"
    assert checkout.list_packages() == CPU_PACKAGES
    assert checkout.run_script().stderr == ""

    checkout.install_driver()
    assert checkout.run_script(PIP_INDEX_URL=unreachable_url).stdout == "start\n"
    assert checkout.list_packages() == CPU_PACKAGES
    checkout.run_script()
    assert checkout.list_packages() == DEFAULT_PACKAGES


@requires_linux_without_driver
def test_unreachable_cpu_index_gives_default_build(checkout, unreachable_url):
    result = checkout.run_script(PIGEONHOLE_TORCH_INDEX=unreachable_url)
    assert "default build is used" in result.stderr
    assert checkout.list_packages() == DEFAULT_PACKAGES
    assert checkout.run_script().stderr == ""


@requires_linux_without_driver
def test_failed_cpu_download_is_retried_at_next_start(checkout, tmp_path):
    (tmp_path / "cpu/torch/torch-2.0+cpu-py3-none-any.whl").write_bytes(b"truncated")
    assert "Start again" in checkout.run_script(expected_exit_code=1).stderr
    assert checkout.list_packages() == set()
    write_wheel(tmp_path / "cpu", "torch-2.0+cpu", ["sympy"])
    checkout.run_script()
    assert checkout.list_packages() == CPU_PACKAGES


@requires_linux_without_driver
def test_upgrade_removes_cuda_packages_and_plain_xgboost(checkout):
    python = checkout.directory / ".venv/bin/python"
    command = [python, "-m", "pip", "install", "torchvision", "xgboost"]
    subprocess.run(command, env=checkout.environment, check=True)
    assert checkout.list_packages() > CUDA_PACKAGES
    assert checkout.run_script().stdout == "start\n"
    assert checkout.list_packages() == CPU_PACKAGES


def test_variable_selects_the_build_of_the_gpu_image(checkout):
    assert checkout.run_script("install", PIGEONHOLE_TORCH_BUILD="default").stdout == ""
    assert checkout.list_packages() == DEFAULT_PACKAGES


def test_unknown_build_is_rejected(checkout):
    result = checkout.run_script(expected_exit_code=1, PIGEONHOLE_TORCH_BUILD="gpu")
    assert 'expected "cpu" or "default"' in result.stderr


@pytest.mark.parametrize(
    ("system", "macos_version", "expected_message"),
    [
        ("Linux x86_64", "", "sudo apt-get install tesseract-ocr\n"),
        ("Darwin arm64", "15.0", "Installing Tesseract"),
        ("Darwin arm64", "14.7.1", "macOS 15 or newer"),
        ("Darwin x86_64", "15.0", "Apple silicon"),
        ("MINGW64_NT-10.0 x86_64", "", "WSL 2"),
    ],
)
def test_missing_prerequisite_is_named(tmp_path, system, macos_version, expected_message):
    for name in ["cut", "dirname"]:
        (tmp_path / name).symlink_to(shutil.which(name))
    write_programs(tmp_path, uname=f"echo {system}", sw_vers=f"echo {macos_version}")
    write_programs(tmp_path, id="echo 1000", sudo="exit 1", **{"apt-get": "exit 1"})
    script = shutil.copy(PROJECT_ROOT / "run", tmp_path)
    result = subprocess.run([script], env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert result.returncode == 1
    assert expected_message in result.stderr
