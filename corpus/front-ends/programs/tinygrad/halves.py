"""Arithmetic, roots, exponentials, rounding and conversions in f16. All terms are positive, so errors do not grow."""

import ml_dtypes
import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 4e-3, 0


def inputs(rng: Rng) -> list[Array]:
    return [rng.uniform(0.25, 3, 1024).astype(np.float16) for _ in range(2)]


def model(a: Tensor, b: Tensor) -> tuple[Tensor, ...]:
    return (
        a * b + a.sqrt() / b,
        a.exp2() + (b + 2).log2(),
        (a * 8).floor().cast("int16"),
        (a < b).where(a, b).cast("bfloat16").float(),
    )


def expect(a: Array, b: Array) -> tuple[Array, ...]:
    x, y = a.astype(np.float64), b.astype(np.float64)
    least = np.minimum(x, y).astype(ml_dtypes.bfloat16).astype(np.float32)
    return (
        np.asarray(x * y + np.sqrt(x) / y, np.float16),
        np.asarray(np.exp2(x) + np.log2(y + 2), np.float16),
        np.asarray(np.floor(x * 8), np.int16),
        least,
    )
