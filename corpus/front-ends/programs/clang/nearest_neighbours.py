import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    queries, points = (rng.integers(-20, 20, (n, 3)).astype(np.float32) for n in (64, 90))
    squares = ((queries[:, None] - points) ** 2).sum(2)
    nearest = np.argsort(squares, kind="stable")[:, :6]
    distances = np.sqrt(np.take_along_axis(squares, nearest, 1))
    args = [
        {"buffer": queries},
        {"buffer": points},
        np.int64(90),
        np.int32(6),
        {"expect": nearest},
        {"expect": distances},
    ]
    return {"grid": [1], "block": [64], "dynamic_lds": 768, "args": args}
