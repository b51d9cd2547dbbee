"""A batched f32 product at full precision: matrix cores on CDNA, and plain multiply-adds on RDNA."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"a": "*fp32", "b": "*fp32", "c": "*fp32", "k": "i32", "alpha": "fp32"}
CONSTANTS = {"TM": 32, "TN": 32, "TK": 16}
OPTIONS = {"num_warps": 2, "num_stages": 2}


@triton.jit
def matmul_f32(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    k: tl.tensor,
    alpha: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    batch = tl.program_id(0)
    row, column = (batch * TM + tl.arange(0, TM))[:, None], tl.arange(0, TN)[None, :]
    total = tl.zeros([TM, TN], tl.float32)
    for start in range(0, k, TK):
        depth = start + tl.arange(0, TK)
        left, right = (
            tl.load(a + row * k + depth[None, :]),
            tl.load(b + (batch * k + depth[:, None]) * TN + column),
        )
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(c + row * TN + column, tl.fma(total, alpha, tl.load(c + row * TN + column)))


def launch(rng: Rng) -> TritonLaunch:
    a, b, c = (
        rng.normal(size=shape).astype(np.float32)
        for shape in ((3, 32, 80), (3, 80, 32), (3, 32, 32))
    )
    args = {"a": a, "b": b, "c": c, "k": 80, "alpha": 0.5}
    return (3,), args, {"c": (0.5 * (a.astype(float) @ b.astype(float)) + c, 1e-6, 2e-5)}
