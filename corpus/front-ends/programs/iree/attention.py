import numpy as np

from programs import Array, Rng

RTOL, ATOL = 2e-3, 2e-3  # The scaled queries and the weights are rounded to f16.


def inputs(rng: Rng) -> list[Array]:
    return [rng.standard_normal((2, 128, 64)).astype(np.float16) for _ in range(3)]


def expect(q: Array, k: Array, v: Array) -> Array:
    weights = np.exp(q.astype(np.float64) @ k.astype(np.float64).swapaxes(1, 2) / 8)
    return np.asarray(weights / weights.sum(-1, keepdims=True) @ v.astype(np.float64), np.float16)
