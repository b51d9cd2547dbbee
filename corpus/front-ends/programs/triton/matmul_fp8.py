"""A product of OCP fp8 (e4m3) with a scale for each block of the depth. Chips without that type convert in software."""

import numpy as np
import triton
import triton.language as tl
from ml_dtypes import bfloat16, float8_e4m3fn

from programs import Rng, TritonLaunch

SIGNATURE = {
    "a": "*fp8e4nv",
    "b": "*fp8e4nv",
    "scales": "*fp32",
    "c": "*bf16",
    "n": "i32",
    "k": "i32",
}
CONSTANTS = {"TM": 64, "TN": 64, "TK": 128}
OPTIONS = {"num_warps": 4, "num_stages": 2}


@triton.jit
def matmul_fp8(
    a: tl.tensor,
    b: tl.tensor,
    scales: tl.tensor,
    c: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    row = (tl.program_id(0) * TM + tl.arange(0, TM))[:, None]
    column = (tl.program_id(1) * TN + tl.arange(0, TN))[None, :]
    total = tl.zeros([TM, TN], tl.float32)
    for block in range(k // TK):
        depth = block * TK + tl.arange(0, TK)
        part = tl.dot(
            tl.load(a + row * k + depth[None, :]), tl.load(b + column * k + depth[:, None])
        )
        total += part * tl.load(scales + row * (k // TK) + block)
    tl.store(c + row * n + column, total)


def launch(rng: Rng) -> TritonLaunch:
    m, n, k = 128, 64, 384
    a, b = (
        rng.normal(size=(m, k)).astype(float8_e4m3fn),
        rng.normal(size=(n, k)).astype(float8_e4m3fn),
    )
    scales = rng.uniform(0.5, 2, (m, k // 128)).astype(np.float32)
    args = {"a": a, "b": b, "scales": scales, "c": np.zeros((m, n), bfloat16), "n": n, "k": k}
    return (
        (2, 1),
        args,
        {"c": (a.astype(float) * scales.repeat(128, 1) @ b.astype(float).T, 2**-7, 1e-3)},
    )
