import ml_dtypes
import numpy as np

from programs import Array, Json, Rng


def case(rng: Rng, wave: int) -> Json:
    def blocks(scales: Array, values: Array) -> Array:
        return np.concatenate([scales.view(np.uint8), values.view(np.uint8)], -1)

    # With these scales every order of the sums is exact.
    nibbles, values = (
        rng.integers(0, 256, (10, 19, 16), np.uint8),
        rng.integers(-127, 128, (19, 32), np.int8),
    )
    own, given = (
        (rng.integers(1, 8, shape) / 16).astype(np.float16) for shape in [(10, 19, 1), (19, 1)]
    )
    weights = (np.concatenate([nibbles & 15, nibbles >> 4], -1) - 8.0) * own
    want = (weights * values * given).sum((1, 2)).astype(ml_dtypes.bfloat16)
    args = [
        {"buffer": blocks(own, nibbles)},
        {"buffer": blocks(given, values)},
        {"expect": want},
        np.int32(10),
        np.int32(19),
    ]
    return {"grid": [3], "block": [32, 4], "args": args}
