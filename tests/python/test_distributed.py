"""`vexact.distributed` over gloo on the loopback interface, and over NCCL on one GPU.

Run as a program, this forks its ranks, so that PyTorch is imported only once.
"""

import datetime
import math
import runpy
import sys
from pathlib import Path

import numpy as np
import oracle
import pytest
import vexact as vx

EXAMPLE = Path(__file__).parents[2] / "examples/train_on_any_ranks.py"


def shares(ranks, size):
    """A row for each rank: ordinary, widely spread, and then ties, specials and overflow."""
    random = np.random.default_rng(ranks)
    x = random.standard_normal((ranks, size))
    x[:, 10:40] *= 2.0 ** random.integers(-60, 60, (ranks, 30))
    x[:, :10] = 0
    x[0, :6] = [1, 1 + 2**-23, math.inf, math.inf, math.nan, 3e38]
    x[-1, :7] += [2**-24, 2**-24, 1, -math.inf, 1, 3e38, 1e-45]
    return x


def check_tensors(torch, all_reduce, rank, ranks, device):
    with np.errstate(invalid="ignore"):
        whole = torch.from_numpy(shares(ranks, 60))
    for dtype in (torch.float32, torch.float64, torch.bfloat16, torch.float16):
        for op, name in (("sum", "sum"), (torch.distributed.ReduceOp.AVG, "mean")):
            x = whole.to(dtype)
            own = x[rank].to(device, copy=True).view(6, 10).T
            all_reduce(own, op)
            wanted = getattr(vx, name)(x, axis=0, dtype=dtype)
            assert vx.compare(own.T.cpu().flatten(), wanted, bitwise=True).mismatches == 0, (dtype, name)
    own = whole[rank, 10:].to(device, copy=True).requires_grad_()
    all_reduce(own, torch.distributed.ReduceOp(torch.distributed.ReduceOp.SUM))
    assert own.tolist() == [oracle.rounded(sum(oracle.fractions(each.numpy())), "f64") for each in whole.T[10:]]
    # So wide a range takes several messages.
    long = torch.arange(50_001, dtype=torch.float64, device=device) * (rank + 1)
    long[:2] = torch.tensor([1e300, 1e-300], dtype=torch.float64) * (rank == 0)
    all_reduce(long)
    assert long.tolist() == [1e300, 1e-300, *(each * ranks * (ranks + 1) / 2 for each in range(2, 50_001))]
    for nothing in (torch.zeros(0, 3, device=device), torch.full((), -0.0, device=device)):
        all_reduce(nothing)
        assert not nothing.signbit().any() and not nothing.any()


def check_accumulators(torch, all_reduce, rank, ranks, device):
    with np.errstate(invalid="ignore"):
        whole = torch.from_numpy(shares(5, 60)).float()
    own = whole.split([5, *[0] * (ranks - 1)] if ranks < 3 else [2, 0, 3])[rank].to(device)
    sums, alone, total, one_total = vx.ArrayAccumulator(60), vx.ArrayAccumulator(60), vx.Accumulator(), vx.Accumulator()
    for row in own:
        sums.add(row, skip_nan=True)
        total.add(row)
    alone.add(whole, axis=0, skip_nan=True)
    one_total.add(whole)
    all_reduce(sums)
    all_reduce(total)
    assert sums.to_bytes() == alone.to_bytes() and total.to_bytes() == one_total.to_bytes()
    assert sums.mean().dtype == torch.float32 and (len(own) == 0 or sums.mean().device == own.device)


def check_errors(torch, all_reduce, rank, ranks, device):
    x, last = torch.ones(2, 3, device=device), f"distributed.all_reduce on rank {ranks - 1}: "
    cases = [
        (TypeError, last + "it takes f16, bf16, f32 or f64, not i32", x.int(), "sum"),
        (TypeError, last + "x must be a tensor", [1.0], "sum"),
        (ValueError, last + "x holds an element twice", x[:1].expand(2, 3), "sum"),
        (ValueError, last + "op must be", x, torch.distributed.ReduceOp.MAX),
        *((ValueError, last + "op must be", x, start + "é" * 200) for start in ("", "a")),
    ]
    if ranks > 1:
        cases += [(ValueError, "the ranks disagree", each, "sum") for each in (x.T, x.double(), vx.Accumulator())]
        cases += [(ValueError, "one wants mean of f32", x, "mean")]
    for error, text, odd, op in cases:
        with pytest.raises(error, match=text):
            all_reduce(odd, op) if rank == ranks - 1 else all_reduce(x)
    assert x.eq(1).all()


def work(rank, ranks, backend, folder):
    import torch
    from vexact.distributed import all_reduce

    meeting, patience = (Path(folder) / f"meeting-{ranks}").as_uri(), datetime.timedelta(seconds=60)
    torch.set_num_threads(1)
    torch.distributed.init_process_group(backend, meeting, patience, ranks, rank)
    for check in (check_tensors, check_accumulators, check_errors):
        check(torch, all_reduce, rank, ranks, "cuda" if backend == "nccl" else "cpu")
    torch.distributed.destroy_process_group()


@pytest.fixture
def loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("NCCL_SOCKET_IFNAME", "lo")


@pytest.mark.usefixtures("torch", "loopback")
def test_gloo_and_the_example(python, tmp_path):
    lines = [line.split() for line in python(__file__, tmp_path).splitlines()]
    assert [line[0] for line in lines] == ["1", "2", "4"]
    assert len({line[3] for line in lines}) == 1 and len({line[7] for line in lines}) > 1


@pytest.mark.usefixtures("cuda_torch", "loopback")
def test_nccl_on_one_gpu(tmp_path):
    work(0, 1, "nccl", tmp_path)


if __name__ == "__main__":
    import torch.multiprocessing

    for count in (2, 3):
        torch.multiprocessing.start_processes(work, (count, "gloo", sys.argv[1]), count, start_method="fork")
    runpy.run_path(str(EXAMPLE), run_name="__main__")
