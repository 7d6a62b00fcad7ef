"""The rows of each table in docs/benchmarks.md, and what each must reach."""

from typing import Literal, NamedTuple

FLOATS = ("f32", "f64")
F32 = ("f32",)
F64 = ("f64",)
WORDS = ("short words", "long words", "one word")


class Target(NamedTuple):
    """`work` may be a pattern, and then its worst record counts. Without a `peer` the fastest one counts.

    A ratio, the peer's time over vexact's, must reach `goal`. A slowdown, its inverse, or a time must stay within it.
    """

    label: str
    work: str
    goal: float | None = None
    size: int | None = None
    peer: str | None = None
    types: tuple[str, ...] = FLOATS
    figure: Literal["ratio", "slowdown", "time"] = "ratio"


PLAIN = ("sum", "dot", "norm", "max_abs_diff")
SWEPT = (*PLAIN, "stats")
LEAST_IN_SWEEP = 0.4
HARD_DATA = ("constant", "centred", "cancelling", "nearly constant", "cancelling widely")

GPU = [
    Target("`sum`", "sum", 1, 2**28, "CUB"),
    Target("`sum`", "sum", 1.08, 2**28, "CUB, reproducible"),
    Target("`dot`", "dot", 1, 2**28, "cuBLAS"),
    Target("`norm`", "norm", 1.4, 2**28, "cuBLAS", F32),
    Target("`norm`", "norm", 1.1, 2**28, "cuBLAS", F64),
    Target("`stats`", "stats", 1.9, 2**28, "Thrust"),
    Target("`sum` of 2^16", "sum", 1.2, 2**16, "CUB"),
    Target("`dot` of 2^16", "dot", 1.2, 2**16),
    Target("The exact pass of `sum`", "exact pass of sum"),
    Target("The exact pass of `dot`", "exact pass of dot"),
    Target("`assign(c, a + b)`", "assign(c, a + b)", 1, types=F32),
    Target("`assign` of ten steps", "assign of ten steps", 0.95, types=F32),
    Target("`sum` of ten steps", "sum of ten steps", 0.95, types=F32),
    Target("`norm(a - b)`", "norm(a - b)", 0.95, types=F32),
    Target("Upload from pageable memory", "upload", 3, types=F32),
    Target("Download to pageable memory", "download", types=F32),
]
HEADLINE = [
    Target("`sum`", "sum", 1, 2**28, "CUB", F32),
    Target("`dot`", "dot", 1, 2**28, "cuBLAS", F32),
    Target("`sum` of rows of 32", "sum of rows of width 32", 3.5, types=F32),
    Target("`sum` of 4,096 columns", "sum of columns of width 4096", 0.95, types=F32),
    Target("`sum` by 1,024 keys", "sum by 1024 keys", 0.5, peer="atomics", types=F32),
    Target("`softmax` of rows of 4,096", "softmax of rows of width 4096", 1, types=F32),
    Target("`matmul`, n = 4,096", "matmul of n = 4096", 0.85, peer="SGEMM", types=F32),
    Target("`cumsum`", "cumsum", 0.75, types=F32),
    Target("`median`", "median", 8, types=F32),
    Target("GPT-2's forward pass", "GPT-2 forward pass", 0.5, peer="PyTorch", types=F32),
]
GPU_AXES = [
    *(
        Target(f"`sum` of rows of {width}", f"sum of rows of width {width}", goal, types=F32)
        for width, goal in ((4, 3), (32, 3.5), (128, 1.25))
    ),
    Target("`sum` of rows of 2^10 to 2^22, at worst", "sum of rows of width ????*", 0.97, types=F32),
    Target("The same from C++, at worst", "segmented sum of rows of width *", 0.97, types=F32),
    Target("`sum` of columns, widths 4 to 2^22, at worst", "sum of columns of width *", 0.95, types=F32),
    Target("`sum` of rows of 4,096", "sum of rows of width 4096", 0.95, types=("bf16", "f64")),
    Target("`sum` of 4,096 columns", "sum of columns of width 4096", 0.95, types=("bf16", "f64")),
    Target("`variance` of rows of 4,096", "variance of rows of width 4096", 1, types=F32),
    Target("`variance` of 4,096 columns", "variance of columns of width 4096", 1, types=F32),
    Target("`stats` of a transposed matrix", "stats of a transposed matrix", 1, types=F32),
    Target("`sum` of half of each row", "sum of half of each row", 1, types=F32),
    Target("`assign` of a transposed matrix", "assign of a transposed matrix", types=F32),
    Target("100 enqueued sums of 2^16", "100 enqueued sums", 1, types=F32),
]
CPU_AXES = [
    *(
        Target(f"`{work}` of {kind}, width {width:,}, {label}", f"{work} of {kind} of width {width}", goal, size)
        for size, label in ((10**6, "10^6"), (2**26, "2^26"))
        for work, goal in (("sum", 0.8), ("variance", 2))
        for kind in ("rows", "columns")
        for width in (4, 100, 4096)
    ),
    *(
        Target(f"`{work.replace(' ', '` ', 1)}, at worst", work, 0.4)
        for work in ("stats of a transposed matrix", "sum of half of each row", "assign of a transposed matrix")
    ),
]
WORST_AXES = [
    Target(f"{kind.capitalize()}, {data}", f"variance of {kind} of width *: {data}", 4, types=F32, figure="slowdown")
    for kind in ("rows", "columns")
    for data in ("constant", "NaNs", "nearly constant")
]
KEY_COUNTS = {16: "16", 2**10: "1,024", 2**20: "2^20"}
LENGTHS = {str(n): f"groups of {n:,}" for n in (4, 32, 1024, 65536)} | {
    name: name for name in ("power law", "one group")
}
GPU_KEYS = [
    *(
        Target(f"`sum` by {label} keys", f"sum by {count} keys", 0.5, peer="atomics", types=F32)
        for count, label in KEY_COUNTS.items()
    ),
    *(
        Target(f"`sum` by offsets, {label}", f"sum by offsets, {lengths}", goal, peer=peer, types=F32)
        for peer, goal in (("CUB segmented", 0.9), ("CUB flat", 0.5))
        for lengths, label in LENGTHS.items()
    ),
]
GPU_GROUPS = [
    *(
        Target(f"`sum` by {label} keys", f"Python sum by {count} keys", goal, peer=peer, types=F32)
        for peer, goal in (("`index_add_`", None), ("deterministic `index_add_`", 10))
        for count, label in KEY_COUNTS.items()
    ),
    Target("`sum` by 1,024 keys, checked", "Python sum by 1024 keys, checked", types=F32),
    Target("`sum` by 2^20 keys, of which one has everything", "Python sum by keys, all one", types=F32),
    Target("`sum` by 2^20 keys, power law", "Python sum by keys, power law", types=F32),
    *(
        Target(f"`sum` of rows of 128 by 2^{bits} keys", f"Python sum of rows of 128 by {2**bits} keys", 2.5, types=F32)
        for bits in (14, 18)
    ),
    *(Target(f"CSR product, {name}", f"CSR product, {name}", 0.8, types=F32) for name in ("banded", "scattered")),
    Target("`mean` with weights", "Python weighted mean", types=F32),
    *(Target(f"`{name}`", f"Python {name}", types=F32) for name in ("covariance", "correlation")),
]
SIZES = {10**6: "10^6", 2**26: "2^26"}
CPU_GROUPS = [
    *(
        Target(
            f"`{name}` by {label} keys, {SIZES[size]}, to {peer}", f"Python {name} by {count} keys", goal, size, peer
        )
        for peer, goal in (("`np.bincount`", 0.7), ("pandas", 1))
        for size in SIZES
        for name in ("sum", "mean")
        for count, label in KEY_COUNTS.items()
    ),
    *(
        Target(f"CSR product, {name}, {SIZES[size]}, to SciPy", f"CSR product, {name}", None, size)
        for size in SIZES
        for name in ("banded", "scattered")
    ),
    *(Target(f"`correlation`, {SIZES[size]}, to `np.corrcoef`", "Python correlation", None, size) for size in SIZES),
]
WORST_GROUPS = [
    Target(f"{label}, {data}", f"{work}: {data}", 4, types=F32, figure="slowdown")
    for label, work in (
        ("`sum` by 1,024 keys", "sum by 1024 keys"),
        ("`sum` by 2^20 keys", "sum by 1048576 keys"),
        ("`covariance`", "covariance"),
    )
    for data in ("cancelling", "NaNs")
]
GPU_TYPES = [
    Target("`sum` of 1 GiB", "sum of 1 GiB", 0.95, types=("f16", "bf16", "i8", "i16", "i32", "i64")),
    Target("`sum` of 1 GiB of FP8", "sum of 1 GiB", 0.9, types=("f8_e4m3", "f8_e5m2")),
]
FIRST_CALL = [
    Target("A process's first expression", "first expression", 0.5, types=F32, figure="time"),
    Target("Its second, with NVRTC loaded", "second expression", 0.5, types=F32, figure="time"),
    Target("A process's first, from the disk cache", "first expression, cached", 0.02, types=F32, figure="time"),
]
GPU_WORDS = [
    Target("`positions_into`", "positions", 1.8, types=WORDS),
    Target("`heads_into`", "heads", 2, types=WORDS),
    Target("`count` of 1 GiB", "count", 0.85, types=WORDS[:1]),
]
GPU_PYTHON = [
    Target("`sum`", "Python sum", None, 2**28, types=("f32", "f16", "i64")),
    Target("`sum`", "Python sum", 1.05, 2**28, types=("bf16",)),
    Target("`norm`", "Python norm", types=F32),
    Target("`stats`", "Python stats", 1.9, types=F32),
    Target("`max_abs_diff`", "Python max_abs_diff", 1.1, peer="`torch.compile`", types=F32),
    Target("`max_abs_diff`", "Python max_abs_diff", peer="PyTorch", types=F32),
    Target("`compare`", "Python compare", 10, types=F32),
    Target("`sum` of 2^16", "Python sum", 1.5, 2**16, types=F32),
    Target("`dot` of 2^16", "Python dot", 1.5, 2**16, types=F32),
    *(Target("First call", "Python first expression", peer=peer, types=F32) for peer in ("CuPy", "`torch.compile`")),
]
CPU = [
    *(Target(f"`{work}`, 2^26", work, 0.95, 2**26) for work in PLAIN),
    Target("`stats`, 2^26", "stats", 1.7, 2**26),
    Target("`norm(a - b)`, 2^26", "norm(a - b)", 0.85, 2**26),
    *(Target(f"`{work}`, 2^20, one thread", f"{work}, one thread", 0.75, 2**20) for work in PLAIN),
    *(Target(f"`{work}` of 100", work, 200e-9, 100, figure="time") for work in SWEPT),
]
FUNCTIONS = ("exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "erf", "sigmoid", "rsqrt")
GPU_FUNCTIONS = [
    *(
        Target(
            f"`{name}`", f"function {name}", 0.8 if name in ("expm1", "log1p", "sin", "cos", "erf") else 0.95, types=F32
        )
        for name in FUNCTIONS
    ),
    *(
        Target(f"`{name}`", f"function {name}", 0.7 if name in ("exp", "log") else None, types=F64)
        for name in FUNCTIONS
    ),
]
CPU_FUNCTIONS = [
    Target(f"`{name}`, {label}", f"function {name}", 0.35, size, types=F32)
    for label, size in {"10^6": 10**6, "2^26": 2**26}.items()
    for name in FUNCTIONS
]
FORMULAS = ("softmax", "log_softmax", "logsumexp", "rms_norm", "layer_norm")
GPU_ROWS = [
    *(
        Target(f"`{name}`, rows of 4,096", f"{name} of rows of width 4096", goal, peer=peer, types=("f32", "bf16"))
        for peer, goal in (("`torch.compile`", 1), ("PyTorch", None))
        for name in ("softmax", "rms_norm", "layer_norm")
    ),
    *(
        Target(f"`{name}`, rows of {width:,}", f"{name} of rows of width {width}", goal, types=F32)
        for name, width, goal in (
            ("log_softmax", 2**17, 1),
            ("logsumexp", 4096, 3),
            ("x / norm(x)", 4096, None),
            *(("softmax", width, None) for width in (128, 1000, 2**15)),
        )
    ),
]
FIRST_SOFTMAX = [Target("The first `softmax`, with NVRTC loaded", "first softmax", 0.5, types=("f16",), figure="time")]
CPU_ROWS = [
    Target(f"`{name}`, {label}", f"{name} of rows of width *", 0.35, size, types=F32)
    for size, label in SIZES.items()
    for name in FORMULAS
]
CPU_WORDS = [
    Target(f"`{name}`", name.removesuffix("_into"), 4, types=WORDS)
    for name in ("count", "heads_into", "positions_into")
]
CPU_PYTHON = [Target("`stdev`", "Python stdev", 5), Target("`max_abs_diff`", "Python max_abs_diff", 8)]
MPI = [
    Target("2^24 elements a rank", "mpi::sum", 1.7, 2**24, figure="slowdown"),
    Target("One element a rank", "mpi::sum", None, 1, figure="time"),
]
COMMAND = [
    Target("`stats` of 10^7 lines", "stats of text", 5, types=F64),
    Target("`stats` of 1 GiB in .npy", "stats of .npy", 4),
    Target("`words count` of 200 MB", "words count", 20, types=WORDS[:1]),
]
WORST_DATA = [Target(data.capitalize(), f"*, {data}", 3, figure="slowdown") for data in HARD_DATA]
GPU_PRODUCTS = [
    *(
        Target(f"n = {n:,}", f"matmul of n = {n}", goal, peer="SGEMM", types=F32)
        for n, goal in ((1024, 0.7), (4096, 0.85), (8192, 0.7))
    ),
    Target("n = 4,096, by way of cuBLAS", "matmul by a BLAS of n = 4096", types=F32),
    Target("8,192 x 768 by 768 x 3,072", "matmul of 8192 x 768 by 768 x 3072", 0.85, types=F32),
    Target("4,096 x 768 by 768 x 50,257", "matmul of 4096 x 768 by 768 x 50257*", types=F32),
    Target("4,096 x 50,257 by 50,257 x 768", "matmul of 4096 x 50257 by 50257 x 768", types=F32),
    Target("8 x 768 by 768 x 50,257", "matmul of 8 x 768 by 768 x 50257*", types=F32),
    Target("Attention's queries by keys", "matmul of queries by keys", types=F32),
    Target("Attention's weights by values", "matmul of causal attention by values", types=F32),
    Target("16,384² by a vector", "matrix by vector", 1, types=F32),
    Target("n = 4,096", "matmul of n = 4096", peer="bf16 tensor cores", types=("bf16",)),
    Target("n = 4,096", "matmul of n = 4096", types=F64),
]
CPU_PRODUCTS = [
    Target("n = 2,048", "matmul of n = 2048", 0.35, peer="SGEMM", types=F32),
    Target("n = 2,048, by way of OpenBLAS", "matmul by a BLAS of n = 2048", types=F32),
    Target("512 x 768 by 768 x 3,072", "matmul of 512 x 768 by 768 x 3072*", types=F32),
    Target("Attention's queries by keys", "matmul of queries by keys", types=F32),
    Target("4,096² by a vector", "matrix by vector", types=F32),
    Target("n = 1,024", "matmul of n = 1024", types=F64),
]
WORST_PRODUCTS = [
    Target(kind.capitalize(), f"matmul of {kind} matrices", 10, types=F32, figure="slowdown")
    for kind in ("triangular", "one-hot", "integer-valued", "nearly inverse", "mostly zero", "outlying", "not finite")
]
STEPS = {"forward pass": 2, "training step": 3, "decoding step": None}
GPU_MODELS = [
    *(
        Target(step.capitalize(), f"GPT-2 {step}", goal, peer="PyTorch", types=F32, figure="slowdown")
        for step, goal in STEPS.items()
    ),
    *(
        Target(step.capitalize(), f"GPT-2 {step}", peer="PyTorch in bf16", types=F32, figure="slowdown")
        for step in ("forward pass", "training step")
    ),
    Target("Forward pass", "GPT-2 forward pass", types=("bf16",), figure="slowdown"),
]
CPU_MODELS = [Target(step.capitalize(), f"GPT-2 {step}", types=F32, figure="slowdown") for step in STEPS]
FIRST_STEPS = [
    Target(f"The first {step}", f"first GPT-2 {step}", types=F32, figure="time")
    for step in ("forward pass", "training step")
]
GPU_NORMS = [
    Target(f"300 tensors of 2^{power}", f"norm of 300 tensors of 2^{power}", goal, types=F32)
    for power, goal in ((10, None), (18, 1), (22, None))
]
CPU_NORMS = [Target("300 tensors of 2^18", "norm of 300 tensors of 2^18", types=F32)]
GPU_RUNNING = [
    Target("`cumsum` from C++, uniform data", "cumsum", 0.75, types=F32),
    Target("The same, normal data", "cumsum of normal data", 0.75, types=F32),
    Target("`cumsum` from C++, uniform data", "cumsum", types=F64),
    Target("`cumsum` of rows of 4,096", "cumsum of rows of width 4096", 1, types=F32),
    Target("`cumsum` of 4,096 columns", "cumsum of columns of width 4096", 10, types=F32),
    *(
        Target(f"`{name}` of windows of 20", f"{name} of windows of 20", types=F32)
        for name in ("mean", "variance", "max")
    ),
    *(Target(f"`variance` of windows of {w:,}", f"variance of windows of {w}", types=F32) for w in (1000, 100_000)),
]
CPU_RUNNING = [
    *(
        Target(f"`cumsum`, {label}, to {peer}", "Python cumsum", goal, size, peer)
        for peer, goal in (("NumPy", 1), ("PyTorch", None))
        for size, label in SIZES.items()
    ),
    *(
        Target(f"`variance` of windows of {w:,}, {SIZES[size]}, to pandas", f"variance of windows of {w}", 1, size)
        for w, size in ((20, 10**6), (1000, 10**6), (100_000, 10**6), (20, 2**26))
    ),
    *(Target(f"`median`, {label}, to NumPy", "median", 2, size, "NumPy") for size, label in SIZES.items()),
    *(Target(f"`median` of {kind}, 10^6, at worst", f"median of {kind} of width *") for kind in ("rows", "columns")),
]
WORST_RUNNING = [
    Target(f"{label}, {data}", f"{work}: {data}", goal, figure="slowdown")
    for label, work, goal in (("`cumsum`", "cumsum", 4), ("`variance` of windows", "variance of windows of 20", 10))
    for data in ("constant", "ties", "NaNs", "cancelling", "nearly constant", "cancelling widely")
] + [Target("`median`, the worst of five kinds", "median: *", 4, figure="slowdown")]
GPU_QUANTILES = [
    Target("`median`", "median", 8, types=F32),
    Target("`median`", "median", types=("bf16", "f64")),
    Target("`median` of rows of 4,096", "median of rows of width 4096", 2, types=F32),
    Target("`median` of rows of 32", "median of rows of width 32", types=F32),
    Target("`median` of 4,096 columns", "median of columns of width 4096", types=F32),
    *(Target(f"{count} quantiles, beside a sort", f"{count} quantiles", types=F32) for count in (3, 99)),
]
GPU_SUMS = [
    Target("`add` of an array", "ArrayAccumulator.add of an array", 0.7),
    Target("`add` along the first axis, at worst", "ArrayAccumulator.add of * rows", 0.7),
    *(Target(f"`add` along rows of {w:,}", f"ArrayAccumulator.add along rows of {w}", 0.7) for w in (32, 4096)),
    Target("The same over 100 binades", "ArrayAccumulator.add along rows of 4096, over 100 binades"),
    Target("The same over 1,000 binades", "ArrayAccumulator.add * over 1000 binades", types=F64),
    Target("`mean`", "ArrayAccumulator.mean"),
]
MANY_MPI = [
    Target(f"100 sums of one element, {n} ranks", f"mpi::sum of 100 fields on {n} ranks", 5, 100, None, F64, "slowdown")
    for n in (2, 3, 4)
]
GLOO = [Target(f"2^24 f32, {n} ranks", f"all_reduce on {n} ranks", 8, types=F32, figure="slowdown") for n in (2, 4)]
