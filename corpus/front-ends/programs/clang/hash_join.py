import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    customers = rng.integers(0, 2**62, (2, 90))
    orders = np.take_along_axis(customers, rng.integers(0, 90, (2, 150)), 1)
    is_valid, amounts = (
        rng.random((2, 150)) < 0.8,
        (rng.integers(1, 9999, (2, 150)) / 4).astype(np.float32),
    )
    joined = (customers[:, :, None] == orders[:, None, :]) & is_valid[:, None, :]
    args = [
        {"struct": [{"buffer": orders}, {"buffer": is_valid}, np.int32(150)]},
        {"buffer": amounts},
        {"struct": [{"buffer": customers}, None, np.int32(90)]},
        {"expect": (joined * amounts[:, None, :].astype(float)).sum(2)},
        {"buffer": np.array([2**32 - 5]), "expect": np.array([2**32 - 5 + joined.any(2).sum()])},
    ]
    return {"grid": [2], "block": [64], "args": args}
