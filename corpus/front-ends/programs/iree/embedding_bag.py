import numpy as np

from programs import Array, Rng

RTOL, ATOL = 1e-6, 2e-6


def inputs(rng: Rng) -> list[Array]:
    table = rng.standard_normal((500, 96)).astype(np.float16)
    return [table, rng.integers(0, 500, (7, 12)), rng.random((7, 12), np.float32)]


def expect(table: Array, indices: Array, weights: Array) -> Array:
    return np.asarray(
        np.einsum("bkd,bk->bd", table[indices].astype(np.float64), weights), np.float32
    )
