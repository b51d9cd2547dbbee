"""Causal attention on halves. The scores and the weights are rounded to f16 on the way."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 2e-3, 3e-3


def inputs(rng: Rng) -> list[Array]:
    return [rng.standard_normal((1, 2, 32, 32)).astype(np.float16) for _ in range(3)]


def model(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return q.scaled_dot_product_attention(k, v, is_causal=True)


def expect(q: Array, k: Array, v: Array) -> Array:
    q, k, v = (t.astype(np.float64) for t in (q, k, v))
    scores = np.where(np.tri(32, dtype=bool), q @ k.swapaxes(2, 3) / np.sqrt(32), -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True) @ v, np.float16)
