"""Rows picked by signed indices, and one element picked from each row."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 0, 0


def inputs(rng: Rng) -> list[Array]:
    return [
        rng.standard_normal((50, 24)).astype(np.float32),
        rng.integers(-50, 50, 37, np.int32),
        rng.integers(0, 24, (50, 1), np.int32),
    ]


def model(table: Tensor, rows: Tensor, columns: Tensor) -> tuple[Tensor, ...]:
    return table[rows], table.gather(1, columns)


def expect(table: Array, rows: Array, columns: Array) -> tuple[Array, ...]:
    return table[rows], np.take_along_axis(table, columns, 1)
