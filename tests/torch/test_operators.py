"""The operators with gradients, outside the mode."""

import functools

import pytest
import torch
import vexact as vx
import vexact.torch as vt
from bits import assert_same_bits

WHERE = torch.tensor([[1, 1, 0, 1], [1, 1, 1, 1], [0, 1, 1, 1]]).bool()
KEYS = torch.tensor([2, 0, -1, 0, 2, 0, 2])
M, STACK = (3, 4), (2, 3, 4)

# The name, the operands' shapes, and the options.
CASES = [
    *((name, [M], {"axis": 1}) for name in ("sum", "mean", "norm", "variance", "stdev", "min", "max", "cumsum")),
    ("sum", [STACK], {"axis": (0, -1), "keepdims": True}),
    ("mean", [M], {"where": WHERE, "axis": 0}),
    *((name, [STACK], {}) for name in ("norm", "cumsum")),
    ("stdev", [M], {"axis": 1, "ddof": 1, "where": WHERE}),
    ("sum", [(7, 2)], {"by": KEYS, "groups": 4}),
    ("max", [(2, 7)], {"by": KEYS.int().clamp(max=1), "groups": 2, "axis": 1}),
    ("variance", [(7,)], {"by": KEYS.clamp(max=1), "groups": 2, "ddof": 1}),
    ("dot", [M, M], {}),
    ("dot", [(2, 1, 4), M], {"axis": -1}),
    ("covariance", [M, (4,)], {"axis": 1, "ddof": 1}),
    ("correlation", [M, M], {"axis": 1, "where": WHERE}),
    ("weighted", [M, (4,)], {"axis": 1}),
    *((name, [STACK], {"axis": axis}) for name in ("softmax", "log_softmax", "logsumexp") for axis in (-1, (0, 1))),
    *((name, [STACK], {}) for name in ("rms_norm", "layer_norm")),
    ("rms_norm", [(4,), (4,)], {"eps": 0.1}),
    ("layer_norm", [STACK, (4,), (4,)], {}),
    *(("matmul", shapes, {}) for shapes in ([M, (4, 2)], [STACK, (4, 2)], [(2, 1, 3, 4), (3, 4, 2)], [(3,), STACK])),
    ("matmul", [(4,), (4,)], {}),
]
cases = pytest.mark.parametrize(("name", "shapes", "options"), CASES, ids=[case[0] for case in CASES])


def function(module, name, options, device="cpu"):
    options = {key: value.to(device) if torch.is_tensor(value) else value for key, value in options.items()}
    if name == "weighted":
        return lambda x, weights: module.mean(x, weights=weights, **options)
    return lambda *operands: getattr(module, name)(*operands, **options)


def random(shapes, dtype=torch.float32, device="cpu"):
    generator = torch.Generator().manual_seed(0)
    return [(torch.rand(shape, generator=generator) + 0.5).to(device, dtype).requires_grad_() for shape in shapes]


def with_gradients(call, operands):
    result = call(*operands)
    return [result, *torch.autograd.grad(result, operands, result.detach())]


@cases
def test_values_are_vexacts_and_gradients_pass_gradcheck(name, shapes, options):
    operands, call = random(shapes, torch.float64), function(vt, name, options)
    assert_same_bits(call(*operands), torch.as_tensor(function(vx, name, options)(*operands), dtype=torch.float64))
    assert torch.autograd.gradcheck(call, operands)


@cases
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_a_gpu_gives_the_bits_of_the_cpu(name, shapes, options, dtype, gpu):
    actual = with_gradients(function(vt, name, options, gpu), random(shapes, dtype, gpu))
    assert_same_bits(actual, with_gradients(function(vt, name, options), random(shapes, dtype)))


@cases
def test_what_the_compiler_is_told_is_true(name, shapes, options):
    """Meta tensors take the shapes and types that the compiler is given."""

    def described(device):
        results = with_gradients(function(vt, name, options, device), random(shapes, torch.bfloat16, device))
        return [(each.shape, each.stride(), each.dtype) for each in results]

    assert described("meta") == described("cpu")
    assert {dtype for _, _, dtype in described("cpu")} == {torch.bfloat16}


def network(x, weight, scale, keys):
    hidden = vt.layer_norm(vt.matmul(vt.rms_norm(x, scale), weight))
    pooled = vt.sum(vt.cumsum(vt.log_softmax(hidden), 1), by=keys, groups=3)
    return vt.variance(vt.softmax(pooled), axis=-1, ddof=1)


def operands_of_network(rows, device):
    keys = torch.arange(rows, device=device) % 3
    return functools.partial(network, keys=keys), random([(rows, 40), (40, 24), (40,)], device=device)


def test_compiling_changes_no_bit(device):
    """On the CPU Inductor is left out, for the time that its C++ compiler takes."""
    compiled = torch.compile(
        network, fullgraph=True, dynamic=True, backend="aot_eager" if device == "cpu" else "inductor"
    )
    for rows in (9, 14):
        call, operands = operands_of_network(rows, device)
        actual = with_gradients(functools.partial(compiled, **call.keywords), operands)
        assert_same_bits(actual, with_gradients(*operands_of_network(rows, "cpu")))


def test_they_work_inside_the_mode_too():
    call, operands = operands_of_network(9, "cpu")
    with vt.exact():
        inside = with_gradients(call, operands)
    assert_same_bits(inside, with_gradients(call, operands))


@pytest.mark.parametrize("in_mode", [False, True])
def test_a_cuda_graph_replays_them(in_mode, gpu):
    call, operands = operands_of_network(300, gpu)

    def run():
        if not in_mode:
            return with_gradients(call, operands)
        with vt.exact():
            return with_gradients(lambda *each: call(*each).softmax(0) @ each[0][:3], operands)

    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        run()
    with torch.cuda.graph(graph, stream=side):
        replayed = run()
    for _ in range(2):
        operands[0].detach().normal_()
        graph.replay()
        assert_same_bits(replayed, run())


def test_a_gradient_that_cancels_is_exact(device):
    """Across the batch too, which PyTorch's own rule for broadcasting would sum afterwards."""
    x = torch.tensor([1e18, 7, -1e18, 3], device=device)
    weight = torch.ones(1, 1, device=device, requires_grad=True)
    for result in (vt.matmul(x.view(2, 2, 1), weight), vt.dot(x[:, None], weight, axis=1)):
        assert torch.autograd.grad(result, weight, torch.ones_like(result))[0].item() == 10


def test_gradients_where_there_is_no_slope():
    def gradient(call, *values, **options):
        x = torch.tensor(values, requires_grad=True)
        return torch.autograd.grad(call(x, **options).sum(), x)[0].tolist()

    assert gradient(vt.norm, 0.0, 0.0) == gradient(vt.stdev, 3.0, 3.0) == [0, 0]
    assert gradient(vt.max, 2.0, 1.0, 2.0) == [0.5, 0, 0.5]
    assert gradient(vt.norm, torch.nan, 2.0, where=torch.tensor([False, True])) == [0, 1]
    assert gradient(vt.sum, 1.0, by=torch.tensor([-1]), groups=0) == [0]
    assert gradient(vt.sum) == []


def test_a_result_is_rounded_once_to_dtype():
    x = torch.tensor([1, 2**-8, 2**-40], requires_grad=True)
    total = vt.sum(x, dtype=torch.bfloat16)
    assert total.item() == 1 + 2**-7
    assert torch.autograd.grad(total, x)[0].tolist() == [1, 1, 1]


def test_matmul_has_second_derivatives_and_the_others_say_that_they_have_none():
    a, b = random([STACK, (4, 2)], torch.float64)
    assert torch.autograd.gradgradcheck(vt.matmul, [a, b])
    (grad,) = torch.autograd.grad(vt.norm(a), a, create_graph=True)
    with pytest.raises(RuntimeError, match="no autograd formula"):
        grad.sum().backward()


@pytest.mark.parametrize("call", [vt.sum, lambda x: vt.matmul(x, x), vt.exact()(lambda x: torch.rms_norm(x, [3]))])
def test_a_forward_mode_derivative_is_refused(call):
    with pytest.raises(NotImplementedError, match="no forward-mode derivative"):
        torch.func.jvp(call, (torch.ones(3),), (torch.ones(3),))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "sum: it takes tensors, not list", lambda x: vt.sum([1.0])),
        (TypeError, "dot: it takes tensors, not NoneType", lambda x: vt.dot(x, None)),
        (NotImplementedError, "softmax: it takes dense tensors .* torch.int64", lambda x: vt.softmax(x.long())),
        (NotImplementedError, "matmul: it takes dense tensors", lambda x: vt.matmul(x.to_sparse(), x)),
        (RuntimeError, "dot: expected one device, but found cpu and meta", lambda x: vt.dot(x, x.to("meta"))),
        (RuntimeError, "sum: expected one device", lambda x: vt.sum(x, where=WHERE.to("meta"))),
        (IndexError, "mean: axis 2 is out of range", lambda x: vt.mean(x, axis=2)),
        (TypeError, "sum: dtype must be", lambda x: vt.sum(x, dtype=torch.int32)),
        (TypeError, "sum: by and groups go together", lambda x: vt.sum(x, by=KEYS)),
        (TypeError, "max: it takes no ddof", lambda x: vt.max(x, ddof=1)),
        (RuntimeError, r"matmul: .*\(3, 4\)", lambda x: vt.matmul(x, x)),
        (RuntimeError, "rms_norm: the weight has shape", lambda x: vt.rms_norm(x, x[:, 0])),
        (RuntimeError, "sum: .*key", lambda x: vt.sum(x, by=KEYS[:3], groups=2)),
    ],
)
def test_bad_input(error, message, call):
    with pytest.raises(error, match=f"^vexact.torch.{message}"):
        call(torch.ones(M))


def test_the_order_of_pytorchs_norm_is_not_taken_for_an_axis():
    with pytest.raises(TypeError, match="positional"):
        vt.norm(torch.ones(2, 2, 2), 2)
