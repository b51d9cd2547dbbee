import numpy as np

from programs import Array, Rng

RTOL, ATOL = 1e-5, 5e-5


def inputs(rng: Rng) -> list[Array]:
    return [rng.standard_normal((256, 256)).astype(np.float16) for _ in range(2)]


def expect(a: Array, b: Array) -> Array:
    return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.float32)
