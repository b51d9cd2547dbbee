import ml_dtypes
import numpy as np

from programs import Array, Rng

CHIPS = ["gfx950", "gfx1200", "gfx1201"]


def inputs(rng: Rng) -> list[Array]:
    return [rng.standard_normal(4096).astype(np.float32)]


def expect(x: Array) -> Array:
    return (x * 16).astype(ml_dtypes.float8_e4m3fn)
