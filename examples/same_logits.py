"""Hashes a language model's logits for one text, however that text is batched, padded and decoded, on each device.

Usage: same_logits.py [MODEL], with PyTorch and Transformers installed. The default is distilbert/distilgpt2.
"""

import hashlib
import sys
from collections.abc import Callable
from typing import Any

import torch
import transformers
import vexact.torch

TEXT = "Floating-point addition is not associative, so the order of a sum decides its last bits."


def alone(model: Any, text: Any) -> Any:
    return model(text[None]).logits[0]


def in_a_batch(model: Any, text: Any, size: int) -> Any:
    return model(torch.stack([text.roll(row) for row in range(size)])).logits[0]


def padded(model: Any, text: Any, left: int, right: int) -> Any:
    tokens, mask = (torch.nn.functional.pad(each, (left, right))[None] for each in (text, torch.ones_like(text)))
    positions = (mask.cumsum(1) - 1).clamp(min=0)
    return model(tokens, attention_mask=mask, position_ids=positions).logits[0, left : left + len(text)]


def token_by_token(model: Any, text: Any) -> Any:
    """With a cache. The text's next token is the only one allowed."""
    output = model.generate(
        text[None, :1],
        attention_mask=torch.ones_like(text[None, :1]),
        max_new_tokens=len(text),
        prefix_allowed_tokens_fn=lambda _, so_far: [text[len(so_far) % len(text)].item()],
        pad_token_id=0,
        output_logits=True,
        return_dict_in_generate=True,
    )
    return torch.cat(output.logits)


WAYS: dict[str, Callable[[Any, Any], Any]] = {
    "alone": alone,
    "in a batch of 2": lambda model, text: in_a_batch(model, text, 2),
    "in a batch of 16": lambda model, text: in_a_batch(model, text, 16),
    "padded on the right": lambda model, text: padded(model, text, 0, 30),
    "padded on the left": lambda model, text: padded(model, text, 13, 0),
    "token by token": token_by_token,
}


def hash_of(logits: Any) -> str:
    return hashlib.sha256(logits.float().cpu().numpy().tobytes()).hexdigest()[:12]


def hashes(model: Any, text: Any) -> dict[str, tuple[str, str]]:
    """vexact's and PyTorch's, for each device and way."""
    table = {}
    for device in ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",):
        model, text = model.to(device), text.to(device)
        for name, way in WAYS.items():
            with torch.no_grad():
                usual = way(model, text)
                with vexact.torch.exact():
                    exact = way(model, text)
            table[f"{device}, {name}"] = hash_of(exact), hash_of(usual)
    return table


def load(name: str) -> tuple[Any, Any]:
    """The model, and the text's tokens."""
    with vexact.torch.exact():  # as some models compute constants while they load
        model = transformers.AutoModelForCausalLM.from_pretrained(name)
    return model, torch.tensor(transformers.AutoTokenizer.from_pretrained(name).encode(TEXT))


def main() -> None:
    table = hashes(*load(sys.argv[1] if len(sys.argv) > 1 else "distilbert/distilgpt2"))
    for way, (ours, theirs) in ({"": ("vexact", "PyTorch")} | table).items():
        print(f"{way:27}{ours:14}{theirs}")


if __name__ == "__main__":
    main()
