import math

import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    x = np.asarray(np.asarray(rng.uniform(0.1, 6, 64), np.float32), np.float64)
    fraction, exponent = np.frexp(x)
    columns = [
        np.exp(x) + np.log(x + 1),
        np.sqrt(x) / (x + 2),
        8 * fraction + 16 * (exponent + 4),
        x * x + np.rint(x) + np.minimum(x, 2) + 1,
        np.sin(x * 1024),
        np.vectorize(math.erf)(x) + x**-0.5,
        x**2.5,
        1 / x + np.exp2(x) + np.clip(x, 1, 3),
    ]
    narrow = {"expect": np.asarray(np.stack(columns, 1), np.float32), "rtol": 5e-7, "atol": 0}
    wide = {
        "expect": np.exp(x) + np.log(x + 1) + np.cos(x) + np.sqrt(x) / 3,
        "rtol": 1e-15,
        "atol": 0,
    }
    return {
        "grid": [1],
        "block": [64],
        "args": [{"buffer": np.asarray(x, np.float32)}, narrow, wide],
    }
