"""Workgroups take a lock by compare-and-swap, and add their column sums with plain loads and stores while they hold it."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"x": "*fp32", "sums": "*fp32", "lock": "*i32"}
CONSTANTS = {"ROWS": 8, "WIDTH": 256}
OPTIONS = {"num_warps": 4}


@triton.jit
def spin_lock(
    x: tl.tensor, sums: tl.tensor, lock: tl.tensor, ROWS: tl.constexpr, WIDTH: tl.constexpr
) -> None:
    column = tl.arange(0, WIDTH)
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    own = tl.sum(tl.load(x + row[:, None] * WIDTH + column[None, :]), 0)
    while tl.atomic_cas(lock, 0, 1, sem="acquire") != 0:
        pass
    tl.store(sums + column, tl.load(sums + column, volatile=True) + own)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0, sem="release")


def launch(rng: Rng) -> TritonLaunch:
    x = rng.integers(-1000, 1000, (32, 256)).astype(np.float32)
    args = {"x": x, "sums": np.zeros(256, np.float32), "lock": np.zeros(1, np.int32)}
    return (4,), args, {"sums": (x.sum(0), 0, 0), "lock": (np.zeros(1), 0, 0)}
