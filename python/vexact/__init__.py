"""Exact vector math at memory speed, on NumPy, PyTorch, CuPy and JAX arrays.

A reduction returns the exact value of its inputs, rounded once, so it has the same bits on every device. Arrays are
read in place, on the CPU or the GPU. The reductions share these options:

- `axis`, `keepdims`: as in NumPy. The result is then an array of the first array's library, and otherwise a number.
- `by`, `groups`, `offsets`: a result for each key, or between each two offsets, along one `axis`, by default 0.
- `window`: a result for each run of that many places along one `axis`, by default 0.
- `where`: a condition that broadcasts to the elements. Those where it is false count as absent.
- `dtype`: round to "f16", "bf16", "f32" or "f64". The default is f32 when every input is a float up to f32, else f64.
- `out`: an array for the result. Without `dtype`, the result is rounded straight to its float type.
- `skip_nan`: NaNs and a column's nulls count as absent. Without it they give NaN, or an error for an integer result.
- `stream`: the CUDA stream to work on. Whichever it is, work that an array's library has queued comes first.
- `threads`: the most CPU threads to use; 0 means all.
"""

from . import _core, testing, words
from ._accumulator import Accumulator
from ._array import Array
from ._array_accumulator import ArrayAccumulator
from ._compare import compare
from ._core import DeviceError
from ._expression import (
    Expression,
    abs,
    assign,
    cast,
    fma,
    iota,
    isfinite,
    isnan,
    lazy,
    maximum,
    minimum,
    scalar,
    sqrt,
    square,
    take,
    where,
)
from ._functions import cos, erf, exp, expm1, log, log1p, rsqrt, sigmoid, sin, tanh
from ._products import matmul
from ._quantiles import median, quantile
from ._reductions import (
    argmax,
    argmin,
    correlation,
    count,
    covariance,
    dot,
    dot_into,
    max,
    max_abs_diff,
    mean,
    min,
    norm,
    norm_into,
    stats,
    stdev,
    sum,
    sum_into,
    variance,
)
from ._results import Comparison, Comparisons, Stats
from ._rows import layer_norm, log_softmax, logsumexp, rms_norm, softmax
from ._running import cumsum

__version__ = _core.version

__all__ = [
    "Accumulator",
    "Array",
    "ArrayAccumulator",
    "Comparison",
    "Comparisons",
    "DeviceError",
    "Expression",
    "Stats",
    "abs",
    "argmax",
    "argmin",
    "assign",
    "cast",
    "compare",
    "correlation",
    "cos",
    "count",
    "covariance",
    "cumsum",
    "dot",
    "dot_into",
    "erf",
    "exp",
    "expm1",
    "fma",
    "iota",
    "isfinite",
    "isnan",
    "layer_norm",
    "lazy",
    "log",
    "log1p",
    "log_softmax",
    "logsumexp",
    "matmul",
    "max",
    "max_abs_diff",
    "maximum",
    "mean",
    "median",
    "min",
    "minimum",
    "norm",
    "norm_into",
    "quantile",
    "rms_norm",
    "rsqrt",
    "scalar",
    "sigmoid",
    "sin",
    "softmax",
    "sqrt",
    "square",
    "stats",
    "stdev",
    "sum",
    "sum_into",
    "take",
    "tanh",
    "testing",
    "variance",
    "where",
    "words",
]

# Pickles name a class by its module, and should outlive any change to the private ones.
for _public in (Accumulator, Array, ArrayAccumulator, Comparison, Comparisons, Expression, Stats):
    _public.__module__ = __name__
