"""The right answers, from exact fractions."""

import math
import struct
from fractions import Fraction

# Significand bits, the exponent of the smallest subnormal, and that of the first power of two to overflow.
FORMATS = {"f32": (24, -149, 128), "f64": (53, -1074, 1024)}


def rounded(value, dtype):
    """A fraction to the nearest float, ties to even."""
    if value == 0:
        return 0.0
    precision, lowest, limit = FORMATS[dtype]
    size = abs(Fraction(value))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    if size < Fraction(2) ** exponent:
        exponent -= 1
    step = Fraction(2) ** max(exponent + 1 - precision, lowest)
    nearest = round(size / step) * step
    result = math.inf if nearest >= 2**limit else float(nearest)
    return result if value > 0 else -result


def rounded_root(value, dtype):
    """An inexact root is replaced by a point of the same gap between multiples of 2^-1100, where no tie can lie."""
    scaled = Fraction(value) * 4**1100
    root = math.isqrt(math.floor(scaled))
    return rounded(Fraction(2 * root + (root * root != scaled), 2**1101), dtype)


def fractions(array):
    """A NumPy array's elements in C order."""
    flat = array.ravel()
    return [Fraction(each) for each in (flat if flat.dtype.kind in "biu" else flat.astype("float64")).tolist()]


def moments(values, dtype, ddof=0):
    total = sum(values)
    squares = sum(each * each for each in values)
    variance = (squares - total * total / len(values)) / (len(values) - ddof)
    return {
        "sum": rounded(total, dtype),
        "mean": rounded(total / len(values), dtype),
        "norm": rounded_root(squares, dtype),
        "variance": rounded(variance, dtype),
        "stdev": rounded_root(variance, dtype),
    }


def bits(value):
    """Tells -0 from +0 and 1.0 from 1, and makes a NaN equal itself."""
    return (value.hex(), struct.pack("d", value)) if isinstance(value, float) else value
