"""A decoder's block: a transposed convolution of bf16, then a bilinear enlargement, quantised to bytes."""

import ml_dtypes
import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 2**-7, 0


def inputs(rng: Rng) -> list[Array]:
    # Small whole numbers, so that every step before the last rounding is exact.
    return [rng.integers(-2, 3, s).astype(ml_dtypes.bfloat16) for s in [(1, 6, 5, 7), (6, 3, 3, 3)]]


def model(x: Tensor, filters: Tensor) -> tuple[Tensor, ...]:
    y = x.conv_transpose2d(filters, stride=2)
    larger = y.float().interpolate((22, 30), mode="linear")
    return y, (larger * 16 + 128).round().clip(0, 255).cast("uint8")


def expect(x: Array, filters: Array) -> tuple[Array, ...]:
    def doubled(y: Array, axis: int) -> Array:
        size = y.shape[axis]
        places = (np.arange(2 * size) + 0.5) / 2 - 0.5
        return np.apply_along_axis(lambda line: np.interp(places, np.arange(size), line), axis, y)

    y = np.zeros((1, 3, 11, 15))
    for i, j in np.ndindex(3, 3):
        y[:, :, i : i + 9 : 2, j : j + 13 : 2] += np.einsum(
            "bchw,cf->bfhw", x.astype(float), filters[:, :, i, j].astype(float)
        )
    larger = doubled(doubled(y, 2), 3)
    return y.astype(ml_dtypes.bfloat16), np.clip(np.rint(larger * 16 + 128), 0, 255).astype(
        np.uint8
    )
