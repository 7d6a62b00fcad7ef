"""Runs a test that takes `library` once for each array library and device that is at hand."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

import hypothesis
import numpy as np
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
hypothesis.settings.register_profile(
    "vexact", deadline=None, derandomize=True, max_examples=30, suppress_health_check=list(hypothesis.HealthCheck)
)
hypothesis.settings.load_profile("vexact")


@dataclass
class Library:
    name: str
    device: str
    array: Callable  # from a NumPy array
    to_numpy: Callable
    from_dlpack: Callable


def numpy_library(device):
    return Library("numpy", device, np.array, np.asarray, np.from_dlpack)


def torch_library(device):
    torch = pytest.importorskip("torch")
    if device != "cpu" and not torch.cuda.is_available():
        pytest.skip("PyTorch sees no GPU")

    def array(x):
        if x.dtype.name == "bfloat16":
            return array(x.view("int16")).view(torch.bfloat16)
        return torch.from_numpy(x.copy()).to(device)

    return Library("torch", device, array, lambda x: x.cpu().numpy(), torch.from_dlpack)


def cupy_library(device):
    cupy = pytest.importorskip("cupy")
    if not cupy.is_available():
        pytest.skip("CuPy sees no GPU")
    return Library("cupy", device, cupy.array, cupy.asnumpy, cupy.from_dlpack)


def jax_library(device):
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    if device != "cpu" and jax.default_backend() != "gpu":
        pytest.skip("JAX sees no GPU")
    where = jax.devices(device.partition(":")[0])[0]
    return Library("jax", device, lambda x: jax.device_put(x.copy(), where), np.asarray, jax.numpy.from_dlpack)


LIBRARIES = {
    "numpy": (numpy_library, "cpu"),
    "torch-cpu": (torch_library, "cpu"),
    "torch-cuda": (torch_library, "cuda:0"),
    "cupy": (cupy_library, "cuda:0"),
    "jax-cpu": (jax_library, "cpu"),
    "jax-cuda": (jax_library, "cuda:0"),
}


@pytest.fixture(scope="session", params=LIBRARIES)
def library(request):
    make, device = LIBRARIES[request.param]
    return make(device)


@pytest.fixture
def writable_library(library):
    if library.name == "jax":
        pytest.skip("JAX arrays cannot be written")
    return library


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cuda_torch(torch):
    torch_library("cuda:0")
    return torch


@pytest.fixture
def cupy():
    cupy_library("cuda:0")
    return sys.modules["cupy"]


@pytest.fixture
def python():
    """Runs a fresh interpreter, and gives what it printed."""

    def run(*arguments):
        done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
