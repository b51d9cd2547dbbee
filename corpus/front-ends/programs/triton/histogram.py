"""A histogram of each block, added to the whole with integer atomics."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"ids": "*i32", "totals": "*i32", "count": "i32"}
CONSTANTS = {"BINS": 128, "BLOCK": 1024}
OPTIONS = {"num_warps": 4}


@triton.jit
def histogram(
    ids: tl.tensor, totals: tl.tensor, count: tl.tensor, BINS: tl.constexpr, BLOCK: tl.constexpr
) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = at < count
    own = tl.histogram(tl.load(ids + at, mask=live, other=0), BINS, mask=live)
    tl.atomic_add(totals + tl.arange(0, BINS), own, mask=own > 0)


def launch(rng: Rng) -> TritonLaunch:
    ids = np.minimum(rng.geometric(0.04, 3333) - 1, 127).astype(np.int32)
    args = {"ids": ids, "totals": np.zeros(128, np.int32), "count": len(ids)}
    return (4,), args, {"totals": (np.bincount(ids, minlength=128), 0, 0)}
