"""The module as a whole: its import, its processes and threads, and its documentation."""

import inspect
import pickle
import re
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import vexact as vx
from vexact import _core, _nvrtc

ROOT = Path(__file__).parents[2]


def test_it_needs_no_framework_and_does_not_start_cuda(python):
    script = """
import pathlib, sys, vexact
print(vexact.norm(vexact.lazy([1, 2]) + 2), vexact.words.heads(b"a b").tolist())
print({"numpy", "torch", "cupy", "jax"} & set(sys.modules))
print([name for name in ("libcuda.so", "libnvrtc") if name in pathlib.Path("/proc/self/maps").read_text()])
"""
    assert python("-c", script).splitlines() == ["5.0 [0, 2]", "set()", "[]"]


def test_workers_forked_after_the_parent_has_computed(python):
    script = """
import functools, multiprocessing, numpy, vexact
x, total = numpy.ones(2**21), functools.partial(vexact.sum, threads=2)
total(x)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(total, [x, x]))
"""
    assert python("-c", script) == "[2097152.0, 2097152.0]\n"


def test_calls_release_the_gil():
    # With this interval the GIL is never taken from a thread, so the other one runs only if it is given up.
    interval, x, go, seen = sys.getswitchinterval(), np.ones(2**22), threading.Event(), []
    other = threading.Thread(target=lambda: seen.append(go.wait()))
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(vx.sum(x, threads=1) and seen for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_a_missing_gpu_is_a_device_error():
    class Elsewhere:
        def __dlpack_device__(self):
            return 2, 99

        def __dlpack__(self, **options):
            return _core.evaluate(_core.iota(1), "cuda:99", 0, 0)

    with pytest.raises(vx.DeviceError, match=r"sum: cannot use x: .*no GPU") as caught:
        vx.sum(Elsewhere())
    assert type(pickle.loads(pickle.dumps(caught.value))) is vx.DeviceError


@pytest.mark.parametrize("package", ["cu13", "cuda_nvrtc"])
def test_nvrtc_is_found_in_nvidias_wheels(tmp_path, monkeypatch, package):
    library = tmp_path / "nvidia" / package / "lib" / _core.nvrtc_name
    library.parent.mkdir(parents=True)
    library.touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert _nvrtc.find() == library


def test_the_version_is_the_librarys():
    assert f'\nversion = "{vx.__version__}"\n' in (ROOT / "pyproject.toml").read_text()


@pytest.mark.parametrize("module", [vx, vx.words, vx.testing])
def test_everything_public_is_documented(module):
    manual = (ROOT / "docs/python.md").read_text()
    for name in module.__all__:
        assert inspect.getdoc(getattr(module, name)), name
        assert re.search(rf"[`.]{name}\b", manual), name


def test_the_example_of_merging(python):
    answers = [line.partition(":")[2] for line in python(ROOT / "examples/merge_accumulators.py").splitlines()]
    assert len(answers) == 4 and len(set(answers)) == 1
