"""Hugging Face's models, from seeds. VEXACT_REAL_MODELS=1 adds those of GPT-2's size, and distilgpt2."""

import copy
import functools
import inspect
import os
import runpy
from pathlib import Path

import pytest
import torch
from bits import assert_same_bits
from torch.nn.utils.rnn import pad_sequence
from vexact.torch import exact

transformers = pytest.importorskip("transformers")

SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 101}
REAL = {"hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12, "vocab_size": 50257}
LENGTHS = (11, 4, 7)
EXAMPLE = Path(__file__).parents[2] / "examples/same_logits.py"

families = pytest.mark.parametrize("family", ["gpt2", "bert", "llama"])
decoders = pytest.mark.parametrize("family", ["gpt2", "llama"])
types = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=["f32", "bf16"])
attentions = pytest.mark.parametrize("attention", ["sdpa", "eager"])
real = pytest.mark.skipif(not os.environ.get("VEXACT_REAL_MODELS"), reason="VEXACT_REAL_MODELS is not set")


def build(family, attention="sdpa", size=SMALL):
    """It is left in evaluation mode, so that there is no dropout."""
    torch.manual_seed(1)
    size = size | {"attn_implementation": attention, "bos_token_id": None, "eos_token_id": None}
    size["initializer_range"] = size["hidden_size"] ** -0.5  # so that attention is far from uniform
    if family == "gpt2":
        return transformers.GPT2LMHeadModel(transformers.GPT2Config(**size)).eval()
    size["intermediate_size"] = 3 * size["hidden_size"]
    if family == "bert":
        return transformers.BertForMaskedLM(transformers.BertConfig(**size)).eval()
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(num_key_value_heads=2, **size)).eval()


_small = functools.cache(build)


def small(family, dtype=torch.float32, device="cpu", attention="sdpa"):
    return copy.deepcopy(_small(family, attention)).to(device, dtype)


def texts(lengths=LENGTHS):
    return [torch.randint(1, 101, (length,), generator=torch.Generator().manual_seed(length)) for length in lengths]


def batch(model, rows, side="right", extra=0):
    """With `extra` padding beyond what the longest row needs. No text's first token is a label, as none predicts it."""

    def padded(each, value):
        longest = each[0].new_zeros(max(map(len, each)) + extra)
        return pad_sequence([*each, longest], True, value, side)[:-1].to(model.device)

    return {
        "input_ids": padded(rows, 5),
        "attention_mask": padded([torch.ones_like(row) for row in rows], 0),
        "position_ids": padded([torch.arange(len(row)) for row in rows], 0),
        "labels": padded([row.where(torch.arange(len(row)) > 0, -100) for row in rows], -100),
    }


def logits_of(model, rows, **padding):
    inputs = batch(model, rows, **padding)
    return [row[mask.bool()] for row, mask in zip(model(**inputs).logits, inputs["attention_mask"], strict=True)]


def decoded(model, text, steps):
    keyword = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
    cache = {keyword: transformers.DynamicCache()}
    return torch.cat([model(piece[None], **cache).logits[0] for piece in text.to(model.device).split(steps)])


def trained(model, inputs, optimizer=torch.optim.AdamW, steps=3, **options):
    """The losses, the gradients' norms and the last weights."""
    optimizer, seen = optimizer(model.parameters(), lr=0.01, weight_decay=0.1, **options), []
    for _ in range(steps):
        optimizer.zero_grad()
        loss = model(**inputs).loss
        loss.backward()
        seen += [loss.detach(), torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5, foreach=options.get("foreach"))]
        optimizer.step()
    return [*seen, *model.parameters()]


@families
@types
@attentions
def test_logits_keep_their_bits(family, dtype, attention, device):
    model, rows = small(family, dtype, device, attention), texts()
    with exact():
        expected = [small(family, dtype, "cpu", attention)(row[None]).logits[0] for row in rows]
        with torch.no_grad():
            assert_same_bits(logits_of(model, rows), expected, "in a batch")
            assert_same_bits(logits_of(model, rows[::-1], side="left", extra=6)[::-1], expected, "padded on the left")
        with torch.inference_mode():
            assert_same_bits(model(rows[0][None].to(device)).logits[0], expected[0], "in inference mode")
            if family != "bert":
                assert_same_bits(decoded(model, rows[2], 1), expected[2], "token by token")
                assert_same_bits(decoded(model, rows[0], 4), expected[0], "in pieces")


@families
@types
def test_training_keeps_its_bits(family, dtype, device):
    model, rows = small(family, dtype), texts()
    with exact():
        expected = trained(model, batch(model, rows), foreach=False)
        model = small(family, dtype, device)
        assert_same_bits(trained(model, batch(model, rows[::-1], "left", 3), foreach=True), expected)


@families
@types
def test_training_without_a_mask_keeps_its_bits(family, dtype, device):
    """With no mask, Hugging Face broadcasts the positions, and leaves causality and shared heads to PyTorch."""
    rows = [*torch.stack(texts([12])).view(2, 6)]
    options = {"optimizer": torch.optim.SGD, "momentum": 0.9}
    model = small(family, dtype)
    with exact():
        expected = trained(model, batch(model, rows, extra=2), **options)
        model = small(family, dtype, device)
        inputs = batch(model, rows)
        assert_same_bits(trained(model, {name: inputs[name] for name in ("input_ids", "labels")}, **options), expected)


@families
def test_threads_change_no_bit(family):
    """The tensors are large enough for both PyTorch and vexact to share them out."""
    model, results = build(family, size=SMALL | {"num_hidden_layers": 1, "vocab_size": 2500}), []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        with exact():
            results.append(trained(copy.deepcopy(model), batch(model, texts([70, 41]))))
    assert_same_bits(*results)


@families
@types
def test_models_are_close_to_pytorch_in_f64(family, dtype, device):
    model, rows = small(family, dtype, device), texts()
    precise, inputs = copy.deepcopy(model).double(), batch(model, rows)
    with exact():
        actual = [*logits_of(model, rows), *trained(model, inputs, torch.optim.SGD, momentum=0.9)]
    expected = [*logits_of(precise, rows), *trained(precise, inputs, torch.optim.SGD, momentum=0.9)]
    for a, e in zip(actual, expected, strict=True):
        assert (a - e).norm() <= 8 * torch.finfo(dtype).eps * e.norm() + 1e-2 * torch.finfo(dtype).eps


@decoders
def test_checkpointing_changes_no_bit(family, device):
    results = []
    for checkpoints in (False, True):
        model = small(family, device=device).train()
        if checkpoints:
            model.gradient_checkpointing_enable()
        torch.manual_seed(2)
        with exact():
            results.append(trained(model, batch(model, texts()) | {"use_cache": False}, steps=1))
    assert_same_bits(*results)


@decoders
def test_a_sampler_agrees_with_its_trainer(family, device):
    model = small(family, device=device)
    prompts = batch(model, texts([3, 5]), "left")
    settings = {
        "do_sample": True,
        "top_k": 20,
        "top_p": 0.9,
        "temperature": 0.7,
        "max_new_tokens": 4,
        "pad_token_id": 0,
    }
    with exact():
        sampled = model.generate(
            prompts["input_ids"],
            attention_mask=prompts["attention_mask"],
            output_logits=True,
            return_dict_in_generate=True,
            **settings,
        )
        scored = model(sampled.sequences[:1, 2:-1]).logits[0, 2:]
    assert_same_bits(torch.stack(sampled.logits)[:, 0], scored)


def test_a_model_that_is_built_inside_has_the_same_buffers(device):
    config = _small("llama", "sdpa").config
    with exact():
        expected = [*transformers.LlamaModel(config).buffers()]
        with torch.device(device):
            assert_same_bits([*transformers.LlamaModel(config).buffers()], expected)


def hashes_of_example(name):
    example = runpy.run_path(EXAMPLE)
    model = small("gpt2") if name is None else example["load"](name)[0]
    table = example["hashes"](model, texts([20])[0])
    return {row[0] for row in table.values()}, {row[1] for row in table.values()}


def test_the_example_finds_one_hash():
    assert len(hashes_of_example(None)[0]) == 1


@real
def test_distilgpt2_has_one_hash_where_pytorch_has_several():
    ours, theirs = hashes_of_example("distilbert/distilgpt2")
    assert len(ours) == 1 < len(theirs)


@real
@families
@types
def test_a_gpu_gives_the_bits_of_the_cpu_at_real_size(family, dtype, gpu):
    torch.set_num_threads(min(os.cpu_count(), 4))
    on_cpu, rows = build(family, size=REAL).to(dtype), texts([48, 21])
    on_gpu = copy.deepcopy(on_cpu).to(gpu)
    with exact():
        with torch.no_grad():
            expected = logits_of(on_cpu, rows)
            assert_same_bits(logits_of(on_gpu, [*rows, *texts(range(507, 513))], side="left")[:2], expected, "logits")
            if family != "bert":
                assert_same_bits(decoded(on_gpu, rows[1], 1), expected[1], "token by token")
        expected = trained(on_cpu, batch(on_cpu, rows))
        assert_same_bits(trained(on_gpu, batch(on_gpu, rows[::-1], "left", 80)), expected, "training")
