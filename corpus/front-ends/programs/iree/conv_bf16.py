import ml_dtypes
import numpy as np

from programs import Array, Rng

RTOL, ATOL = 2**-7, 1e-5


def inputs(rng: Rng) -> list[Array]:
    narrow = [
        rng.standard_normal(s).astype(ml_dtypes.bfloat16) for s in [(1, 17, 17, 16), (3, 3, 16, 32)]
    ]
    return [*narrow, rng.standard_normal(32).astype(np.float32)]


def expect(image: Array, filters: Array, bias: Array) -> Array:
    image, filters = image.astype(np.float64), filters.astype(np.float64)
    taps = [image[:, y : y + 15 : 2, x : x + 15 : 2] @ filters[y, x] for y, x in np.ndindex(3, 3)]
    sums = np.sum(taps, 0) + bias
    return np.asarray(np.maximum(sums, sums / 8), ml_dtypes.bfloat16)
