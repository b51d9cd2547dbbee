"""A full sum through workgroup memory, column maxima, row arg-maxima and a test of booleans."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 1e-5, 0


def inputs(rng: Rng) -> list[Array]:
    return [rng.random((64, 256), np.float32)]


def model(x: Tensor) -> tuple[Tensor, ...]:
    return x.sum(), x.max(0), x.argmax(1), (x > 0.997).any(1)


def expect(x: Array) -> tuple[Array, ...]:
    return (
        np.asarray([x.sum(dtype=np.float64)], np.float32),
        x.max(0),
        x.argmax(1).astype(np.int32),
        np.asarray((x > 0.997).any(1)),
    )
