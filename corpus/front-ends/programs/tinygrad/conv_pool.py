"""A padded 3x3 convolution with ReLU, then a 2x2 maximum. The padding makes loads conditional."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 1e-5, 2e-5


def inputs(rng: Rng) -> list[Array]:
    return [rng.standard_normal(s).astype(np.float32) for s in [(2, 6, 14, 14), (8, 6, 3, 3), (8,)]]


def model(x: Tensor, w: Tensor, bias: Tensor) -> Tensor:
    return x.conv2d(w, bias, padding=1).relu().max_pool2d(2)


def expect(x: Array, w: Array, bias: Array) -> Array:
    windows = sliding_window_view(
        np.pad(x.astype(np.float64), [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3)
    )
    y = np.maximum(np.einsum("nchwij,fcij->nfhw", windows, w) + bias[:, None, None], 0)
    return np.asarray(y.reshape(2, 8, 7, 2, 7, 2).max((3, 5)), np.float32)
