import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    keys = rng.integers(0, 200, (128, 21), np.int32)
    commonest = np.asarray([np.bincount(row).argmax() for row in keys], np.int32)
    return {
        "grid": [2],
        "block": [64],
        "args": [{"buffer": keys}, {"expect": np.sort(keys)}, {"expect": commonest}, np.int32(21)],
    }
