"""An int8 product with exact sums, scaled by row and by column into f16."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "a": "*i8",
    "b": "*i8",
    "row_scale": "*fp32",
    "column_scale": "*fp32",
    "c": "*fp16",
    "n": "i32",
    "k": "i32",
}
CONSTANTS = {"TM": 64, "TN": 128, "TK": 64}
OPTIONS = {"num_warps": 4, "num_stages": 2}


@triton.jit
def matmul_int8(
    a: tl.tensor,
    b: tl.tensor,
    row_scale: tl.tensor,
    column_scale: tl.tensor,
    c: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    row = (tl.program_id(0) * TM + tl.arange(0, TM))[:, None]
    column = (tl.program_id(1) * TN + tl.arange(0, TN))[None, :]
    total = tl.zeros([TM, TN], tl.int32)
    for start in range(0, k, TK):
        depth = start + tl.arange(0, TK)
        left, right = (
            tl.load(a + row * k + depth[None, :]),
            tl.load(b + column * k + depth[:, None]),
        )
        total = tl.dot(left, right, total, out_dtype=tl.int32)
    tl.store(
        c + row * n + column, total * tl.load(row_scale + row) * tl.load(column_scale + column)
    )


def launch(rng: Rng) -> TritonLaunch:
    a, b = rng.integers(-128, 128, (2, 128, 256), np.int8)
    row_scale, column_scale = rng.uniform(0.005, 0.02, (2, 128)).astype(np.float32)
    args = {
        "a": a,
        "b": b,
        "row_scale": row_scale,
        "column_scale": column_scale,
        "c": np.zeros((128, 128), np.float16),
        "n": 128,
        "k": 256,
    }
    return (
        (2, 1),
        args,
        {
            "c": (
                a.astype(float) @ b.astype(float).T * row_scale[:, None] * column_scale,
                2**-10,
                1e-7,
            )
        },
    )
