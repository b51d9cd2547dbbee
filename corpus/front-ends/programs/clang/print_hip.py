import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    x = rng.random(64, np.float32)
    return {"grid": [1], "block": [64], "args": [{"buffer": x}, {"expect": 2 * x}]}
