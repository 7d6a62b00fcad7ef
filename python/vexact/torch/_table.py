"""What the mode does with each of PyTorch's operations, by name. A name stands for its in-place and `out` forms too."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

Kernel: TypeAlias = Callable[..., Any]
_Kernel = TypeVar("_Kernel", bound=Kernel)

KERNELS: dict[str, Kernel] = {}
"""These take an operation's arguments, and run outside the mode. They give `NotImplemented` where PyTorch's own kernel
is exact, and raise a `TypeError` or a `ValueError`, before they write, for what they do not take."""

COMPOSITES: dict[str, Kernel] = {}
"""These are made of PyTorch's operations, and run inside the mode."""

_MAKING = """
    empty empty_like empty_strided empty_permuted new_empty new_empty_strided zeros zeros_like new_zeros ones ones_like
    new_ones full full_like new_full scalar_tensor eye fill zero resize resize_as set _efficientzerotensor
    _new_zeros_with_same_feature_meta"""
_MOVING = """
    clone copy _to_copy lift_fresh_copy _unsafe_view unsafe_split unsafe_split_with_sizes cat stack _chunk_cat repeat
    roll flip tril triu diag_embed constant_pad_nd im2col index _unsafe_index index_select index_copy index_fill gather
    take embedding where masked_select masked_fill masked_scatter masked_scatter_backward slice_scatter select_scatter
    diagonal_scatter as_strided_scatter slice_backward select_backward diagonal_backward
    _local_scalar_dense _pin_memory record_stream"""
_ASKING = """
    eq ne lt le gt ge equal allclose isnan isinf isposinf isneginf signbit logical_not logical_and logical_or
    logical_xor all any nonzero count_nonzero argmax argmin isin searchsorted bucketize is_pinned is_same_size is_set_to
    _has_same_storage_numel _assert_async _assert_tensor_metadata"""
_EXACT = "neg abs sign sgn copysign floor ceil trunc nan_to_num"
_RANDOM = """
    rand rand_like randn randn_like randint randint_like randperm random uniform normal normal_functional bernoulli
    exponential geometric cauchy log_normal poisson multinomial native_dropout"""

PASSING = frozenset(" ".join((_MAKING, _MOVING, _ASKING, _EXACT, _RANDOM)).split())
"""Left to PyTorch, as views are: they round nothing but a cast, or they draw random numbers."""

PASSING_COLLECTIVES = ("broadcast", "allgather", "_allgather", "all_gather", "gather", "scatter", "alltoall", "barrier")
"""How the names begin of those operations of torch.distributed that add nothing up."""

DECOMPOSED_BY_DEVICE = ("batch_norm", "group_norm", "renorm", "_addmm_activation", "softshrink_backward")
"""Parts of names. PyTorch decomposes these, or their gradients, differently for each device, so they are refused."""

WITH_TIES = frozenset({"sort", "topk"})
"""These differ between devices on integers too."""


def covers(*names: str, table: dict[str, Kernel] = KERNELS) -> Callable[[_Kernel], _Kernel]:
    def register(kernel: _Kernel) -> _Kernel:
        table.update(dict.fromkeys(names, kernel))
        return kernel

    return register
