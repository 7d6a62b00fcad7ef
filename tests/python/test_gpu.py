"""Streams and devices. Each test holds a stream up, so that a missing wait gives a wrong value."""

import numpy as np
import pytest
import vexact as vx

SIZE = 2**20
DELAY_CYCLES = 200_000_000


@pytest.fixture
def zeros(cuda_torch):
    """A tensor, with the kernels that the tests use already loaded, since loading one can wait for the whole GPU."""
    x = cuda_torch.ones(SIZE, device="cuda").fill_(0)
    cuda_torch.cuda._sleep(1)
    vx.assign(x, vx.lazy(x) * 2)
    assert vx.sum(x) == vx.sum(vx.lazy(x) * 2) == 0
    return x


@pytest.mark.parametrize("ours", ["default", "same", "other"])
def test_a_tensor_still_being_filled_on_another_stream(cuda_torch, zeros, ours):
    side, other = cuda_torch.cuda.Stream(), cuda_torch.cuda.Stream()
    stream = {"default": None, "same": side, "other": other}[ours]
    built_earlier = vx.lazy(zeros) * 2
    with cuda_torch.cuda.stream(side):
        for value, operand, expected in [(1, zeros, SIZE), (2, built_earlier, 4 * SIZE)]:
            cuda_torch.cuda._sleep(DELAY_CYCLES)
            zeros.fill_(value)
            assert vx.sum(operand, stream=stream) == expected


def test_assign_is_done_when_it_returns(cuda_torch, zeros):
    side = cuda_torch.cuda.Stream()
    zeros.fill_(1)
    cuda_torch.cuda._sleep(DELAY_CYCLES)
    with cuda_torch.cuda.stream(side):
        vx.assign(zeros, vx.lazy(zeros) * 2)
        assert (zeros.cpu() == 2).all()


def test_a_cupy_array_still_being_filled(cupy):
    fill = cupy.ElementwiseKernel(
        "int64 cycles", "float32 x", "for (auto t = clock64(); clock64() - t < cycles;); x = 1"
    )
    x = cupy.zeros(32, "float32")
    assert vx.sum(x) == 0
    with cupy.cuda.Stream(non_blocking=True) as stream:
        fill(DELAY_CYCLES, x)
        assert vx.sum(x) == vx.sum(x, stream=stream) == 32


def test_capture_in_a_cuda_graph(cuda_torch, zeros):
    total, graph = cuda_torch.zeros(1, device="cuda"), cuda_torch.cuda.CUDAGraph()
    vx.sum_into(total, zeros)
    with cuda_torch.cuda.graph(graph):
        stream = cuda_torch.cuda.current_stream()
        vx.assign(zeros, vx.lazy(zeros) * 2, stream=stream)
        vx.sum_into(total, zeros, stream=stream)
    zeros.fill_(1)
    graph.replay()
    graph.replay()
    assert total.item() == 4 * SIZE


def test_libraries_mix_on_one_device(cuda_torch, cupy):
    assert vx.dot(cuda_torch.ones(3, device="cuda", requires_grad=True), cupy.arange(3, dtype="float32")) == 3


def test_pinned_memory_is_the_hosts(cuda_torch):
    assert vx.dot(cuda_torch.ones(3).pin_memory(), np.arange(3)) == 3


def test_mixed_devices_are_named(library):
    if library.device == "cpu":
        pytest.skip("it needs a GPU")
    x = library.array(np.ones(3))
    with pytest.raises(ValueError, match="dot: x is on cuda:0 and y is on cpu"):
        vx.dot(x, np.ones(3))
    with pytest.raises(ValueError, match="assign: out is on cpu and value is on cuda:0"):
        vx.assign(np.ones(3), x)
