import math

import numpy as np

from programs import Array, Rng

RTOL, ATOL = 2e-6, 0


def inputs(rng: Rng) -> list[Array]:
    return [rng.uniform(0.1, 9, (13, 77)).astype(np.float32)]


def expect(x: Array) -> Array:
    x = x.astype(np.float64)
    return np.asarray(
        np.vectorize(math.erf)(x) + np.sin(x) + np.log1p(x) + x ** np.tanh(x) + x**-0.5, np.float32
    )
