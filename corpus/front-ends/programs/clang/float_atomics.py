import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    x = np.asarray(
        rng.integers(-4000, 4000, 256) / 8, np.float32
    )  # Every order of the sums is exact.
    stats = {
        "buffer": np.asarray([np.inf, -np.inf, 0, -np.inf], np.float32),
        "expect": np.asarray([x.min(), x.max(), x.sum(), -x.min()], np.float32),
    }
    wide = {
        "buffer": np.asarray([-np.inf, 0], np.float64),
        "expect": np.asarray([x.max(), x.sum()], np.float64),
    }
    return {"grid": [2], "block": [128], "args": [{"buffer": x}, stats, wide]}
