"""A thin f16 product whose depth is shared among workgroups, which add their parts with f32 atomics."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "m": "i32", "n": "i32", "k": "i32"}
CONSTANTS = {"TM": 32, "TN": 64, "TK": 64, "PARTS": 4}
OPTIONS = {"num_warps": 4, "num_stages": 2}


@triton.jit
def matmul_split_k(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
    PARTS: tl.constexpr,
) -> None:
    row = (tl.program_id(0) * TM + tl.arange(0, TM))[:, None]
    column = (tl.program_id(1) * TN + tl.arange(0, TN))[None, :]
    total = tl.zeros([TM, TN], tl.float32)
    for start in range(tl.program_id(2) * TK, k, PARTS * TK):
        depth = start + tl.arange(0, TK)
        left = tl.load(a + row * k + depth[None, :], mask=row < m, other=0.0)
        total = tl.dot(left, tl.load(b + depth[:, None] * n + column), total)
    tl.atomic_add(c + row * n + column, total, mask=row < m, sem="relaxed")


def launch(rng: Rng) -> TritonLaunch:
    m, n, k = 21, 64, 640
    a, b = rng.normal(size=(m, k)).astype(np.float16), rng.normal(size=(k, n)).astype(np.float16)
    args = {"a": a, "b": b, "c": np.zeros((m, n), np.float32), "m": m, "n": n, "k": k}
    return (1, 1, 4), args, {"c": (a.astype(float) @ b.astype(float), 1e-6, 2e-4)}
