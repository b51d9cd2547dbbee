import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    a, b = (rng.integers(0, 256, (64, 4), np.uint8) for _ in range(2))
    x, y = a.view(np.uint32)[:, 0], b.view(np.uint32)[:, 0]
    dot = (np.asarray(a, np.uint32) * b).sum(1) + np.arange(64, dtype=np.uint64)
    permuted = np.stack([b[:, 0], a[:, 1], b[:, 2], a[:, 3]], 1).view(np.uint32)[:, 0] ^ (
        x >> 5 & 2047
    )
    packed = np.asarray(np.stack([a[:, 0], b[:, 0]], 1), np.float16).view(np.uint32)[:, 0]
    want = np.asarray(np.stack([dot, permuted, packed, x + y + 7], 1), np.uint32)
    return {"grid": [1], "block": [64], "args": [{"buffer": x}, {"buffer": y}, {"expect": want}]}
