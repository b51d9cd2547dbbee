"""f64 arithmetic. tinygrad marks division and roots as approximate, and expands exp2 and log2 to about 1e-9."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 1e-8, 0


def inputs(rng: Rng) -> list[Array]:
    return [rng.uniform(1.5, 6, (8, 64)) for _ in range(2)]


def model(x: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    return (x / y + x.sqrt()).sum(1), x.exp2() + y.log2(), (x * 1e9).cast("int64")


def expect(x: Array, y: Array) -> tuple[Array, ...]:
    return (x / y + np.sqrt(x)).sum(1), np.exp2(x) + np.log2(y), (x * 1e9).astype(np.int64)
