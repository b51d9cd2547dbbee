"""A bf16 product in tiles of 256x256x64 on eight waves. It fills the registers of CDNA and overflows those of RDNA."""

import numpy as np
import triton
import triton.language as tl
from ml_dtypes import bfloat16

from programs import Rng, TritonLaunch

SIGNATURE = {"a": "*bf16", "b": "*bf16", "c": "*bf16", "n": "i32", "k": "i32"}
CONSTANTS = {"TM": 256, "TN": 256, "TK": 64}
OPTIONS = {"num_warps": 8, "num_stages": 2, "matrix_instr_nonkdim": 16}


@triton.jit
def matmul_bf16_256(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    row = (tl.program_id(0) * TM + tl.arange(0, TM))[:, None]
    column = (tl.program_id(1) * TN + tl.arange(0, TN))[None, :]
    a += row * k + tl.arange(0, TK)[None, :]
    b += column * k + tl.arange(0, TK)[:, None]
    total = tl.zeros([TM, TN], tl.float32)
    for _ in range(k // TK):
        total = tl.dot(tl.load(a), tl.load(b), total)
        a += TK
        b += TK
    tl.store(c + row * n + column, total)


def launch(rng: Rng) -> TritonLaunch:
    a, b = rng.normal(size=(2, 256, 256)).astype(bfloat16)
    args = {"a": a, "b": b, "c": np.zeros((256, 256), bfloat16), "n": 256, "k": 256}
    return (1, 1), args, {"c": (a.astype(float) @ b.astype(float).T, 2**-7, 2e-4)}
