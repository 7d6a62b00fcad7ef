"""Runs a test that takes `device` on the CPU and on a GPU. Without PyTorch there are no tests here."""

from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("torch") else ["*.py"]


@pytest.fixture
def gpu():
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("PyTorch sees no GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture(autouse=True)
def one_thread():
    """Small tensors gain nothing by more, whose waiting would only take the cores of other tests."""
    torch = pytest.importorskip("torch")
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(before)
