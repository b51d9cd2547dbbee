"""An f16 product in tiles of 64x64x32, masked on all three axes."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "m": "i32", "n": "i32", "k": "i32"}
CONSTANTS = {"TM": 64, "TN": 64, "TK": 32}
OPTIONS = {"num_warps": 4, "num_stages": 2}


@triton.jit
def matmul_f16_64(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    row = (tl.program_id(0) * TM + tl.arange(0, TM))[:, None]
    column = (tl.program_id(1) * TN + tl.arange(0, TN))[None, :]
    total = tl.zeros([TM, TN], tl.float32)
    for start in range(0, k, TK):
        depth = start + tl.arange(0, TK)
        left = tl.load(
            a + row * k + depth[None, :], mask=(row < m) & (depth[None, :] < k), other=0.0
        )
        right = tl.load(
            b + depth[:, None] * n + column, mask=(depth[:, None] < k) & (column < n), other=0.0
        )
        total = tl.dot(left, right, total)
    tl.store(c + row * n + column, total, mask=(row < m) & (column < n))


def launch(rng: Rng) -> TritonLaunch:
    m, n, k = 100, 112, 112
    a, b = rng.normal(size=(m, k)).astype(np.float16), rng.normal(size=(k, n)).astype(np.float16)
    args = {"a": a, "b": b, "c": np.zeros((m, n), np.float16), "m": m, "n": n, "k": k}
    return (2, 2), args, {"c": (a.astype(float) @ b.astype(float), 2**-10, 1e-4)}
