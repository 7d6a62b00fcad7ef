import numpy as np
import pytest
import vexact as vx


def one_by_one(arrays, **options):
    total = vx.Accumulator()
    for x in arrays:
        total.add(x, **options)
    return total.to_bytes()


def together(arrays, **options):
    total = vx.Accumulator()
    total.add_all(arrays, **options)
    return total.to_bytes()


@pytest.mark.parametrize("skip_nan", [False, True])
def test_it_is_add_of_each_in_turn(library, skip_nan):
    random = np.random.default_rng(0)
    shapes = [(), (0,), (5,), (33, 7), (2, 3, 4), (20_001,)]
    given = [np.array(random.standard_normal(shape), kind) for shape in shapes for kind in ("f4", "f8", "i2")]
    given[9][3, 3] = np.nan
    arrays = [library.array(x) for x in given]
    arrays += [arrays[10].T, vx.lazy(arrays[6]) * 2, [1, 2.5]]
    assert together(iter(arrays), skip_nan=skip_nan) == one_by_one(arrays, skip_nan=skip_nan)
    assert together([]) == one_by_one([])


def test_masks_are_honoured():
    arrays = [np.arange(3.0), np.ma.array([9.0, 1.0], mask=[True, False])]
    assert together(arrays) == one_by_one(arrays)


def test_tensors_that_are_not_ordinary(torch):
    x = torch.arange(6.0)
    negated = torch.complex(x, x).conj().imag
    arrays = [torch.nn.Parameter(x.clone()), negated, x.bfloat16(), torch.empty(0)]
    assert together(arrays) == one_by_one(arrays)

    shrunk, freed = x.clone(), x.clone()
    shrunk.untyped_storage().resize_(8)
    freed.untyped_storage().resize_(0)
    for bad in (shrunk, freed, x.to_sparse(), x.to("meta"), x.cfloat()):
        with pytest.raises((TypeError, ValueError), match=r"add_all: .*arrays\[1\]"):
            together([x, bad])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ([np.ones(3), None], r"arrays\[1\] must be an array"),
        (np.ones((2, 3)), "add takes one array"),
        ({"a": np.ones(3)}, r"pass its \.values\(\)"),
        (3, "must be an iterable"),
    ],
)
def test_a_call_that_raises_adds_nothing(arrays, message):
    total = vx.Accumulator()
    with pytest.raises(TypeError, match=f"Accumulator.add_all: .*{message}"):
        total.add_all(arrays)
    assert total.count == 0
