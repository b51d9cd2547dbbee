import numpy as np

from programs import Array, Rng


def inputs(rng: Rng) -> list[Array]:
    return [rng.integers(-128, 128, s, np.int8) for s in [(128, 256), (256, 128)]]


def expect(a: Array, b: Array) -> Array:
    return a.astype(np.int32) @ b.astype(np.int32)
