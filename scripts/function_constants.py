"""Writes the two headers of the functions' constants. With --check, only fails if one is not what it would write."""

import argparse
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

from mpmath import mp  # type: ignore[import-untyped, unused-ignore]

Real: TypeAlias = Any  # mpmath's numbers have no annotations

SOURCE = Path(__file__).resolve().parent.parent / "src"
COLUMNS = 120
TURN_WORDS = 22  # the largest f64 is below 2^53 * 2^971, and 320 bits are kept past the point
SAMPLES = 2000


def literal(x: Real) -> str:
    return re.sub(r"\.?0*p", "p", float(x).hex())


def parts(x: Real, count: int) -> list[str]:
    """The f64 nearest to x, the one nearest to what is left, and so on."""
    return [literal(x), *parts(x - float(x), count - 1)] if count else []


def words(x: Real, fraction_words: int, count: int) -> list[str]:
    """The 64-bit words of x in fixed point, lowest first."""
    bits = int(mp.ldexp(x, 64 * fraction_words))
    return [f"0x{bits >> 64 * i & 2**64 - 1:016x}" for i in range(count)]


def listing(comment: str, declaration: str, items: Iterable[str]) -> str:
    lines = ["   "]
    for item in items:
        if len(lines[-1]) + len(item) + 2 > COLUMNS:
            lines.append("   ")
        lines[-1] += f" {item},"
    return "\n".join([f"/// {comment}", f"{declaration} = {{", *lines, "};"])


def number(name: str, meaning: str, x: Real) -> str:
    return f"/// {meaning}\ninline constexpr f64 {name} = {literal(x)};"


def in_parts(name: str, meaning: str, x: Real, count: int) -> str:
    return listing(f"{meaning}, as a sum", f"VEXACT_COEFFICIENTS f64 {name}[]", parts(x, count))


def pairs(name: str, meaning: str, values: Iterable[Real]) -> str:
    return listing(meaning, f"VEXACT_TABLE f64 {name}[]", (", ".join(parts(x, 2)) for x in values))


def fixed(name: str, meaning: str, x: Real) -> str:
    return listing(meaning, f"VEXACT_TABLE Fixed {name}", words(x, 4, 5))


def single(x: Real) -> float:
    """The nearest f32."""
    return float(mp.fadd(x, 0, prec=24))


def singles(name: str, meaning: str, values: Iterable[Real]) -> str:
    return listing(meaning, f"inline constexpr f32 {name}[]", (literal(single(x)) + "F" for x in values))


def fit(
    meaning: str, f: Callable[[Real], Real], ends: list[Real], terms: int, rounded: Callable[[Real], float]
) -> tuple[str, list[float]]:
    """Interpolates f at Chebyshev's nodes, and measures the error that is left once the coefficients are rounded."""
    with mp.workprec(256):
        highest_first = [rounded(c) for c in mp.chebyfit(f, ends, terms)]
        error = max(abs(mp.polyval(highest_first, t) / f(t) - 1) for t in mp.linspace(*ends, SAMPLES))
    bits = int(-10 * mp.log(error, 2)) / 10
    comment = f"{meaning} on [{float(ends[0]):.4g}, {float(ends[1]):.4g}], with a relative error of 2^-{bits}"
    return comment, highest_first[::-1]


def polynomial(name: str, meaning: str, f: Callable[[Real], Real], low: Real, high: Real, terms: int) -> str:
    comment, coefficients = fit(meaning, f, [low, high], terms, float)
    return listing(comment, f"VEXACT_COEFFICIENTS f64 {name}[]", map(literal, coefficients))


def series(coefficient: Callable[[int], Real]) -> Callable[[Real], Real]:
    """A power series in a small argument. Unlike a closed form, it does not cancel near 0."""
    highest_first = [coefficient(n) for n in reversed(range(60))]
    return lambda t: mp.polyval(highest_first, t)


def exponential() -> list[str]:
    step = mp.ln2 / 128
    reach = 0.501 * step
    excess = series(lambda n: mp.ln2 ** (n + 1) / mp.factorial(n + 1))
    tail = series(lambda n: 1 / mp.factorial(n + 3))
    return [
        number("log2_e", "1 / ln 2", 1 / mp.ln2),
        in_parts("exp_step", "ln 2 / 128", step, 2),
        polynomial("exp2_excess", "(2^t - 1) / t", excess, -0.5, 0.5, 9),
        polynomial("exp_tail", "(e^t - 1 - t - t^2 / 2) / t^3", tail, -reach, reach, 5),
        pairs("powers_of_two", "2^(j / 128)", (mp.exp(j * step) for j in range(128))),
        fixed("fixed_ln2", "ln 2", mp.ln2),
    ]


def logarithm() -> list[str]:
    reach = 0.53 * mp.ln2 / 128
    ratio = series(lambda n: mp.mpf(2) / (2 * n + 1))
    tail = series(lambda n: mp.mpf(-1) ** n / (n + 3))
    return [
        number("ln2", "ln 2", mp.ln2),
        number("root_half", "sqrt(1 / 2)", mp.sqrt(0.5)),
        polynomial("log_ratio", "2 atanh(s) / s in t = s^2", ratio, 0, 0.02944, 6),
        polynomial("log_steps", "128 log2(2 t)", lambda t: 128 * mp.log(2 * t, 2), 1, 2, 5),
        polynomial("log_tail", "(ln(1 + t) - t + t^2 / 2) / t^3", tail, -reach, reach, 6),
    ]


def circle() -> list[str]:
    reach = (0.501 * mp.pi / 64) ** 2
    ratio = series(lambda n: (-1) ** n / mp.factorial(2 * n + 1))
    sine_tail = series(lambda n: (-1) ** n / mp.factorial(2 * n + 5))
    cosine_tail = series(lambda n: (-1) ** n / mp.factorial(2 * n + 4))
    turns = reversed(words(1 / (2 * mp.pi), TURN_WORDS, TURN_WORDS))
    return [
        number("inverse_pi", "1 / pi", 1 / mp.pi),
        in_parts("half_turn", "pi", mp.pi, 2),
        in_parts("sine_step", "pi / 64", mp.pi / 64, 3),
        in_parts("sixth", "1 / 6", mp.mpf(1) / 6, 2),
        polynomial("sine_ratio", "sin(r) / r in t = r^2", ratio, 0, 2.468, 7),
        polynomial("sine_tail", "(sin(r) - r + r^3 / 6) / r^5 in t = r^2", sine_tail, 0, reach, 4),
        polynomial("cosine_tail", "(cos(r) - 1 + r^2 / 2) / r^4 in t = r^2", cosine_tail, 0, reach, 4),
        pairs("sines", "sin(j pi / 64)", (mp.sinpi(j / 64) for j in range(128))),
        listing("The bits of 1 / (2 pi), highest first", "VEXACT_TABLE u64 turns_per_radian[]", turns),
        fixed("fixed_turn", "2 pi", 2 * mp.pi),
    ]


def error_function() -> list[str]:
    slope = 2 / mp.sqrt(mp.pi)
    nodes = [mp.mpf(j) / 16 for j in range(97)]

    def ratio(t: Real) -> Real:
        return slope * mp.hyp1f1(0.5, 1.5, -(t + 8))

    return [
        polynomial("erf_ratio", "erf(x) / x in t = x^2 - 8", ratio, -8, 7.504, 23),
        pairs("erf_values", "erf(j / 16)", (mp.erf(a) for a in nodes)),
        pairs("erf_slopes", "Its slope there", (slope * mp.exp(-a * a) for a in nodes)),
        listing(
            "1 / (n + 1)!",
            "VEXACT_COEFFICIENTS f64 inverse_factorials[]",
            (literal(1 / mp.factorial(n + 1)) for n in range(13)),
        ),
        fixed("fixed_erf_slope", "2 / sqrt(pi)", slope),
    ]


def exponential_in_f32() -> list[str]:
    step = mp.ln2 / 32
    reach = 0.501 * step
    powers = [mp.exp(j * step) for j in range(32)]
    tail = series(lambda n: 1 / mp.factorial(n + 2))
    return [
        singles("ln2", "ln 2, as a sum", [mp.ln2, mp.ln2 - single(mp.ln2)]),
        singles("exp_tail", *fit("(e^t - 1 - t) / t^2", tail, [-reach, reach], 3, single)),
        singles("powers_of_two", "2^(j / 32)", powers),
        singles("power_shortfalls", "ln(2^(j / 32) / powers_of_two[j])", (mp.log(x / single(x)) for x in powers)),
    ]


def inverse_near(middle: Real) -> Real:
    """Of the f32 whose bits are within 2^17 of `middle`'s, it takes each product with this to within 2^-5 of 1.

    The product is then a multiple of 2^-29. Beside 1 it is 1, so that the logarithm does not cancel.
    """
    units = 64 if middle > 1 else 32
    return 1 if middle == 1 - 1 / 64 else mp.nint(units / middle) / units


def logarithm_in_f32() -> list[str]:
    inverses = [inverse_near(mp.mpf(j + 48) / 64 if j < 16 else mp.mpf(j + 16) / 32) for j in range(32)]
    logarithms = [-mp.log(x) for x in inverses]
    tail = series(lambda n: mp.mpf(-1) ** n / (n + 3))

    def coarse(x: Real) -> Real:
        return mp.nint(x * 2**17) / 2**17

    return [
        singles("coarse_ln2", "ln 2, as a multiple of 2^-17 and the rest", [coarse(mp.ln2), mp.ln2 - coarse(mp.ln2)]),
        singles("log_tail", *fit("(ln(1 + t) - t + t^2 / 2) / t^3", tail, [-0.026, 0.026], 4, single)),
        singles("inverses", "Short inverses of the 32 f32 from 3 / 4 on whose last 18 bits are 0", inverses),
        singles("coarse_logs", "-ln(inverses[j]), as a multiple of 2^-17", map(coarse, logarithms)),
        singles("fine_logs", "The rest of that", (x - coarse(x) for x in logarithms)),
    ]


def header(includes: list[str], namespace: str, constants: list[str]) -> str:
    return "\n\n".join(
        [
            "#pragma once",
            "// Written by scripts/function_constants.py. Polynomials have their lowest coefficient first.",
            "\n".join(f'#include "{each}"' for each in includes),
            f"// clang-format off\nnamespace {namespace} {{",
            *constants,
            f"}}  // namespace {namespace}\n// clang-format on\n",
        ]
    )


def headers() -> dict[Path, str]:
    mp.prec = 64 * TURN_WORDS + 128
    return {
        SOURCE / "core/functions/constants.hpp": header(
            ["core/functions/fixed.hpp", "core/functions/pair.hpp"],
            "vexact::detail::functions",
            [*exponential(), *logarithm(), *circle(), *error_function()],
        ),
        SOURCE / "cpu/guess_constants.hpp": header(
            ["core/portable.hpp"], "vexact::detail::cpu::guesses", [*exponential_in_f32(), *logarithm_in_f32()]
        ),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    only_checks = parser.parse_args().check
    for path, text in headers().items():
        if not only_checks:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} is not what {parser.prog} writes")
