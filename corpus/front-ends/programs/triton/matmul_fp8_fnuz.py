"""A product in CDNA3's own fp8 (e4m3, no negative zero), whose left factor is quantised as it is loaded."""

import numpy as np
import triton
import triton.language as tl
from ml_dtypes import float8_e4m3fnuz

from programs import Rng, TritonLaunch

CHIPS = ("gfx942",)
SIGNATURE = {"a": "*fp16", "b": "*fp8e4b8", "c": "*fp16", "n": "i32", "k": "i32", "scale": "fp32"}
CONSTANTS = {"TM": 128, "TN": 128, "TK": 64}
OPTIONS = {"num_warps": 4, "num_stages": 2}


@triton.jit
def matmul_fp8_fnuz(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    scale: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    row = (tl.program_id(0) * TM + tl.arange(0, TM))[:, None]
    column = (tl.program_id(1) * TN + tl.arange(0, TN))[None, :]
    total = tl.zeros([TM, TN], tl.float32)
    for start in range(0, k, TK):
        depth = start + tl.arange(0, TK)
        left = (tl.load(a + row * k + depth[None, :]) * scale).to(tl.float8e4b8)
        total = tl.dot(left, tl.load(b + column * k + depth[:, None]), total)
    tl.store(c + row * n + column, total * (1 / scale))


def launch(rng: Rng) -> TritonLaunch:
    a, b = (
        rng.normal(size=(128, 192)).astype(np.float16),
        rng.normal(size=(128, 192)).astype(float8_e4m3fnuz),
    )
    left = (a.astype(np.float32) * 16).astype(float8_e4m3fnuz).astype(float) / 16
    args = {
        "a": a,
        "b": b,
        "c": np.zeros((128, 128), np.float16),
        "n": 128,
        "k": 192,
        "scale": 16.0,
    }
    return (1, 1), args, {"c": (left @ b.astype(float).T, 2**-10, 1e-3)}
