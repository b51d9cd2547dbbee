"""A product of two MXFP4 matrices: pairs of e2m1 in a byte, and an e8m0 scale for each run of 32."""

import numpy as np
import triton
import triton.language as tl

from programs import Array, Rng, TritonLaunch

CHIPS = ("gfx950",)
SIGNATURE = {
    "a": "*u8",
    "a_scales": "*u8",
    "b": "*u8",
    "b_scales": "*u8",
    "c": "*fp32",
    "n": "i32",
    "k": "i32",
}
CONSTANTS = {"TM": 128, "TN": 128, "TK": 256}
OPTIONS = {"num_warps": 4, "num_stages": 2}


@triton.jit
def matmul_mxfp4(
    a: tl.tensor,
    a_scales: tl.tensor,
    b: tl.tensor,
    b_scales: tl.tensor,
    c: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    row = tl.program_id(0) * TM + tl.arange(0, TM)
    column = tl.program_id(1) * TN + tl.arange(0, TN)
    pitch = tl.multiple_of(k // 2, 16)
    total = tl.zeros([TM, TN], tl.float32)
    for step in range(k // TK):
        byte = step * (TK // 2) + tl.arange(0, TK // 2)
        run = (step * (TK // 32) + tl.arange(0, TK // 32))[None, :]
        left = tl.load(a + row[:, None] * pitch + byte[None, :])
        right = tl.load(b + column[None, :] * pitch + byte[:, None])
        left_scale = tl.load(a_scales + row[:, None] * (k // 32) + run)
        right_scale = tl.load(b_scales + column[:, None] * (k // 32) + run)
        total = tl.dot_scaled(left, left_scale, "e2m1", right, right_scale, "e2m1", total)
    tl.store(c + row[:, None] * n + column[None, :], total)


def decode(pairs: Array, scales: Array) -> Array:
    magnitudes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    codes = np.stack([pairs & 15, pairs >> 4], -1).reshape(len(pairs), -1)
    factors = 2.0 ** (scales.astype(int) - 127).repeat(32, 1)
    return np.asarray(np.concatenate([magnitudes, -magnitudes])[codes] * factors)


def launch(rng: Rng) -> TritonLaunch:
    k = 768
    a, b = rng.integers(0, 256, (2, 128, k // 2), np.uint8)
    a_scales, b_scales = rng.integers(125, 128, (2, 128, k // 32), np.uint8)
    args = {
        "a": a,
        "a_scales": a_scales,
        "b": b,
        "b_scales": b_scales,
        "c": np.zeros((128, 128), np.float32),
        "n": 128,
        "k": k,
    }
    return (1, 1), args, {"c": (decode(a, a_scales) @ decode(b, b_scales).T, 1e-6, 1e-3)}
