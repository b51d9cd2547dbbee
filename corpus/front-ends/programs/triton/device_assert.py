"""A gather that asserts its indices, as a debug build does. Every assertion holds, so nothing is printed."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"table": "*fp32", "indices": "*i64", "out": "*fp32", "size": "i32", "count": "i32"}
CONSTANTS = {"BLOCK": 256}
OPTIONS = {"num_warps": 4, "debug": True}


@triton.jit
def device_assert(
    table: tl.tensor,
    indices: tl.tensor,
    out: tl.tensor,
    size: tl.tensor,
    count: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    index = tl.load(indices + at, mask=at < count, other=0)
    tl.device_assert((index >= 0) & (index < size), "an index is outside the table")
    tl.store(out + at, tl.load(table + index), mask=at < count)


def launch(rng: Rng) -> TritonLaunch:
    table, indices = rng.normal(size=99).astype(np.float32), rng.integers(0, 99, 300, np.int64)
    args = {
        "table": table,
        "indices": indices,
        "out": np.zeros(300, np.float32),
        "size": 99,
        "count": 300,
    }
    return (2,), args, {"out": (table[indices], 0, 0)}
