import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    x = rng.integers(1, 1000, 128, np.int32)
    parts = [divmod(int(v), 7 + i % 13) for i, v in enumerate(x)]
    sums = [q + r % 2 * sum(pow(int(v), k, 1009) for k in range(r)) for v, (q, r) in zip(x, parts)]
    return {
        "grid": [2],
        "block": [64],
        "args": [{"buffer": x}, {"expect": np.asarray(sums, np.int32)}],
    }
