"""Times matrix products from Python, beside SGEMM and DGEMM: cuBLAS's through PyTorch, or OpenBLAS's through NumPy."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import vexact as vx
from axes import TYPES, Races, run
from records import Call, print_fact, require


class ProductRaces(Races):
    def normal(self, *shape: int) -> Any:
        return torch.randn(shape, device=self.data.device).to(TYPES[self.kind])

    def checked(self, work: str, a: Any, b: Any) -> Call:
        """Some whole rows must have the bits of `dot` on the CPU."""
        out = vx.matmul(a, b)
        left, right, found = (x[(-1,) * (x.ndim - 2)].cpu() for x in (a, b, out))
        rows = [0, len(left) // 2, -1]
        wanted = vx.dot(left[rows, :, None], right.reshape(len(right), -1), axis=1)
        require(torch.equal(found[rows].reshape(wanted.shape).nan_to_num(), wanted.nan_to_num()), work)
        return lambda: vx.matmul(a, b, out=out, stream=self.stream)

    def gemm(self, a: Any, b: Any) -> Call:
        out = a @ b
        if self.on_gpu:
            return lambda: torch.matmul(a, b, out=out)
        return lambda: np.matmul(a.numpy(), b.numpy(), out=out.numpy())

    def product(self, work: str, a: Any, b: Any, with_dgemm: bool = False) -> None:
        peers = {"SGEMM": self.gemm(a.float(), b.float())} if self.kind != "f64" else {}
        if with_dgemm:
            peers["DGEMM"] = self.gemm(a.double(), b.double())
        if self.kind == "bf16":
            peers["bf16 tensor cores"] = self.gemm(a, b)
        self.size = a.numel() * (b.shape[-1] if b.ndim > 1 else 1)
        self.race(work, self.checked(work, a, b), peers, 9 if self.on_gpu else 3, a.nbytes + b.nbytes)

    def square(self, n: int) -> None:
        self.product(f"matmul of n = {n}", self.normal(n, n), self.normal(n, n), with_dgemm=True)

    def layer(self, m: int, k: int, n: int, turned: str = "") -> None:
        """The operands that are `turned` are transposed views, as in a backward pass."""
        a = self.normal(k, m).T if "a" in turned else self.normal(m, k)
        b = self.normal(n, k).T if "b" in turned else self.normal(k, n)
        self.product(f"matmul of {m} x {k} by {k} x {n}" + (f", {turned} transposed" if turned else ""), a, b)

    def attention(self, batch: int) -> None:
        q, k, v = self.normal(batch, 512, 3, 12, 64).permute(2, 0, 3, 1, 4)
        self.product("matmul of queries by keys", q, k.mT)
        self.product("matmul of causal attention by values", torch.softmax(q @ k.mT / 8, -1).tril(), v)

    def structures(self, n: int) -> Iterator[tuple[str, Any, Any]]:
        a, b = self.normal(n, n), self.normal(n, n)
        one_hot = (a == a.max(1, keepdim=True).values).float()
        yield "triangular", a.tril(), b.tril()
        yield "one-hot", one_hot, one_hot.T.contiguous()
        yield "integer-valued", (100 * a).round(), (100 * b).round()
        yield "nearly inverse", a, torch.linalg.inv(a.cpu()).contiguous().to(a.device)
        yield "mostly zero", a * (b > 2.5), b * (a > 2.5)
        yield "outlying", torch.cat([1e30 * a[:, :1], a[:, 1:]], 1), torch.cat([0 * b[:1], b[1:]])
        yield "not finite", a / (b < 3), b

    def worst_data(self, n: int) -> None:
        usual = self.checked("normal data", self.normal(n, n), self.normal(n, n))
        self.size = n**3
        for name, a, b in self.structures(n):
            work = f"matmul of {name} matrices"
            self.race(work, self.checked(work, a, b), {"normal data": usual}, 3, a.nbytes + b.nbytes)


def on_gpu() -> None:
    torch.backends.cuda.matmul.allow_tf32 = False
    races = ProductRaces("cuda", 1, "f32")
    for n in (1024, 4096, 8192):
        races.square(n)
    races.layer(8192, 768, 3072)
    races.layer(4096, 768, 768)
    races.layer(4096, 768, 50257, "b")
    races.layer(768, 4096, 3072, "a")
    races.layer(4096, 50257, 768)
    races.layer(8, 768, 50257, "b")
    races.attention(8)
    races.product("matrix by vector", races.normal(16384, 16384), races.normal(16384))
    races.worst_data(2048)
    for kind in ("bf16", "f64"):
        ProductRaces("cuda", 1, kind).square(4096)


def on_cpu() -> None:
    print_fact(f"NumPy {np.__version__}")
    races = ProductRaces("cpu", 1, "f32")
    races.square(2048)
    races.layer(512, 768, 3072, "b")
    races.attention(1)
    races.product("matrix by vector", races.normal(4096, 4096), races.normal(4096))
    races.worst_data(1024)
    ProductRaces("cpu", 1, "f64").square(1024)


def by_blas(device: str, n: int) -> None:
    races = ProductRaces(device, 1, "f32")
    races.product(f"matmul by a BLAS of n = {n}", races.normal(n, n), races.normal(n, n))


if __name__ == "__main__" and os.environ.get("VEXACT_BLAS") == "always":
    run(__doc__, lambda: by_blas("cuda", 4096), lambda: by_blas("cpu", 2048))
elif __name__ == "__main__":
    run(__doc__, on_gpu, on_cpu)
