import numpy as np

from programs import Array, Rng

RTOL, ATOL = 5e-6, 0


def inputs(rng: Rng) -> list[Array]:
    return [
        rng.integers(0, 256, (32, 8, 64), np.uint8),
        np.asarray(rng.random((32, 8)), np.float16),
        np.asarray(rng.random((8, 128)), np.float16),
    ]


def expect(packed: Array, scales: Array, x: Array) -> Array:
    weights = np.stack([packed & 15, packed >> 4], -1).reshape(32, 8, 128)
    return np.asarray(
        np.einsum("ngk,ng,gk->n", *(t.astype(np.float64) for t in (weights, scales, x))), np.float32
    )
