"""A product of halves, summed in f32 on the matrix cores."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 1e-5, 2e-5


def inputs(rng: Rng) -> list[Array]:
    return [rng.standard_normal(s).astype(np.float16) for s in [(64, 96), (96, 128)]]


def model(a: Tensor, b: Tensor) -> Tensor:
    return a.matmul(b, dtype="float32")


def expect(a: Array, b: Array) -> Array:
    return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.float32)
