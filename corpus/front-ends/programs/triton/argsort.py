"""Sorts each row of floats, and gives the order too, by sorting 64-bit keys that hold both."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"x": "*fp32", "values": "*fp32", "order": "*i64", "width": "i32"}
CONSTANTS = {"BLOCK": 256}
OPTIONS = {"num_warps": 2}


@triton.jit
def ordered(bits: tl.tensor) -> tl.tensor:
    """Maps the bits of floats to integers in the same order, and back."""
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


@triton.jit
def argsort(
    x: tl.tensor, values: tl.tensor, order: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr
) -> None:
    column = tl.arange(0, BLOCK)
    at, inside = tl.program_id(0) * width + column, column < width
    bits = tl.load(x + at, mask=inside, other=float("inf")).to(tl.int32, bitcast=True)
    keys = tl.sort((ordered(bits).to(tl.int64) << 32) | column)
    tl.store(
        values + at, ordered((keys >> 32).to(tl.int32)).to(tl.float32, bitcast=True), mask=inside
    )
    tl.store(order + at, keys & 0xFFFFFFFF, mask=inside)


def launch(rng: Rng) -> TritonLaunch:
    x = (rng.integers(-90, 90, (3, 201)) / 4 + 0.125).astype(np.float32)
    args = {
        "x": x,
        "values": np.zeros_like(x),
        "order": np.full(x.shape, -1, np.int64),
        "width": 201,
    }
    return (3,), args, {"values": (np.sort(x), 0, 0), "order": (np.argsort(x, kind="stable"), 0, 0)}
