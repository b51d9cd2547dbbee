import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    x = rng.integers(-99, 99, (8, 2), np.int32)
    return {
        "grid": [8],
        "block": [64],
        "args": [{"buffer": x}, {"expect": np.asarray([1000 + x.prod(1).sum()], np.int32)}],
    }
