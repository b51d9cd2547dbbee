"""Functions that tinygrad expands by itself (sin, erf, pow) or builds on exp2 and log2."""

import math

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 1e-5, 2e-6


def inputs(rng: Rng) -> list[Array]:
    return [rng.uniform(-4, 4, 512).astype(np.float32), rng.uniform(0.1, 9, 512).astype(np.float32)]


def model(x: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    return (x * 64).sin(), x.tanh() + x.sigmoid(), x.erf(), y**x, y.log() + y.sqrt()


def expect(x: Array, y: Array) -> tuple[Array, ...]:
    x, y = x.astype(np.float64), y.astype(np.float64)
    values = (
        np.sin(x * 64),
        np.tanh(x) + 1 / (1 + np.exp(-x)),
        np.vectorize(math.erf)(x),
        y**x,
        np.log(y) + np.sqrt(y),
    )
    return tuple(v.astype(np.float32) for v in values)
