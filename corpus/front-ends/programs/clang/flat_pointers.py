import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    t, data = np.arange(64, dtype=np.int32), rng.integers(0, 999, 64, np.int32)
    want = (np.choose(t % 3, [data, -t, 1000 * (data & 3) + t]) + 5) * 100 + t % 3 * 10 + t % 4
    return {
        "grid": [1],
        "block": [64],
        "args": [
            {"buffer": data, "expect": np.where(t % 3 == 0, data + 5, data)},
            {"expect": want},
        ],
    }
