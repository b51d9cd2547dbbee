"""Division, remainder, shifts and comparisons at 8, 16, 32 and 64 bits."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng


def inputs(rng: Rng) -> list[Array]:
    divisors = rng.integers(1, 999, 384, np.int32) * rng.choice(np.asarray([-1, 1], np.int32), 384)
    return [
        rng.integers(-(2**30), 2**30, 384, np.int32),
        divisors,
        rng.integers(0, 2**62, 384, np.int64),
        rng.integers(0, 256, 384, np.uint8),
    ]


def model(a: Tensor, b: Tensor, wide: Tensor, byte: Tensor) -> tuple[Tensor, ...]:
    narrow = (byte.cast("int16") * 77 - 9000).maximum(-5000) >> 2
    return (
        a // b + a % 7,
        wide // b.cast("int64") ^ (wide >> 13),
        byte * 3 + (byte >> 5),
        narrow,
        (a < b) ^ (byte == 3),
    )


def expect(a: Array, b: Array, wide: Array, byte: Array) -> tuple[Array, ...]:
    narrow = np.maximum(byte.astype(np.int16) * 77 - 9000, -5000) >> 2
    return (
        a // b + a % 7,
        wide // b ^ (wide >> 13),
        byte * 3 + (byte >> 5),
        narrow,
        (a < b) ^ (byte == 3),
    )
