import ml_dtypes
import numpy as np

from programs import Array, Rng

CHIPS = ["gfx950", "gfx1200", "gfx1201"]
RTOL, ATOL = 1e-5, 2e-5


def inputs(rng: Rng) -> list[Array]:
    return [rng.standard_normal(s).astype(ml_dtypes.float8_e4m3fn) for s in [(64, 128), (128, 64)]]


def expect(a: Array, b: Array) -> Array:
    return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.float32)
