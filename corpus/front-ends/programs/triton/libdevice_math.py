"""The library functions that activations, samplers and losses call, in f32 and in f64."""

import math

import numpy as np
import triton
import triton.language as tl
from triton.language.extra import libdevice

from programs import Rng, TritonLaunch

SIGNATURE = {"x": "*fp32", "single": "*fp32", "double": "*fp64"}
CONSTANTS = {"BLOCK": 256}
OPTIONS = {"num_warps": 4}


@triton.jit
def libdevice_math(x: tl.tensor, single: tl.tensor, double: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.arange(0, BLOCK)
    value = tl.load(x + at)
    size = tl.abs(value)
    results = (
        libdevice.tanh(value),
        libdevice.erf(value),
        libdevice.log1p(size),
        libdevice.expm1(value),
        libdevice.pow(size, value),
        libdevice.atan2(value, 0.5),
        libdevice.rint(value),
        libdevice.round(value),
        libdevice.fmod(value, 0.75),
        libdevice.rsqrt(size),
        tl.floor(value),
        tl.sqrt_rn(size),
        tl.div_rn(1.0, value),
    )
    for index in tl.static_range(len(results)):
        tl.store(single + index * BLOCK + at, results[index])
    wide = size.to(tl.float64)
    tl.store(double + at, tl.exp(wide))
    tl.store(double + BLOCK + at, tl.log(wide))
    tl.store(double + 2 * BLOCK + at, tl.sqrt(wide) / (1 + wide))


def launch(rng: Rng) -> TritonLaunch:
    x = rng.uniform(-4, 4, 256).astype(np.float32)
    value, size = x.astype(float), np.abs(x).astype(float)
    single = np.stack(
        [
            np.tanh(value),
            np.vectorize(math.erf)(value),
            np.log1p(size),
            np.expm1(value),
            size**value,
            np.arctan2(value, 0.5),
            np.rint(value),
            np.sign(value) * np.floor(size + 0.5),
            np.fmod(value, 0.75),
            size**-0.5,
            np.floor(value),
            np.sqrt(size),
            1 / value,
        ]
    )
    double = np.stack([np.exp(size), np.log(size), np.sqrt(size) / (1 + size)])
    args = {"x": x, "single": np.zeros(single.shape, np.float32), "double": np.zeros(double.shape)}
    return (1,), args, {"single": (single, 5e-7, 0), "double": (double, 1e-15, 0)}
