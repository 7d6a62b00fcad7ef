"""PyTorch with the same bits everywhere: `exact()` for an unchanged model, and operators with gradients.

The operators are vexact's functions of the same names, and work under `torch.compile` and in CUDA graphs. They take
tensors of floats, and give a tensor of the type that PyTorch would, or of `dtype`. On a GPU they only enqueue, on
PyTorch's current stream. The reductions take `axis`, `keepdims`, `where`, and `by` with `groups`.
"""

from ._mode import Report, UncoveredError, exact
from ._operators import (
    correlation,
    covariance,
    cumsum,
    dot,
    layer_norm,
    log_softmax,
    logsumexp,
    matmul,
    max,
    mean,
    min,
    norm,
    rms_norm,
    softmax,
    stdev,
    sum,
    variance,
)

__all__ = [
    "Report",
    "UncoveredError",
    "correlation",
    "covariance",
    "cumsum",
    "dot",
    "exact",
    "layer_norm",
    "log_softmax",
    "logsumexp",
    "matmul",
    "max",
    "mean",
    "min",
    "norm",
    "rms_norm",
    "softmax",
    "stdev",
    "sum",
    "variance",
]

for _public in (Report, UncoveredError):
    _public.__module__ = __name__
