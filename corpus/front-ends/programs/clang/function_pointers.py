import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    x = rng.integers(0, 999, 64, np.int32)
    return {
        "grid": [1],
        "block": [64],
        "args": [{"buffer": x}, {"expect": np.choose(x % 3, [2 * x, x * x, -x])}],
    }
