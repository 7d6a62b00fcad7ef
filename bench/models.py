"""Times Hugging Face's GPT-2, with seeded weights, inside `vexact.torch.exact()` and in eager PyTorch without TF32."""

import argparse
import copy
import timeit
from collections.abc import Callable
from typing import Any

import torch
import transformers
from records import Call, median_seconds, print_fact, print_times, require
from vexact.torch import exact

BATCHES = {"cuda": (8, 512), "cpu": (1, 128)}
CHECKED_TOKENS = 8


def forward(model: Any, tokens: Any) -> Call:
    def run() -> Any:
        with torch.no_grad():
            return model.eval()(tokens, use_cache=False).logits

    return run


def decoding(model: Any, tokens: Any) -> Call:
    """One more token for each text, from a cache."""
    cache = transformers.DynamicCache()
    with torch.no_grad():
        model.eval()(tokens[:, :-1], cache)

    def run() -> None:
        with torch.no_grad():
            model(tokens[:, -1:], cache)
        cache.crop(-1)

    return run


def training(model: Any, tokens: Any, dropout: bool = True) -> Call:
    """With clipping and AdamW."""
    model = copy.deepcopy(model).train(dropout)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)

    def run() -> Any:
        optimizer.zero_grad()
        loss = model(tokens, labels=tokens, use_cache=False).loss
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        return torch.stack([loss.detach(), norm.float()])

    return run


class Races:
    def __init__(self, device: str) -> None:
        self.on_gpu = device == "cuda"
        with torch.device(device):
            self.model = transformers.GPT2LMHeadModel(transformers.GPT2Config())
            self.tokens = torch.randint(self.model.config.vocab_size, BATCHES[device])
        self.in_bf16 = copy.deepcopy(self.model).bfloat16() if self.on_gpu else None

    def waiting(self, call: Call) -> Call:
        return (lambda: (call(), torch.cuda.synchronize())) if self.on_gpu else call

    def print(self, work: str, kind: str, seconds: dict[str, float]) -> None:
        print_times(work, kind, self.tokens.numel(), 0, seconds)

    def first_call(self, work: str, make: Callable[[Any, Any], Call]) -> None:
        """PyTorch has loaded its own kernels by then."""
        self.waiting(make(self.model, self.tokens))()
        seconds = timeit.timeit(self.waiting(exact()(make(self.model, self.tokens))), number=1)
        self.print(f"first GPT-2 {work}", "f32", {"vexact": seconds})

    def check(self) -> None:
        """The results must be close to PyTorch's, and the first logits exactly those of a CPU that reads no further."""
        logits: Any = exact()(forward(self.model, self.tokens))()
        require(torch.allclose(logits, forward(self.model, self.tokens)(), rtol=0, atol=1e-4), "the logits")
        start = exact()(forward(copy.deepcopy(self.model).cpu(), self.tokens[:1, :CHECKED_TOKENS].cpu()))()
        require(torch.equal(logits[:1, :CHECKED_TOKENS].cpu(), start), "the bits of the logits")
        ours, theirs = (training(self.model, self.tokens, dropout=False) for _ in range(2))
        require(torch.allclose(exact()(ours)(), theirs(), rtol=1e-2), "the loss and the gradient's norm")

    def race(self, work: str, make: Callable[[Any, Any], Call], kind: str = "f32") -> None:
        model = self.model if kind == "f32" else self.in_bf16
        calls = {"vexact": exact()(make(model, self.tokens)), "PyTorch": make(model, self.tokens)}
        if self.on_gpu and kind == "f32":
            calls["PyTorch in bf16"] = make(self.in_bf16, self.tokens)
        calls = {name: self.waiting(call) for name, call in calls.items()}
        for call in calls.values():
            call()
        self.print(f"GPT-2 {work}", kind, median_seconds(calls, 5 if self.on_gpu else 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    device = parser.parse_args().device
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("highest")
    print_fact(f"Transformers {transformers.__version__}")
    races = Races(device)
    if races.on_gpu:
        races.first_call("forward pass", forward)
        races.first_call("training step", training)
    races.check()
    races.race("forward pass", forward)
    races.race("training step", training)
    races.race("decoding step", decoding)
    if races.on_gpu:
        races.race("forward pass", forward, "bf16")


if __name__ == "__main__":
    main()
