"""Softmax and its logarithm, over rows of an odd length."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 1e-5, 1e-6


def inputs(rng: Rng) -> list[Array]:
    return [(3 * rng.standard_normal((12, 301))).astype(np.float32)]


def model(x: Tensor) -> tuple[Tensor, ...]:
    return x.softmax(), x.log_softmax()


def expect(x: Array) -> tuple[Array, ...]:
    shifted = x.astype(np.float64) - x.max(1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
    return np.exp(logs).astype(np.float32), logs.astype(np.float32)
