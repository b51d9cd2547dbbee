"""A product of signed bytes, summed in i32."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng


def inputs(rng: Rng) -> list[Array]:
    return [rng.integers(-11, 12, s, np.int8) for s in [(32, 64), (64, 48)]]


def model(a: Tensor, b: Tensor) -> Tensor:
    return a.matmul(b, dtype="int32")


def expect(a: Array, b: Array) -> Array:
    return a.astype(np.int32) @ b.astype(np.int32)
