"""A length that is only known at launch, as in a decoder's cache. It arrives as a scalar argument."""

import numpy as np
from tinygrad import Tensor, Variable

from programs import Array, Rng

RTOL, ATOL = 1e-5, 1e-5


def inputs(rng: Rng) -> list[Array]:
    return [rng.standard_normal(s).astype(np.float32) for s in [(128, 48), (128, 1)]]


def model(values: Tensor, weights: Tensor) -> Tensor:
    length = Variable("length", 1, 128).bind(77)
    return (values[:length] * weights[:length]).sum(0)


def expect(values: Array, weights: Array) -> Array:
    return np.asarray((values[:77].astype(np.float64) * weights[:77]).sum(0), np.float32)
