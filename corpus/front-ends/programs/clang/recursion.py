import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    def paths(a: int, b: int) -> int:
        return 1 if a == 0 or b == 0 else paths(a - 1, b) + 2 * paths(a, b - 1) % 1001

    return {
        "grid": [1],
        "block": [64],
        "args": [{"expect": np.asarray([paths(t % 5, t // 16) for t in range(64)], np.int32)}],
    }
