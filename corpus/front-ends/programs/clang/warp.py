import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    v, lane = rng.integers(0, 999, (128 // wave, wave), np.int32), np.arange(wave)
    mixed = (
        np.where(lane % 16 == 0, -1, v[:, lane - 1])
        + 3 * v[:, lane ^ 1]
        + 5 * v[:, 9:10]
        + v[:, :1]
    )
    results = [v.sum(1, keepdims=True) + 0 * v, v.cumsum(1), (v & 1).cumsum(1) - (v & 1), mixed]
    return {
        "grid": [1],
        "block": [128],
        "args": [{"buffer": v}, *({"expect": np.asarray(r, np.int32)} for r in results)],
    }
