import numpy as np

from programs import Json, Rng


def case(rng: Rng, wave: int) -> Json:
    image = rng.integers(0, 256, (13, 19, 4), np.uint8)
    mirrored = np.pad(image.astype(float), ((2, 2), (0, 0), (0, 0)), "reflect")
    padded, taps = (
        np.pad(mirrored, ((0, 0), (2, 2), (0, 0)), "wrap"),
        np.array([1, 4, 6, 4, 1]) / 16,
    )
    total = np.sum(
        [taps[y] * taps[x] * padded[y : y + 13, x : x + 19] for y, x in np.ndindex(5, 5)], 0
    )
    level = total / 255
    linear = np.where(level <= 0.4, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    linear[..., 3] = 1
    args = [
        {"buffer": image},
        {"expect": np.rint(total).astype(np.uint8)[..., [2, 1, 0, 3]]},
        {"expect": linear.astype(np.float32), "rtol": 3e-6},
        {"scalar": [19, 13], "type": "vector<2xi32>"},
        {"scalar": [1, 2], "type": "vector<2xi8>"},
        {"workgroup": [12, 12, 4], "type": "i8"},
    ]
    return {"grid": [3, 2], "block": [8, 8], "args": args}
