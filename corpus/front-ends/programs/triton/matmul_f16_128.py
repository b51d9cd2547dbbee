"""An f16 product in tiles of 128x128x64 that advances its pointers, with tiles visited in bands of rows."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "m": "i32", "n": "i32", "k": "i32"}
CONSTANTS = {"TM": 128, "TN": 128, "TK": 64, "BAND": 4}
OPTIONS = {"num_warps": 4, "num_stages": 2}


@triton.jit
def matmul_f16_128(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
    BAND: tl.constexpr,
) -> None:
    tl.assume(n > 0)
    tl.assume(k > 0)
    per_band = BAND * tl.cdiv(n, TN)
    band, within = tl.program_id(0) // per_band, tl.program_id(0) % per_band
    height = tl.minimum(tl.cdiv(m, TM) - band * BAND, BAND)
    row = ((band * BAND + within % height) * TM + tl.arange(0, TM))[:, None]
    column = (within // height * TN + tl.arange(0, TN))[None, :]
    a += row % m * k + tl.arange(0, TK)[None, :]
    b += tl.arange(0, TK)[:, None] * n + column
    total = tl.zeros([TM, TN], tl.float32)
    for _ in range(k // TK):
        total = tl.dot(tl.load(a), tl.load(b), total)
        a += TK
        b += TK * n
    tl.store(c + row * n + column, total, mask=row < m)


def launch(rng: Rng) -> TritonLaunch:
    m, n, k = 200, 128, 256
    a, b = rng.normal(size=(m, k)).astype(np.float16), rng.normal(size=(k, n)).astype(np.float16)
    args = {"a": a, "b": b, "c": np.zeros((m, n), np.float16), "m": m, "n": n, "k": k}
    return (2,), args, {"c": (a.astype(float) @ b.astype(float), 2**-10, 2e-4)}
