"""Times the norm of many tensors from Python, beside PyTorch's `get_total_norm`."""

import argparse

import torch
import vexact as vx
from axes import TYPES
from records import median_seconds, print_times, require


def race(device: str, kind: str, count: int, power: int) -> None:
    tensors = [torch.randn(2 ** (power // 2), 2 ** (power - power // 2), device=device) for _ in range(count)]
    tensors = [each.to(TYPES[kind]) for each in tensors]

    def ours() -> float:
        total = vx.Accumulator()
        total.add_all(tensors)
        return total.norm()

    require(ours() == vx.norm(torch.stack(tensors)), f"the norm of {count} tensors")
    calls = {"vexact": ours, "PyTorch": lambda: torch.nn.utils.get_total_norm(tensors, foreach=True).item()}
    seconds = median_seconds(calls, 21 if device == "cuda" else 3)
    nbytes = count * tensors[0].nbytes
    print_times(f"norm of {count} tensors of 2^{power}", kind, count * 2**power, nbytes, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    device = parser.parse_args().device
    torch.manual_seed(0)
    race(device, "f32", 300, 18)
    if device == "cuda":
        race(device, "bf16", 300, 18)
        race(device, "f32", 300, 10)
        race(device, "f32", 300, 22)


if __name__ == "__main__":
    main()
