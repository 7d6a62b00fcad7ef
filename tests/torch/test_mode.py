"""What `exact()` does with each kind of operation."""

import itertools
import math
import subprocess
import sys
import threading

import pytest
import torch
import vexact as vx
from bits import assert_same_bits
from torch.nn import functional
from torch.utils._pytree import tree_leaves
from vexact.torch import UncoveredError, exact

SPECIALS = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 3.0, -3.0, 1e-40, 3e38, math.inf, -math.inf, math.nan]
types = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16, torch.float64], ids=str)


def keys(x):
    """With repeats."""
    return torch.tensor([3, 0, 3, 1, 3, 0], device=x.device)


def attend(x, y, **options):
    return functional.scaled_dot_product_attention(
        x.view(1, 6, 2, 4), y.view(1, 6, 2, 4), y.view(1, 6, 2, 4), **options
    )


# Of two matrices of 6 by 8.
OPERATIONS = {
    "arithmetic": lambda x, y: (x.add(y, alpha=0.3), 0.1 - x, x / 3, 3 / y, x * y[0, 0], x.sub(y[0], alpha=2)),
    "three operands": lambda x, y: (x.addcmul(x, y, value=0.3), x.addcdiv(x, y.exp()), x.lerp(y, 0.7), x.lerp(y, x)),
    "powers": lambda x, y: (x**2, x**3, x**5, y.exp() ** -0.5, y.exp() ** x, 10**x, x.abs().sqrt()),
    "functions": lambda x, y: (x.expm1(), x.abs().log(), x.abs().log1p(), x.sin(), x.cos(), x.erf(), x.tanh()),
    "bounds": lambda x, y: (x.clamp(-0.5, 0.25), x.clamp(min=y), x.maximum(y), x.relu(), x.amax(0), y.min()),
    "activations": lambda x, y: (functional.gelu(x), functional.gelu(y, approximate="tanh"), functional.silu(x)),
    "decomposed": lambda x, y: (functional.softplus(x), functional.elu(x), functional.glu(y), functional.mish(y)),
    "sums": lambda x, y: (x.sum(), x.sum(0), y.mean((0, 1)), y.mean(-1, True), x.cumsum(1), x[0, 0].sum(0)),
    "spreads": lambda x, y: (x.var(0), x.std(), torch.var_mean(y, 1, correction=0), torch.std_mean(y, 0)),
    "norms": lambda x, y: [torch.linalg.vector_norm(x, order, 1) for order in (2, 1, 3, math.inf)] + [y.norm()],
    "softmaxes": lambda x, y: (x.softmax(0), x.log_softmax(-1), y.logsumexp(1), y.softmax(1, torch.float64)),
    "layer norms": lambda x, y: (functional.layer_norm(x, [8], y[0], y[1]), functional.layer_norm(x, [6, 8], y)),
    "rms norms": lambda x, y: (functional.rms_norm(x, [8], y[0], 1e-5), functional.rms_norm(x, [6, 8], y, 1e-5)),
    "products": lambda x, y: (x @ y.T, x @ y[0], x[0] @ y[0], torch.einsum("bij,bkj->bik", x[:, None], y[:, None])),
    "with a bias": lambda x, y: (functional.linear(x, y, y[:, 0]), torch.addmm(y[0], x.T, y, beta=0.3, alpha=0.7)),
    "attention": lambda x, y: (attend(x, y, is_causal=True), attend(x, y, attn_mask=x[:2, :2], scale=0.3)),
    "embeddings": lambda x, y: (functional.embedding(keys(x), x, 1), torch.embedding(y, keys(x), -1, True)),
    "picking": lambda x, y: (x[keys(x)], x[:, keys(x)], y.index_select(1, keys(x)), y.gather(1, keys(x).expand(5, 6))),
    "placing": lambda x, y: (x.index_add(0, keys(x), y, alpha=2), x.index_put((keys(x),), y[0], accumulate=True)),
    "losses": lambda x, y: (functional.cross_entropy(x, keys(x), label_smoothing=0.1), functional.mse_loss(x, y)),
}


def with_gradients(operation, x, y):
    operands = [each.clone().requires_grad_() for each in (x, y)]
    results = tree_leaves(operation(*operands))
    generator = torch.Generator().manual_seed(0)
    grads = [torch.randn(each.shape, generator=generator).bfloat16().to(each) for each in results]
    return [*results, *torch.autograd.grad(results, operands, grads, materialize_grads=True)]


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_and_its_gradient_are_pytorchs(name):
    x, y = torch.randn(2, 6, 8, dtype=torch.float64)
    with exact():
        actual = with_gradients(OPERATIONS[name], x, y)
    torch.testing.assert_close(actual, with_gradients(OPERATIONS[name], x, y), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_an_operation_has_pytorchs_types_and_the_same_bits_anywhere(name, dtype, device):
    x, y = torch.randn(2, 6, 8).to(dtype)
    with exact():
        actual = with_gradients(OPERATIONS[name], x.to(device), y.to(device))
        with torch.inference_mode():
            expected = tree_leaves(OPERATIONS[name](x, y))
        assert_same_bits(actual[:-2], expected)
        assert_same_bits(actual, with_gradients(OPERATIONS[name], x, y))
    assert [each.dtype for each in expected] == [each.dtype for each in tree_leaves(OPERATIONS[name](x, y))]


def by_vexact(value, like):
    out = torch.empty_like(like)
    vx.assign(out, value)
    return out


@types
def test_arithmetic_is_one_rounding_whoever_does_it(dtype, device):
    """Of any bits, subnormal ones too. Their number is odd, as PyTorch has other code for a vector's tail."""
    x, y = torch.randint(256, (2, 5003 * dtype.itemsize), dtype=torch.uint8).view(dtype)
    x, y = (torch.cat(each) for each in ((x, torch.randn(1000).to(dtype)), (y, torch.randn(1000).to(dtype))))
    scalar = torch.tensor(0.3, dtype=torch.float64 if dtype is torch.float64 else torch.float32)
    a, b, z = x.to(device), y.to(device), vx.lazy(x)
    for name in ("add", "sub", "mul", "truediv"):
        method, foreach = f"__{name}__", getattr(torch, f"_foreach_{name.removeprefix('true')}")
        with exact():
            of_arrays = [getattr(a, method)(b), *foreach([a], [b])]
            of_scalars = [getattr(a, method)(each) for each in (0.3, scalar, scalar.to(device))] + [*foreach([a], 0.3)]
        assert_same_bits(of_arrays, [by_vexact(getattr(z, method)(y), x)] * 2, name)
        assert_same_bits(of_scalars, [by_vexact(getattr(z, method)(0.3), x)] * 4, f"{name} of a scalar")


@types
def test_what_is_left_to_pytorch_is_the_same_on_a_gpu(dtype, gpu):
    near_ties = [1 + 2**-8 + 2**-30, 1 + 2**-11 + 2**-30, 2.5, 0.3]
    x = torch.tensor([*SPECIALS, *near_ties, *torch.randn(981)], dtype=torch.float64).to(dtype)

    def run(x):
        ties, whole = x.round().view(-1, 10), torch.tensor([2**24 + 2**16 + 1, 2**11 + 1, -1], device=x.device)
        casts = [x.to(each) for each in (torch.float16, torch.bfloat16, torch.float32, torch.float64)]
        steps = [-x, x.abs(), x.sign(), x.floor(), x.ceil(), x.trunc(), x.nan_to_num(), whole.to(dtype)]
        conditions = [x == 0.3, x != 0.3, x > 0.3, x <= 0.3, x.isinf(), x.where(x > 0, 0.3)]
        return ties, casts, steps, conditions, ties.argmax(1), [*ties.max(1), *ties.min(0), *ties.sort()]

    with exact():
        assert_same_bits(run(x.to(gpu)), run(x))


def test_a_loss_takes_classes_as_bytes(device):
    x, classes = torch.randn(4, 200, device=device, requires_grad=True), torch.tensor([0, 156, 199, 3], device=device)
    with exact():
        losses = [functional.cross_entropy(x, each) for each in (classes, classes.byte())]
        wide, narrow = ([loss, *torch.autograd.grad(loss, x)] for loss in losses)
    assert_same_bits(narrow, wide)


def test_the_bits_are_those_of_vexacts_functions():
    x, weight, bias = torch.randn(5, 300), torch.randn(300), torch.randn(300)
    with exact():
        actual = [x.sum(1), x.std(0), x.softmax(1), x.log_softmax(1), x @ x.T, x.exp(), x.cumsum(1)]
        actual += [functional.layer_norm(x, [300], weight, bias), functional.rms_norm(x, [300], weight, 1e-6)]
        actual += [torch._safe_softmax(x, 1)]
    expected = [vx.sum(x, axis=1), vx.stdev(x, axis=0, ddof=1), vx.softmax(x), vx.log_softmax(x), vx.matmul(x, x.T)]
    expected += [by_vexact(vx.exp(x), x), vx.cumsum(x, axis=1), vx.layer_norm(x, weight, bias), vx.rms_norm(x, weight)]
    assert_same_bits(actual, [*expected, vx.softmax(x)])


def test_what_cancels_is_exact(device):
    x = torch.tensor([1e18, 7, -1e18, 3], device=device)
    ones, first = torch.ones_like(x), torch.zeros(4, dtype=torch.int64, device=device)
    table = torch.zeros(2, 1, device=device, requires_grad=True)
    with exact():
        functional.embedding(first, table).backward(x[:, None])
        sums = [x.sum(), x @ ones, x.cumsum(0)[3], table.grad[0, 0], (0 * ones).index_add_(0, first, x)[0]]
        sums += [(0 * ones).scatter_add_(0, first, x)[0], (0 * ones).index_put_((first,), x, accumulate=True)[0]]
    assert [each.item() for each in sums] == [10] * 7


@pytest.mark.parametrize("grad_mode", [torch.enable_grad, torch.inference_mode])
def test_products_take_the_same_steps_for_any_shape(grad_mode, device):
    x, a, b = (torch.randn(shape, device=device) for shape in ((64, 16), (16, 16), (16, 8)))
    u, v = torch.tensor([[1 + 2**-12, -1], [1 + 2**-12, 1 + 2**-11]], device=device)
    zero = torch.zeros(1, 1, device=device)
    with grad_mode(), exact():
        for rows in (x, x[:1], x[0]):
            assert_same_bits(torch.linalg.multi_dot([rows, a, b]), rows @ a @ b)
        assert_same_bits(torch._VF.einsum("ij,jk,kl", [x, a, b], path=[1, 2, 0, 1]), x @ a @ b)
        assert torch.linalg.vecdot(u, v) == torch.linalg.vecdot(u[:, None], v[:, None], dim=0) == 2**-24
        assert_same_bits(torch.einsum("qk,kd->qd", zero, zero - 1), zero)


def test_numbers_alone_are_pytorchs():
    with exact():
        inside = [torch.div(1, 3), torch.mul(2.0, 3.0)]
    assert_same_bits(inside, [torch.div(1, 3), torch.mul(2.0, 3.0)])


@pytest.mark.parametrize("optimizer", [torch.optim.SGD, torch.optim.AdamW])
def test_autograd_sees_what_an_optimizer_writes(optimizer):
    weights = torch.ones(3, requires_grad=True)
    weights.grad = torch.ones(3)
    with exact():
        loss = (weights * weights).sum()
        optimizer([weights], lr=0.1, foreach=True).step()
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()


def test_pow_has_the_special_cases_of_c(device):
    x, y = torch.tensor([*itertools.product(SPECIALS, SPECIALS)]).T
    with exact():
        actual = x.to(device) ** y.to(device)
    assert_same_bits(actual, (x.double() ** y.double()).float())


def test_zeros_and_ties_have_an_order(device):
    zeros = torch.tensor([-0.0, 0.0] * 40, device=device)
    with exact():
        assert not torch.stack([zeros.amax(), *zeros.relu(), *zeros.maximum(-zeros)]).signbit().any()
        assert torch.stack([zeros.min(), *zeros.clamp(max=-0.0)]).signbit().all()
        for ties in (zeros, zeros.long()):
            assert ties.sort(descending=True).indices.tolist() == [*range(80)]
            assert ties.topk(5).indices.tolist() == [*range(5)]


def test_a_query_with_no_key_gives_zeros(device):
    x, y = torch.randn(2, 6, 8, device=device)
    mask = torch.tensor([[False, False], [True, False]], device=device)
    with exact():
        result, *grads = with_gradients(lambda x, y: attend(x, y, attn_mask=mask), x, y)
    assert not result[:, :, 0].any() and torch.equal(result[0, :, 1], y[:, :4])
    assert all(each.isfinite().all() for each in grads)


def test_integers_are_left_alone_unless_they_give_floats(device):
    n = torch.arange(1, 50, device=device)

    def whole():
        return n.sum(), n**2, n // 3, n.prod(), n.float().sum(dtype=torch.int32), n.float().cumsum(0, dtype=torch.int32)

    with exact():
        inside = whole()
        floats = [n / 7, n.log(), n * 0.1, n.mean(dtype=torch.float32), torch.arange(0.1, 4.95, 0.1, device=device)]
    assert_same_bits(inside, whole())
    d = n.cpu().double()
    assert_same_bits(floats, [each.float() for each in (d / 7, d.log(), d.float() * 0.1, d.mean(), d * 0.1)])


def test_weights_that_are_not_aligned_are_read_and_updated():
    x = torch.randn(4, 4)
    shifted = torch.frombuffer(bytearray(65), dtype=torch.float32, offset=1).view(4, 4).copy_(x)
    with exact():
        assert_same_bits(*([each @ each, each.sum(0), each.addcmul_(each, each, value=3)] for each in (shifted, x)))
    assert_same_bits(shifted, x)


def test_results_are_laid_out_and_stored_as_pytorchs():
    x, out, wide = torch.randn(3, 4, 5).permute(2, 0, 1), torch.empty(0), torch.empty(0, dtype=torch.float64)
    expected = by_vexact(vx.tanh(x), x)
    with exact():
        assert x.exp().stride() == x.stride()
        assert torch.tanh(x, out=out) is out
        version = x._version
        assert x.tanh_() is x and x._version > version
        assert torch.arange(0, 1, 0.1, out=wide)[1].item() == 0.1
        assert torch.empty(0, 3).exp().sum(0).tolist() == [0, 0, 0]
        assert torch.empty(2, 3, device="meta").tan().is_meta
    assert_same_bits([out, x], [expected] * 2)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize(
    ("optimizer", "options"),
    [
        (torch.optim.SGD, {}),
        (torch.optim.SGD, {"momentum": 0.9, "dampening": 0.1, "weight_decay": 0.1, "maximize": True}),
        (torch.optim.SGD, {"momentum": 0.9, "nesterov": True}),
        (torch.optim.AdamW, {}),
        (torch.optim.Adam, {"amsgrad": True, "weight_decay": 0.1, "maximize": True}),
    ],
)
def test_every_form_of_an_optimizer_takes_the_same_steps(optimizer, options, dtype, device):
    start = torch.randn(4, 2, 70).to(dtype)

    def stepped(start, **form):
        weights = [each.clone().requires_grad_() for each in start[0]]
        stepper = optimizer(weights, lr=0.03, **options, **form)
        for grads in start[1:]:
            for weight, grad in zip(weights, grads, strict=True):
                weight.grad = grad.clone()
            stepper.step()
        return weights

    with exact():
        expected = stepped(start, foreach=False)
        for form in ({"foreach": False}, {"foreach": True}, {"fused": True}):
            assert_same_bits(stepped(start.to(device), **form), expected, str(form))
    torch.testing.assert_close(expected, stepped(start), rtol=0, atol=16 * torch.finfo(dtype).eps)


def test_random_numbers_are_pytorchs(device):
    def draw():
        torch.manual_seed(3)
        ones = torch.ones(50, device=device)
        return torch.randn_like(ones), functional.dropout(ones, 0.5), ones.multinomial(3)

    with exact():
        inside = draw()
    assert_same_bits(inside, draw())


def test_an_operation_that_is_not_covered_is_named():
    x = torch.rand(1, 1, 4)
    before = x.clone()
    with exact():
        for message, call in {
            r"aten\.convolution\.default is not covered; exact\(strict=False\)": lambda: functional.conv1d(x, x),
            r"aten\.tan\.default, a step of aten\.tan_\.default, is not covered": x.tan_,
            r"aten\.div\.Tensor_mode is not covered here: it has a rounding": lambda: x.div(2, rounding_mode="floor"),
            r"aten\.mul\.Tensor is not covered here: .*complex64": lambda: x.cfloat() * x.cfloat(),
            "batch_norm.* is not covered": lambda: functional.batch_norm(x, None, None, training=True),
            "renorm.* is not covered": lambda: x.renorm(2, 0, 1),
            "group_norm.* is not covered": lambda: functional.group_norm(x, 1),
            r"aten\.tan\.default is not covered": torch.arange(3).tan,
        }.items():
            with pytest.raises(UncoveredError, match=message):
                call()
    assert torch.equal(x, before)


def test_without_strict_it_is_left_to_pytorch_and_listed():
    x = torch.rand(1, 1, 4, requires_grad=True)

    def run():
        return x.tan(), x.tan(), torch.autograd.grad(functional.conv1d(x, x), x), x.detach().clone().round_(decimals=1)

    with exact(strict=False) as report:
        inside = run()
        assert torch.tensor([1e18, 7, -1e18, 3]).sum() == 10
    assert_same_bits(inside, run())
    names = ["tan.default", "convolution.default", "convolution_backward.default", "round_.decimals"]
    assert report.uncovered == [f"aten.{name}" for name in names]


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x @ x,
        lambda x: x @ x.T.double(),
        lambda x: torch.mm(x, x[0]),
        lambda x: torch.bmm(x[None], x.T.expand(2, 3, 2)),
        lambda x: x.add(x.T, alpha=2),
        lambda x: x[0].div_(x[:, :1].double()),
        lambda x: x.long().exp_(),
        lambda x: x.long().div_(x),
        lambda x: x.long().mean(),
        lambda x: x.long().softmax(0),
        lambda x: x.sum(2),
        lambda x: x.sum((0, 0)),
        lambda x: x[:0].amax(0),
        lambda x: x.topk(4),
        lambda x: x.to(torch.float8_e5m2).exp(),
        lambda x: x.index_add_(0, torch.tensor([0, 1]), x[:1]),
        lambda x: x.index_put_((torch.tensor([2]),), x[0].clone(), accumulate=True),
        lambda x: functional.layer_norm(x, [2]),
        lambda x: functional.rms_norm(x, [2]),
        lambda x: functional.scaled_dot_product_attention(x, x.double(), x),
        lambda x: functional.scaled_dot_product_attention(x[None], x[None], x[None], torch.zeros(4, 2, 2)),
        lambda x: functional.scaled_dot_product_attention(x[None], *[x.expand(2, 2, 3)] * 2, enable_gqa=True),
        lambda x: torch.linalg.multi_dot([x]),
        lambda x: torch.linalg.multi_dot([x, x]),
        lambda x: torch.linalg.vecdot(x, x.T),
        lambda x: torch.einsum("ij,jk", x, x),
        lambda x: torch._foreach_addcmul_([x, x], [x], [x]),
    ],
)
def test_bad_input_gets_pytorchs_error_and_writes_nothing(call):
    x = torch.rand(2, 3)
    before = x.clone()
    with pytest.raises((RuntimeError, IndexError, ValueError)) as theirs:
        call(x.clone())
    with pytest.raises(theirs.type) as ours, exact():
        call(x)
    assert not isinstance(ours.value, UncoveredError)
    assert torch.equal(x, before)


@pytest.mark.parametrize("other", ["meta", "cuda"])
def test_mixed_devices_get_pytorchs_error(other, request):
    x = torch.rand(2, 2)
    y = x.to(other if other == "meta" else request.getfixturevalue("gpu"))
    calls = [lambda x, y: x.add(y, alpha=2), lambda x, y: y.lerp(x, 0.1)]
    if other == "cuda":
        calls += [torch.mm, lambda x, y: x.addcmul_(y, y), lambda x, y: functional.layer_norm(y, [2], x[0])]
    for call in calls:
        with pytest.raises(RuntimeError, match="device"), exact():
            call(x, y)


def is_exact():
    return torch.tensor([1e18, 7, -1e18, 3]).sum().item() == 10


def test_the_mode_ends_cleanly_and_belongs_to_its_thread():
    x, y = torch.randn(2, 6, 8)
    seen = []
    with pytest.raises(UncoveredError), exact():
        thread = threading.Thread(target=lambda: seen.append(is_exact()))
        thread.start()
        thread.join()
        with pytest.raises(KeyError), exact(strict=False):
            raise KeyError
        seen.append(is_exact())
        x.tan_()
    assert [*seen, is_exact(), exact()(is_exact)()] == [False, True, False, True]
    assert "Flash" in attend(x.requires_grad_(), y).grad_fn.name()
    assert "Flash" in torch.compile(attend, fullgraph=True, backend="eager")(x, y).grad_fn.name()


def test_a_compiled_function_is_exact_inside():
    total = torch.compile(lambda x: (x * 1).sum(), backend="aot_eager")
    x = torch.tensor([1e18, 7, -1e18, 3])
    assert total(x) != 10
    with exact():
        assert total(x) == 10


def test_a_subclass_is_exact_once_it_unwraps_itself():
    from torch.testing._internal.two_tensor import TwoTensor

    x = torch.tensor([1e18, 7, -1e18, 3])
    with exact():
        total = TwoTensor(x, -x).sum()
    assert (total.a, total.b) == (10, -10)


def test_vexact_alone_imports_no_framework():
    subprocess.run([sys.executable, "-c", "import sys, vexact; assert 'torch' not in sys.modules"], check=True)
