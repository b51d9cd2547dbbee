import numpy as np

from programs import Array, Rng

RTOL, ATOL = 1e-5, 0


def inputs(rng: Rng) -> list[Array]:
    return [(3 * rng.standard_normal((16, 1024))).astype(np.float32)]


def expect(x: Array) -> Array:
    weights = np.exp(x.astype(np.float64))
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)
