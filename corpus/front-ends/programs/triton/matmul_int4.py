"""f16 activations times 4-bit weights, eight to a word, with a scale and a zero point for each group of the depth."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "a": "*fp16",
    "packed": "*i32",
    "scales": "*fp16",
    "zeros": "*u8",
    "c": "*fp16",
    "m": "i32",
    "n": "i32",
    "k": "i32",
}
CONSTANTS = {"TM": 16, "TN": 64, "GROUP": 64}
OPTIONS = {"num_warps": 4, "num_stages": 2}


@triton.jit
def matmul_int4(
    a: tl.tensor,
    packed: tl.tensor,
    scales: tl.tensor,
    zeros: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    GROUP: tl.constexpr,
) -> None:
    row = (tl.program_id(0) * TM + tl.arange(0, TM))[:, None]
    column = (tl.program_id(1) * TN + tl.arange(0, TN))[None, :]
    total = tl.zeros([TM, TN], tl.float32)
    for group in range(k // GROUP):
        depth = group * GROUP + tl.arange(0, GROUP)
        nibble = (
            tl.load(packed + (depth // 8)[:, None] * n + column) >> (depth % 8 * 4)[:, None] & 15
        )
        centred = nibble - tl.load(zeros + group * n + column).to(tl.int32)
        right = centred.to(tl.float16) * tl.load(scales + group * n + column)
        total = tl.dot(tl.load(a + row * k + depth[None, :], mask=row < m, other=0.0), right, total)
    tl.store(c + row * n + column, total, mask=row < m)


def launch(rng: Rng) -> TritonLaunch:
    m, n, k = 5, 128, 256
    a = rng.normal(size=(m, k)).astype(np.float16)
    nibbles = rng.integers(0, 16, (k, n))
    packed = (
        (nibbles.reshape(-1, 8, n) << 4 * np.arange(8)[:, None])
        .sum(1)
        .astype(np.uint32)
        .view(np.int32)
    )
    scales = rng.uniform(0.01, 0.1, (k // 64, n)).astype(np.float16)
    zeros = rng.integers(6, 10, (k // 64, n), np.uint8)
    right = (nibbles - zeros.repeat(64, 0)).astype(np.float16) * scales.repeat(64, 0)
    args = {
        "a": a,
        "packed": packed,
        "scales": scales,
        "zeros": zeros,
        "c": np.zeros((m, n), np.float16),
        "m": m,
        "n": n,
        "k": k,
    }
    return (1, 2), args, {"c": (a.astype(float) @ right.astype(float), 2**-10, 1e-4)}
