"""Derives the constants of the math library, and prints them as Rust.

    python3 tools/math_coefficients.py > crates/kir/src/build/math/constants.rs

Each polynomial interpolates its function at Chebyshev's nodes, which is close to the best fit, and
has the fewest terms that keep the error of the fit under a tolerance.
"""

import functools
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

Real = Any
mp.mp.prec = 1400
TWO_OVER_PI = int(2 / mp.pi * 2 ** (32 * 37))
mp.mp.prec = 200


@dataclass
class Fit:
    """A function to approximate. Its error may be `slack` times the type's unit roundoff."""

    name: str
    meaning: str
    function: Callable[[Real], Real]
    interval: tuple[float, float]
    slack: float
    has_double: bool = True


def odd(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    """P, where function(x) = x + x^3 P(x^2)."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def scaled_erfc(t: Real) -> Real:
    """erfc without its decay, on an axis that brings infinity near."""
    x = 3 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (1 + 2 * x) - 1


def inverse_erf(w: Real) -> Real:
    """erfinv(x), where w = -log(1 - x^2). It is found from 1 - x, which keeps its digits."""
    log_rest = -w - mp.log(1 + mp.sqrt(-mp.expm1(-w)))
    return mp.findroot(lambda y: mp.log(mp.erfc(y)) - log_rest, mp.sqrt(w))


def erfinv_tail(name: str, middle: float, span: tuple[int, int]) -> Fit:
    """erfinv for a span of w, on an axis that brings infinity near."""
    return Fit(
        name,
        f"erfinv(x) = sqrt(w) (1 + P(w^(-1/4) - {middle})), for w from {span[0]} to {span[1]}",
        lambda t: inverse_erf((t + middle) ** -4) * (t + middle) ** 2 - 1,
        (span[1] ** -0.25 - middle, span[0] ** -0.25 - middle),
        0.4,
    )


def stirling(z: Real) -> Real:
    """x times what log Γ(x) has beyond the leading terms of Stirling's series, where z = 1/x^2."""
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def bessel_fits(n: int) -> list[Fit]:
    """The polynomials of J, Y and I of order n. Most are about the middle of their interval."""

    def near(function: Callable[[int, Real], Real], z: Real) -> Real:
        return (function(n, mp.sqrt(z)) / (mp.sqrt(z) / 2) ** n - 1) / z

    def regular_y(v: Real) -> Real:
        x = mp.sqrt(v + 8)
        return (mp.bessely(n, x) - 2 / mp.pi * (mp.log(x) * mp.besselj(n, x) - n / x)) / x**n

    def hankel(u: Real) -> tuple[Real, Real]:
        x = 1 / (u + 0.125)
        wave = mp.hankel1(n, x) * mp.sqrt(mp.pi * x / 2) / mp.expj(x - (2 * n + 1) * mp.pi / 4)
        return wave.real - 1, wave.imag

    def far_i(u: Real) -> Real:
        x = 1 / (u + 0.0625)
        return mp.besseli(n, x) * mp.exp(-x) * mp.sqrt(x)

    lead, square, inverse = ["", "x/2 "][n], (-7.99999, 8), (-0.125 + 1e-12, 0.125)
    y_form = ["2/π log(x) J0(x) + P(x^2 - 8)", "2/π (log(x) J1(x) - 1/x) + x P(x^2 - 8)"][n]
    wave = f"J{n}(x) + i Y{n}(x) = sqrt(2/(πx)) e^(i(x - {2 * n + 1}π/4))"
    return [
        Fit(
            f"J{n}",
            f"J{n}(x) = {lead}(1 + x^2 P(x^2 - 8))",
            lambda v: near(mp.besselj, v + 8),
            square,
            0.02,
        ),
        Fit(f"Y{n}", f"Y{n}(x) = {y_form}", regular_y, square, 0.1),
        Fit(
            f"IN_PHASE{n}",
            f"{wave} (1 + P(1/x - 1/8) + i ...)",
            lambda u: hankel(u)[0],
            inverse,
            0.5,
        ),
        Fit(
            f"QUADRATURE{n}",
            f"{wave} (... + i P(1/x - 1/8))",
            lambda u: hankel(u)[1],
            inverse,
            0.5,
        ),
        Fit(
            f"I{n}",
            f"I{n}(x) = {lead}(1 + x^2 P(x^2))",
            lambda z: near(mp.besseli, z),
            (TINY, 64),
            0.5,
        ),
        Fit(f"FAR_I{n}", f"I{n}(x) = e^x P(1/x - 1/16) / sqrt(x)", far_i, (-0.0612, 0.0625), 0.2),
    ]


TINY = 1e-25
FITS = [
    Fit("EXP", "e^x = 1 + x + x^2 P(x)", lambda x: (mp.expm1(x) - x) / x**2, (-0.35, 0.351), 0.5),
    Fit(
        "LOG",
        "2 atanh(x) = 2x + 2/3 x^3 + x^5 P(x^2)",
        lambda z: (2 * odd(mp.atanh)(z) - mp.mpf(2) / 3) / z,
        (TINY, 0.0295),
        1,
    ),
    Fit("SIN", "sin(x) = x + x^3 P(x^2)", odd(mp.sin), (TINY, 0.63), 0.4),
    Fit(
        "COS",
        "cos(x) = 1 - x^2 / 2 + x^4 P(x^2)",
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        (TINY, 0.63),
        0.4,
    ),
    Fit("ASIN", "asin(x) = x + x^3 P(x^2)", odd(mp.asin), (TINY, 0.25), 0.5),
    Fit("ATAN", "atan(x) = x + x^3 P(x^2)", odd(mp.atan), (TINY, 1), 0.4),
    Fit(
        "ERF",
        "erf(x) = x + x P(x^2)",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        (TINY, 1),
        0.3,
    ),
    Fit(
        "ERFC",
        "erfc(x) = e^(-x^2) (1 + P(t)) / (1 + 2x), where t = (x - 3) / (x + 3)",
        scaled_erfc,
        (-1, 0.81),
        0.5,
    ),
    Fit(
        "LOG_ERFC",
        "log2(erfc(1 + x)) = P(x)",
        lambda x: mp.log(mp.erfc(1 + x), 2),
        (0, 3),
        3,
        has_double=False,
    ),
    Fit(
        "FAR_ERFCX",
        "erfc(x) = e^(-x^2) P(1 / x^2) / x",
        lambda z: mp.erfc(1 / mp.sqrt(z)) * mp.exp(1 / z) / mp.sqrt(z),
        (TINY, 1 / 28**2),
        0.2,
    ),
    Fit(
        "ERFINV",
        "erfinv(x) = x P(w - 3), where w = -log(1 - x^2)",
        lambda v: inverse_erf(v + 3) / mp.sqrt(-mp.expm1(-v - 3)),
        (-2.99999, 3),
        0.5,
    ),
    erfinv_tail("OUTER_ERFINV", 0.53125, (6, 36)),
    erfinv_tail("FAR_ERFINV", 0.3125, (36, 745)),
    Fit(
        "LOG_GAMMA",
        "log Γ(2 + x) = (1 - γ) x + x^2 P(x)",
        lambda x: (mp.loggamma(2 + x) / x - 1 + mp.euler) / x,
        (-0.5, 0.501),
        0.2,
    ),
    Fit(
        "STIRLING",
        "log Γ(x) = (x - 1/2) log(x) - x + log(2π) / 2 + P(1 / x^2) / x",
        stirling,
        (TINY, 1 / 64),
        0.2,
    ),
    *bessel_fits(0),
    *bessel_fits(1),
]
NUMBERS = [
    ("LN_2", "The natural logarithm of 2", mp.ln(2)),
    ("LOG2_E", "Its reciprocal", 1 / mp.ln(2)),
    ("LOG10_E", "The logarithm of e to base 10", 1 / mp.ln(10)),
    ("LN_10", "The natural logarithm of 10", mp.ln(10)),
    ("PI", "A half turn", +mp.pi),
    ("INVERSE_PI", "1/π", 1 / mp.pi),
    ("LN_PI", "The natural logarithm of π", mp.ln(mp.pi)),
    ("LN_SQRT_TAU", "log(2π) / 2", mp.ln(2 * mp.pi) / 2),
    ("DIGAMMA_2", "1 - γ, the slope of log Γ at 2", 1 - mp.euler),
    ("HALF_PI", "A quarter turn", mp.pi / 2),
    ("TWO_THIRDS", "2/3", mp.mpf(2) / 3),
]


def single(x: Real) -> float:
    """The nearest f32."""
    return float(struct.unpack("f", struct.pack("f", float(x)))[0])


def coefficients(fit: Fit, bits: int) -> list[Real]:
    """The shortest polynomial that is good enough for a significand of `bits`, constant first."""
    function = functools.cache(fit.function)
    for terms in range(2, 40):
        polynomial, error = mp.chebyfit(function, fit.interval, terms, error=True)
        if error < fit.slack * 2.0**-bits:
            return list(reversed(polynomial))
    raise ValueError(f"{fit.name} has no short polynomial")


def parts(x: Real, nearest: Callable[[Real], float]) -> list[float]:
    """Three floats whose sum is x, each rounding what the ones before it leave."""
    found: list[float] = []
    for _ in range(3):
        found.append(nearest(x - mp.fsum(found)))
    return found


def print_rows(words: list[str], width: int, indent: int) -> None:
    """Prints the elements of an array, `width` on each line."""
    for start in range(0, len(words), width):
        print(" " * indent + " ".join(f"{word}," for word in words[start : start + width]))


def print_table(name: str, meaning: str, singles: list[float], doubles: list[float]) -> None:
    """Prints one constant of the type `Table`."""
    print(f"\n/// {meaning}.\n#[rustfmt::skip]\npub const {name}: Table = Table {{")
    for field, values in [("single", singles), ("double", doubles)]:
        print(f"    {field}: &[")
        print_rows([repr(value) for value in values], 3, 8)
        print("    ],")
    print("};")


def main() -> None:
    """Prints the module."""
    print("//! Written by `tools/math_coefficients.py`. Change that script, not this file.")
    print('\n#![allow(clippy::approx_constant, reason = "each is the first of three parts")]')
    print("\nuse super::expr::Table;")
    for name, meaning, value in NUMBERS:
        print_table(name, f"{meaning}, in three parts", parts(value, single), parts(value, float))
    for fit in FITS:
        singles = [single(c) for c in coefficients(fit, 24)]
        doubles = [float(c) for c in coefficients(fit, 53)] if fit.has_double else []
        print_table(f"{fit.name}_SERIES", f"`P` in `{fit.meaning}`", singles, doubles)
    words = [f"{TWO_OVER_PI >> (32 * i) & 0xFFFFFFFF:#011_x}" for i in reversed(range(39))]
    print("\n/// The bits of 2/π, from 64 places before the point.\n#[rustfmt::skip]")
    print("pub const TWO_OVER_PI: [u32; 39] = [")
    print_rows(words, 7, 4)
    print("];")


if __name__ == "__main__":
    main()
