import struct

import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    weights = np.asarray([0.5, -1.25, 3, 7.5], np.float32)
    settings = np.frombuffer(struct.pack("<iBxh4fd", 200, 2, -9, *weights, 0.3), np.int32)
    x, y, kind = (
        rng.random(200, np.float32),
        rng.random(200, np.float32),
        rng.integers(0, 999, 200, np.int32),
    )
    before = np.stack([x.view(np.int32), y.view(np.int32), kind], 1)
    after = np.stack(
        [
            (x + weights[kind & 3]).view(np.int32),
            np.asarray(np.asarray(y, np.float64) * 0.3, np.float32).view(np.int32),
            (kind >> 2) - 9,
        ],
        1,
    )
    argument = {"scalar": settings.tolist(), "type": "vector<8xi32>"}
    return {"grid": [2], "block": [128], "args": [argument, {"buffer": before}, {"expect": after}]}
