import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    keys = rng.integers(0, 2**64, (2, 128), np.uint64)
    values = rng.integers(0, 2**16, (2, 128), np.uint16)
    order = np.argsort(keys >> 27 & 2047, kind="stable")
    args = [{"buffer": it, "expect": np.take_along_axis(it, order, 1)} for it in (keys, values)]
    return {"grid": [2], "block": [128], "args": [*args, np.int32(27), np.int32(38)]}
