import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    x = rng.integers(0, 9999, (6, 100), np.int32)
    args = [{"buffer": x}, {"expect": x[:, ::-1]}, {"expect": np.asarray([60, 10, 1], np.uint32)}]
    return {"grid": [3, 2], "block": [20, 5], "dynamic_lds": 400, "args": args}
