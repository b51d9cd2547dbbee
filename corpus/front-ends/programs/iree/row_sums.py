import numpy as np

from programs import Array, Rng

RTOL, ATOL = 2e-6, 0


def inputs(rng: Rng) -> list[Array]:
    return [rng.random((8, 4096), np.float32)]


def expect(x: Array) -> Array:
    return np.asarray(x.sum(1, dtype=np.float64), np.float32)
