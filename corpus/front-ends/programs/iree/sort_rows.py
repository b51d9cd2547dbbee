import numpy as np

from programs import Array, Rng


def inputs(rng: Rng) -> list[Array]:
    return [rng.integers(-(2**34), 2**34, (70, 21))]


def expect(x: Array) -> Array:
    return -np.sort(-x)
