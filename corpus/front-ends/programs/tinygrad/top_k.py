"""Sampling's first steps: the largest logits of each row with their places, and their running sum."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 1e-6, 1e-6


def inputs(rng: Rng) -> list[Array]:
    return [rng.standard_normal((3, 29)).astype(np.float32)]


def model(logits: Tensor) -> tuple[Tensor, ...]:
    values, places = logits.topk(5)
    return values, places, values.softmax().cumsum(1)


def expect(logits: Array) -> tuple[Array, ...]:
    places = np.argsort(-logits)[:, :5]
    values = np.take_along_axis(logits, places, 1)
    weights = np.exp(values.astype(np.float64))
    return (
        values,
        places.astype(np.int32),
        (weights.cumsum(1) / weights.sum(1, keepdims=True)).astype(np.float32),
    )
