import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    def run(x: int) -> int:
        steps = 0
        while x != 1:
            odd = x % 2
            x, steps = (3 * x + 1, steps + 2) if odd else (x // 2, steps + 1)
            if odd and steps >= 90:
                break
        return (
            x
            + next((1000 * i for i in range(2, 12) for j in range(i, 12) if i * j == steps), 7)
            + (steps << 20)
        )

    x = rng.integers(2, 500, 128, np.uint32)
    return {
        "grid": [1],
        "block": [128],
        "args": [{"buffer": x}, {"expect": np.asarray([run(int(v)) for v in x], np.uint32)}],
    }
