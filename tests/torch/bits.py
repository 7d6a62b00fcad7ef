import torch
from torch.utils._pytree import tree_leaves

_INTEGERS = {2: torch.int16, 4: torch.int32, 8: torch.int64}


def bits_of(x):
    """Every NaN counts as the same one."""
    x = x.detach().cpu()
    return x.where(x == x, torch.nan).view(_INTEGERS[x.itemsize]) if x.is_floating_point() else x


def assert_same_bits(actual, expected, what=""):
    """Of two tensors, or of two nests of them, on any devices."""
    for place, (a, e) in enumerate(zip(tree_leaves(actual), tree_leaves(expected), strict=True)):
        assert (a.dtype, a.shape) == (e.dtype, e.shape), what
        differ = bits_of(a) != bits_of(e)
        assert not differ.any(), f"{what}: {differ.sum()} of the {a.numel()} elements of tensor {place} differ"
